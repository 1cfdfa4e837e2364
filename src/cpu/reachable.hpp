// Catches GPU pointers that were given to the CPU backend, without starting CUDA.
#pragma once

#include <cstddef>
#include <span>

#include "core/stack.hpp"

namespace batcheig::cpu {

bool is_reachable(const void* address);

/// Throws InvalidProblem if an array starts in memory that the host cannot read. Pinned and managed memory pass.
void check_reachable(std::span<const core::Stack> stacks);
void check_reachable(const void* array, std::size_t problem, const char* field);

}  // namespace batcheig::cpu
