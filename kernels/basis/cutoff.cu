// Canonical orthogonalisation (Loewdin): with E = diag(B)^-1/2 and E B E = U S U^H, the basis is X = E U S^-1/2, for
// the columns whose s is at least the cutoff.
#include "kernels/basis/standard_problems.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// The diagonals E and S. A basis has no other use for ProblemDescriptor::tridiagonal.
template <class R>
struct Weights {
  R* e;
  R* s;

  template <class T>
  BATCHEIG_DEVICE explicit Weights(const ProblemDescriptor<T>& basis)
      : e(basis.tridiagonal), s(basis.tridiagonal + basis.n) {}
};

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void weigh_diagonal(const ProblemDescriptor<T>* bases, Real<T> weight) {
  const ProblemDescriptor<T>& basis = bases[hw::block_x()];
  const View<T> b = workspace_of(basis).factor;
  for (int i = hw::thread(); i < basis.n; i += copy_threads) b(i, i) = b(i, i) * weight;
}

/// The place, from one, of the first negative entry on the diagonal, or zero. The whole warp must call this.
template <class T>
BATCHEIG_DEVICE int first_negative(View<T> b, int n) {
  int from_end = 0;
  for (int i = lane(); i < n; i += warp_size) from_end = greater(from_end, real(b(i, i)) < 0 ? n - i : 0);
  from_end = hw::max_in_warp(from_end);
  return from_end == 0 ? 0 : n - from_end + 1;
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void scale_to_unit_diagonal(ProblemDescriptor<T>* bases, int tile_count) {
  using R = Real<T>;
  ProblemDescriptor<T>& basis = bases[hw::block_y()];
  const auto workspace = workspace_of(basis);
  const View<T> b = workspace.factor;
  const auto weight = [=](int i) { return real(b(i, i)) > 0 ? inverse_root(real(b(i, i))) : R(0); };
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row >= basis.n || column > row) return;
    const R e = weight(row);
    workspace.matrix(row, column) = row == column ? from_real<T>(e > 0 ? 1 : 0) : b(row, column) * (e * weight(column));
    if (row == column) Weights<R>(basis).e[row] = e;
  });

  if (hw::block_x() > 0 || warp() > 0) return;
  const int minor = first_negative(b, basis.n);
  if (lane() == 0 && minor > 0 && !has_failed(basis)) {
    basis.info = {Status::not_positive_definite, Stage::potrf, minor, InputMatrix::b};
  }
}

template <class T>
BATCHEIG_KERNEL(pose_threads, 8)
void pose_overlaps(const ProblemDescriptor<T>* bases, int count, ProblemDescriptor<T>* overlaps) {
  const int k = problem_of_thread();
  if (k >= count) return;
  const ProblemDescriptor<T>& basis = bases[k];
  clear_standard_problem(overlaps[k]);
  if (has_failed(basis)) return;
  const auto workspace = workspace_of(basis);
  pose(overlaps[k], workspace.matrix, basis.n, 0, basis.n, Weights<Real<T>>(basis).s, workspace.factor);
}

/// A basis's `pairs` becomes its rank.
template <class T>
BATCHEIG_KERNEL(pose_threads, 8)
void take_ranks(ProblemDescriptor<T>* bases, int count, const ProblemDescriptor<T>* overlaps) {
  const int k = problem_of_thread();
  if (k >= count || has_failed(bases[k])) return;
  const Info info = final_info(overlaps[k]);
  bases[k].pairs = info.status == Status::ok ? overlaps[k].pairs : 0;
  // No entry of E B E exceeds 1 if B is definite.
  const Info indefinite{Status::not_positive_definite, Stage::potrf, 0, InputMatrix::b};
  bases[k].info = info.status == Status::not_finite ? indefinite : info;
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void weigh_columns(ProblemDescriptor<T>* bases, int tile_count) {
  const ProblemDescriptor<T>& basis = bases[hw::block_y()];
  if (has_failed(basis)) return;
  const View<T> x = workspace_of(basis).factor;
  const Weights<Real<T>> weights(basis);
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row < basis.n && column < basis.pairs)
      x(row, column) = x(row, column) * (weights.e[row] / std::sqrt(weights.s[column]));
  });
}

