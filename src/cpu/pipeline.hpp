// A group of tasks through all the stages, on the host's cores.
#pragma once

#include <cstddef>
#include <span>

#include "core/device.hpp"
#include "cpu/arena.hpp"

namespace batcheig::cpu {

/// Does what core::Worker::solve promises, with its workspace in `arena`.
core::GroupStatistics solve_group(std::span<core::Task> group, const core::Settings& settings, Arena& arena);

/// What one problem of order n takes from the arena.
std::size_t workspace_bytes(int n, const core::Settings& settings);

}  // namespace batcheig::cpu
