// Where the problems of a stack go: their rows in the tables of descriptors, and their memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/stack.hpp"

namespace batcheig::kernels {

/// The memory of a stack's first problem, as ProblemDescriptor names it, and the bytes from there to the next one's.
struct StackMemory {
  std::byte* workspace = nullptr;
  std::byte* tridiagonal = nullptr;
  std::byte* eigenpairs = nullptr;
  std::int64_t workspace_stride = 0;
  std::int64_t tridiagonal_stride = 0;
  std::int64_t eigenpairs_stride = 0;
};

/// A B that is factored before its problems start has a descriptor of its own, which is called a basis.
enum class Bases : std::int32_t {
  none,      ///< There is no B, it has a kept factor, or each problem factors it on its way.
  each,      ///< Each problem has its own.
  one,       ///< All share that of the first.
  previous,  ///< All share one of an earlier stack.
};

template <class T>
struct PlacedStack {
  StackDescriptor<T> stack;
  StackMemory memory;
  StackMemory projection_memory;  ///< For the standard problems that a change of basis leads to.
  std::byte* factor = nullptr;    ///< That of the first problem: a kept one, or the workspace of its basis.
  std::int32_t first_problem = 0;
  std::int32_t first_basis = 0;
  Bases bases = Bases::none;
};

/// In device memory. The last two are null unless they are needed.
template <class T>
struct Tables {
  ProblemDescriptor<T>* problems = nullptr;
  ProblemDescriptor<T>* bases = nullptr;
  ProblemDescriptor<T>* projections = nullptr;
};

/// Kept factors of one order, evenly spaced, for the problems [begin, begin + count) of a table.
struct FactorRun {
  std::byte* first = nullptr;
  std::int64_t stride = 0;
  std::int64_t n = 0;
  std::int32_t begin = 0;
  std::int32_t count = 0;

  bool operator==(const FactorRun&) const = default;
};

}  // namespace batcheig::kernels
