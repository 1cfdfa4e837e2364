// Problems that are small enough to be solved side by side in the lanes of a vector, on the host's cores.
#pragma once

#include <optional>

#include "core/device.hpp"

namespace batcheig::cpu {

bool is_tiny_without_cutoff(const core::Stack& stack, const core::Settings& settings);
bool is_tiny(const core::Stack& stack, const core::Settings& settings);

/// For a stack of one. The cutoff is ignored. Returns nothing if the problem is declined.
std::optional<ProblemReport> solve_one_tiny(const core::Stack& problem, const core::Settings& settings);

/// Of one problem on one core, roughly.
double tiny_seconds(int n, core::ScalarType scalar);

/// Solves a stack of one that the lanes have declined, on the calling thread.
using SolveDeclined = ProblemReport (*)(const core::Stack& problem, const core::Settings& settings);

/// Does what core::Worker::solve promises, for the tiny problems of a group that begins with one.
void solve_tiny_group(core::StackSpan group, const core::Settings& settings, SolveDeclined solve_declined,
                      core::Outcomes& outcomes);

}  // namespace batcheig::cpu
