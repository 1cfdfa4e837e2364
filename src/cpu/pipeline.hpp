// A group of tasks through all the stages, on the host's cores.
#pragma once

#include <span>

#include "core/device.hpp"
#include "cpu/arena.hpp"

namespace batcheig::cpu {

/// Does what core::Worker::solve promises, with its workspace in `arena`.
core::GroupStatistics solve_group(std::span<core::Task> group, const core::Settings& settings, Arena& arena);

}  // namespace batcheig::cpu
