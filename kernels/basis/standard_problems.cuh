// The standard eigenproblems that a change of basis poses, as descriptors in a table of their own.
#pragma once

#include "kernels/common/workspace.cuh"
#include "kernels/group.hpp"

namespace batcheig::kernels {

inline constexpr int pose_threads = 64;

/// For kernels with a thread for each problem.
inline LaunchShape thread_for_each(const GroupShape& group) {
  return {ceil_div(group.size, pose_threads), 1, pose_threads};
}
BATCHEIG_DEVICE int problem_of_thread() { return hw::block_x() * pose_threads + hw::thread(); }

/// Leaves `standard` with nothing but its memory, and so skipped.
template <class T>
BATCHEIG_DEVICE void clear_standard_problem(ProblemDescriptor<T>& standard) {
  ProblemDescriptor<T> blank;
  blank.workspace = standard.workspace;
  blank.tridiagonal = standard.tridiagonal;
  blank.eigenpairs = standard.eigenpairs;
  blank.info = {nothing_selected};
  standard = blank;
}

/// After clearing it. Its inputs and outputs lie in the memory of the problem that poses it.
template <class T>
BATCHEIG_DEVICE void pose(ProblemDescriptor<T>& standard, View<T> matrix, int n, int first, int pairs, Real<T>* values,
                          View<T> vectors) {
  standard.a = {reinterpret_cast<Real<T>*>(matrix.data), matrix.column_step};
  standard.vectors = {reinterpret_cast<Real<T>*>(vectors.data), vectors.column_step};
  standard.values = values;
  standard.n = n;
  standard.first = first;
  standard.pairs = pairs;
  standard.info = {};
}

}  // namespace batcheig::kernels
