// A change of basis to a standard problem and back: C = X^H A X and Z = X Y.
#include "kernels/common/group_sizes.hpp"
#include "kernels/gemm/product.cuh"
#include "kernels/io/patch.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// The diagonals E and S of X = E U S^-1/2. A job that only makes a basis has no other use for Job::tridiagonal.
template <class R>
struct Weights {
  R* e;
  R* s;

  template <class T>
  BATCHEIG_HOST_DEVICE explicit Weights(const Job<T>& job) : e(job.tridiagonal), s(job.tridiagonal + job.n) {}
};

/// The place, from one, of the first negative entry on the diagonal, or zero. The whole warp must call this.
template <class T>
BATCHEIG_DEVICE int first_negative(View<T> b, int n) {
  int from_end = 0;
  for (int i = lane(); i < n; i += warp_size) from_end = greater(from_end, real(b(i, i)) < 0 ? n - i : 0);
  from_end = hw::max_in_warp(from_end);
  return from_end == 0 ? 0 : n - from_end + 1;
}

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void normalise_b(Job<T>* jobs, int patch_rows) {
  using R = Real<T>;
  Job<T>& job = jobs[hw::block_y()];
  const auto workspace = workspace_of(job);
  const View<T> b = workspace.factor;
  const auto weight = [=](int i) { return real(b(i, i)) > 0 ? inverse_root(real(b(i, i))) : R(0); };
  Patch(patch_rows).for_each([&](int row, int column) {
    if (row >= job.n || column > row) return;
    const R e = weight(row);
    workspace.matrix(row, column) = row == column ? from_real<T>(e > 0 ? 1 : 0) : b(row, column) * (e * weight(column));
    if (row == column) Weights<R>(job).e[row] = e;
  });

  if (hw::block_x() > 0 || warp() > 0) return;
  const int minor = first_negative(b, job.n);
  if (lane() == 0 && minor > 0 && !has_failed(job)) job.verdict = {Status::not_positive_definite, Stage::potrf, minor};
}

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void weigh_columns(Job<T>* jobs, int patch_rows) {
  const Job<T>& job = jobs[hw::block_y()];
  if (has_failed(job)) return;
  const View<T> x = workspace_of(job).factor;
  const Weights<Real<T>> weights(job);
  Patch(patch_rows).for_each([&](int row, int column) {
    if (row < job.n && column < job.count)
      x(row, column) = x(row, column) * (weights.e[row] / std::sqrt(weights.s[column]));
  });
}

template <class T>
struct Basis {
  Operand<T> x;
  int rank;

  BATCHEIG_DEVICE Basis(const Job<T>& job, ProblemType type)
      : x{workspace_of(job).factor, type != ProblemType::ax_bx}, rank(x.lower ? job.n : job.factored_by->count) {}
};

/// A X, as A^H X, and then the lower triangle of X^H (A X) in the place of A.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void project_one_side(const Job<T>* jobs, ProblemType type, bool second) {
  const Job<T>& job = jobs[hw::block_y()];
  if (has_failed(job)) return;
  const Basis<T> basis(job, type);
  const View<T> matrix = workspace_of(job).matrix;
  const View<T> half = scratch_of<HalfReduced<T>>(job).matrix;
  multiply_tile<true>(second ? MatrixProduct<T>{{matrix, true}, basis.x, {half}, basis.rank, basis.rank, job.n}
                             : MatrixProduct<T>{{half}, {matrix}, basis.x, job.n, basis.rank, job.n});
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void expand_vectors(const Job<T>* jobs, ProblemType type) {
  const Job<T>& job = jobs[hw::block_y()];
  if (has_failed(job)) return;
  const Basis<T> basis(job, type);
  const View<T> z = scratch_of<BackTransform<T>>(job).vectors;
  multiply_tile<false>(MatrixProduct<T>{{z}, basis.x, {workspace_of(job).matrix}, job.n, job.count, basis.rank});
}

template <class T>
void launch_on_patches(void (*kernel)(Job<T>*, int), const Group<T>& group) {
  const int patch_rows = ceil_div(group.largest_n(), patch_size);
  hw::launch(kernel, {patch_rows * patch_rows, group.size(), patch_threads}, group.queue, group.table, patch_rows);
}

/// The eigenproblem of `matrix`, with the selection of `job`.
template <class T>
Job<T> standard_problem(const Job<T>& job, View<T> matrix, Real<T>* values, View<T> vectors) {
  Job<T> standard;
  standard.a = {reinterpret_cast<Real<T>*>(matrix.data), matrix.column_step};
  standard.vectors = {reinterpret_cast<Real<T>*>(vectors.data), vectors.column_step};
  standard.values = values;
  standard.n = job.n;
  standard.first = job.first;
  standard.count = job.count;
  return standard;
}

}  // namespace

template <class T>
void scale_to_unit_diagonal(const Group<T>& group) {
  launch_on_patches(normalise_b<T>, group);
}

template <class T>
Job<T> overlap_problem(const Job<T>& job) {
  const auto workspace = carve<Workspace<T>>(job.workspace, job.n);
  return standard_problem(job, workspace.matrix, Weights<Real<T>>(job).s, workspace.factor);
}

template <class T>
void weigh_basis(const Group<T>& group) {
  launch_on_patches(weigh_columns<T>, group);
}

template <class T>
void project(const Group<T>& group) {
  const LaunchShape tiles = product_launch<T>(group.largest_n(), group.largest_n(), group.size());
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, false);
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, true);
}

template <class T>
Job<T> projected_problem(const Job<T>& job, ProblemType type) {
  const auto workspace = carve<Workspace<T>>(job.workspace, job.n);
  const View<T> y =
      type == ProblemType::abx_x ? carve<BackTransform<T>>(workspace.scratch, job.n).vectors : workspace.matrix;
  return standard_problem(job, workspace.matrix, job.eigenpairs, job.vectors.data != nullptr ? y : View<T>{});
}

template <class T>
void expand(const Group<T>& group) {
  hw::launch(expand_vectors<T>, product_launch<T>(group.largest_n(), largest_count(group), group.size()), group.queue,
             group.table, group.type);
}

#define BATCHEIG_INSTANTIATE(T)                   \
  template Job<T> overlap_problem(const Job<T>&); \
  template Job<T> projected_problem(const Job<T>&, ProblemType);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(scale_to_unit_diagonal)
BATCHEIG_INSTANTIATE_STAGE(weigh_basis)
BATCHEIG_INSTANTIATE_STAGE(project)
BATCHEIG_INSTANTIATE_STAGE(expand)

}  // namespace batcheig::kernels
