// Problems of one small order, solved side by side with one in each lane of the processor's vectors.
#pragma once

#include <span>

#include "core/stack.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

inline constexpr int tiny_limit = 16;

/// Asks for the pairs [first, first + pairs).
struct TinyProblem {
  core::HermitianInput a;
  core::HermitianInput b;      ///< Its data is null for B = I.
  core::MatrixOutput vectors;  ///< Its data is null for eigenvalues alone.
  void* values = nullptr;
  int first = 0;
  int pairs = 0;

  // Written by solve_tiny. The outputs of a problem that failed are NaN.
  Status status = Status::ok;
  Stage stage = Stage::none;
  int minor = 0;
  InputMatrix matrix = InputMatrix::none;
  bool declined = false;  ///< Its rows differ too much in size to be squared. Its outputs are untouched.
};

/// Solves any number of problems of order n <= tiny_limit. All or none have a B, and all or none want vectors.
/// A multiple of 64 problems is fastest. A problem's bits depend on `vector_bytes`, but not on the others.
///
/// It takes up to 68 KB of stack and no other memory, and neither traps nor raises a floating-point exception.
template <class T>
void solve_tiny(std::span<TinyProblem> problems, int n, ProblemType type, int vector_bytes = widest_vector_bytes());

template <class R>
struct TinyTridiagonal {
  int n;        ///< At most tiny_limit.
  R* diagonal;  ///< Receives the eigenvalues, ascending.
  const R* subdiagonal;
  R* vectors;  ///< Receives n columns, without gaps.
};

/// Returns whether all converged. Errors are small beside a matrix's largest entry, but not beside its small ones.
template <class R>
bool solve_tiny_tridiagonals(std::span<TinyTridiagonal<R>> matrices, int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
