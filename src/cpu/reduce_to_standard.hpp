// The reduction to standard form alone, for callers that have B's Cholesky factor and solve the rest themselves.
#pragma once

#include "batcheig/types.hpp"

namespace batcheig::cpu {

/// LAPACK's hegst on column-major arrays: replaces one triangle of A, given the same triangle of B's factor.
/// Throws std::bad_alloc, or as run_alone does, before it writes anything.
template <class T>
void reduce_to_standard(ProblemType type, Triangle triangle, int n, T* a, Index lda, const T* factor, Index ldb);

}  // namespace batcheig::cpu