// Huge entries of C = X^H A X, from padding or from nearly dependent directions, harm the small eigenvalues unless
// they come first. So C is permuted until its diagonal falls in size.

/// For each row of the sorted C, the row that it came from. The problem has no other use for its tau.
template <class T>
BATCHEIG_DEVICE int* permutation_of(const ProblemDescriptor<T>& problem) {
  return reinterpret_cast<int*>(workspace_of(problem).tau);
}

/// Ties keep their order. NaN counts as the largest size, so that the result is always a permutation.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void rank_diagonal(const ProblemDescriptor<T>* problems) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const int rank = problem.factored_by->pairs;
  const int row = hw::block_x() * copy_threads + hw::thread();
  if (row >= rank) return;
  const View<T> c = workspace_of(problem).matrix;
  const auto size_at = [=](int i) {
    return is_finite(real(c(i, i))) ? std::fabs(real(c(i, i))) : Limits<Real<T>>::largest;
  };
  const Real<T> own = size_at(row);
  int place = 0;
  for (int i = 0; i < rank; ++i) place += size_at(i) > own || (size_at(i) == own && i < row) ? 1 : 0;
  permutation_of(problem)[place] = row;
}

/// From the problem's matrix to its scratch.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void permute_matrix(ProblemDescriptor<T>* problems, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const int rank = problem.factored_by->pairs;
  const int* from = permutation_of(problem);
  const View<T> c = workspace_of(problem).matrix;
  const View<T> sorted = scratch_of<BackTransform<T>>(problem).vectors;
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row >= rank || column > row) return;
    const int i = from[row];
    const int j = from[column];
    sorted(row, column) = i >= j ? c(i, j) : conj(c(j, i));
  });
}

/// From its scratch back to its matrix.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void permute_rows_back(ProblemDescriptor<T>* problems, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const int rank = problem.factored_by->pairs;
  const int* from = permutation_of(problem);
  const View<T> y = workspace_of(problem).matrix;
  const View<T> sorted = scratch_of<BackTransform<T>>(problem).vectors;
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row < rank && column < problem.pairs) y(from[row], column) = sorted(row, column);
  });
}

template <class T>
void launch_on_copy_tiles(void (*kernel)(ProblemDescriptor<T>*, int), const Group<T>& group) {
  const int tile_count = ceil_div(group.largest_n, copy_tile_size);
  hw::launch(kernel, {tile_count * tile_count, group.size, copy_threads}, group.queue, group.table, tile_count);
}

}  // namespace

template <class T>
void lower_diagonal(const Group<T>& bases, double cutoff) {
  hw::launch(weigh_diagonal<T>, {bases.size, 1, copy_threads}, bases.queue, bases.table,
             static_cast<Real<T>>(1 - cutoff));
}

template <class T>
void pose_overlap_problems(const Group<T>& bases, ProblemDescriptor<T>* overlaps) {
  launch_on_copy_tiles(scale_to_unit_diagonal<T>, bases);
  hw::launch(pose_overlaps<T>, thread_for_each(bases), bases.queue, bases.table, bases.size, overlaps);
}

template <class T>
void form_canonical_bases(const Group<T>& bases, ProblemDescriptor<T>* overlaps) {
  hw::launch(take_ranks<T>, thread_for_each(bases), bases.queue, bases.table, bases.size, overlaps);
  launch_on_copy_tiles(weigh_columns<T>, bases);
}

template <class T>
void sort_projections(const Group<T>& group) {
  hw::launch(rank_diagonal<T>, {ceil_div(group.largest_n, copy_threads), group.size, copy_threads}, group.queue,
             group.table);
  launch_on_copy_tiles(permute_matrix<T>, group);
}

template <class T>
void unsort_vectors(const Group<T>& group) {
  launch_on_copy_tiles(permute_rows_back<T>, group);
}

#define BATCHEIG_INSTANTIATE(T)                                                \
  template void lower_diagonal(const Group<T>&, double);                       \
  template void pose_overlap_problems(const Group<T>&, ProblemDescriptor<T>*); \
  template void form_canonical_bases(const Group<T>&, ProblemDescriptor<T>*);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(sort_projections)
BATCHEIG_INSTANTIATE_STAGE(unsort_vectors)

}  // namespace batcheig::kernels
