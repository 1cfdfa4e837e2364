// The tridiagonal stage on the host's cores, for a backend that does the other stages elsewhere.
#pragma once

#include <span>

#include "cpu/arena.hpp"

namespace batcheig::cpu {

/// Asks for pairs [first, first + count) of a real symmetric tridiagonal matrix, with n >= count >= 1.
template <class R>
struct TridiagonalProblem {
  const R* diagonal = nullptr;     ///< n entries.
  const R* subdiagonal = nullptr;  ///< n - 1 entries are read.
  R* values = nullptr;             ///< Receives `count` eigenvalues, ascending. The first is NaN after a failure.
  R* vectors = nullptr;            ///< Receives n x count, by columns with no gaps. If null, none is computed.
  int n = 0;
  int first = 0;
  int count = 0;
};

/// Solves the problems on up to team_limit() threads, whose number changes no bit of the results. They must be sorted
/// by n, largest first. Several threads may call at once, each with its own arena: they share the process's cores. R is
/// float or double. Throws std::bad_alloc only, and allocates only if the arena has to grow.
template <class R>
void stedc(std::span<const TridiagonalProblem<R>> problems, Arena& arena);

}  // namespace batcheig::cpu
