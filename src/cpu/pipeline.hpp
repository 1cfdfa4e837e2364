// A group of problems through all the stages, on the host's cores.
#pragma once

#include <cstddef>

#include "core/device.hpp"
#include "cpu/arena.hpp"

namespace batcheig::cpu {

/// Does what core::Worker::solve promises, with its workspace in `arena`.
core::GroupStatistics solve_group(core::StackSpan group, const core::Settings& settings, Arena& arena,
                                  core::Outcomes& outcomes);

/// What one problem of order n takes from the arena.
std::size_t workspace_bytes(int n, const core::Settings& settings);

}  // namespace batcheig::cpu
