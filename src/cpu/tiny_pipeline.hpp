// Problems that are small enough to be solved side by side in the lanes of a vector, on the host's cores.
#pragma once

#include "core/device.hpp"

namespace batcheig::cpu {

bool is_tiny_without_cutoff(const core::Stack& stack, const core::Settings& settings);
bool is_tiny(const core::Stack& stack, const core::Settings& settings);

/// For a stack of one. The cutoff is ignored.
ProblemReport solve_one_tiny(const core::Stack& problem, const core::Settings& settings);

/// Of one problem on one core, roughly.
double tiny_seconds(int n, core::ScalarType scalar);

/// Does what core::Worker::solve promises, for the tiny problems of a group that begins with one.
void solve_tiny_group(core::StackSpan group, const core::Settings& settings, core::Outcomes& outcomes);

}  // namespace batcheig::cpu
