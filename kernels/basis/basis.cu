// A change of basis to a standard problem and back: C = X^H A X and Z = X Y.
#include "kernels/common/group_sizes.hpp"
#include "kernels/gemm/product.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// The diagonals E and S of X = E U S^-1/2. A problem that only makes a basis has no other use for
/// ProblemDescriptor::tridiagonal.
template <class R>
struct Weights {
  R* e;
  R* s;

  template <class T>
  BATCHEIG_HOST_DEVICE explicit Weights(const ProblemDescriptor<T>& problem)
      : e(problem.tridiagonal), s(problem.tridiagonal + problem.n) {}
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
BATCHEIG_KERNEL(copy_threads, 4)
void normalise_b(ProblemDescriptor<T>* problems, int tile_count) {
  using R = Real<T>;
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const auto workspace = workspace_of(problem);
  const View<T> b = workspace.factor;
  const auto weight = [=](int i) { return real(b(i, i)) > 0 ? inverse_root(real(b(i, i))) : R(0); };
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row >= problem.n || column > row) return;
    const R e = weight(row);
    workspace.matrix(row, column) = row == column ? from_real<T>(e > 0 ? 1 : 0) : b(row, column) * (e * weight(column));
    if (row == column) Weights<R>(problem).e[row] = e;
  });

  if (hw::block_x() > 0 || warp() > 0) return;
  const int minor = first_negative(b, problem.n);
  if (lane() == 0 && minor > 0 && !has_failed(problem))
    problem.info = {Status::not_positive_definite, Stage::potrf, minor};
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void weigh_columns(ProblemDescriptor<T>* problems, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const View<T> x = workspace_of(problem).factor;
  const Weights<Real<T>> weights(problem);
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row < problem.n && column < problem.pairs)
      x(row, column) = x(row, column) * (weights.e[row] / std::sqrt(weights.s[column]));
  });
}

template <class T>
struct Basis {
  Operand<T> x;
  int rank;

  BATCHEIG_DEVICE Basis(const ProblemDescriptor<T>& problem, ProblemType type)
      : x{workspace_of(problem).factor, type != ProblemType::ax_bx},
        rank(x.lower ? problem.n : problem.factored_by->pairs) {}
};

/// A X, as A^H X, and then the lower triangle of X^H (A X) in the place of A.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void project_one_side(const ProblemDescriptor<T>* problems, ProblemType type, bool second) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const Basis<T> basis(problem, type);
  const View<T> matrix = workspace_of(problem).matrix;
  const View<T> half = scratch_of<HalfReduced<T>>(problem).matrix;
  multiply_tile<true>(second ? MatrixProduct<T>{{matrix, true}, basis.x, {half}, basis.rank, basis.rank, problem.n}
                             : MatrixProduct<T>{{half}, {matrix}, basis.x, problem.n, basis.rank, problem.n});
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void expand_vectors(const ProblemDescriptor<T>* problems, ProblemType type) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  const Basis<T> basis(problem, type);
  const View<T> z = scratch_of<BackTransform<T>>(problem).vectors;
  multiply_tile<false>(
      MatrixProduct<T>{{z}, basis.x, {workspace_of(problem).matrix}, problem.n, problem.pairs, basis.rank});
}

template <class T>
void launch_on_copy_tiles(void (*kernel)(ProblemDescriptor<T>*, int), const Group<T>& group) {
  const int tile_count = ceil_div(group.largest_n(), copy_tile_size);
  hw::launch(kernel, {tile_count * tile_count, group.size(), copy_threads}, group.queue, group.table, tile_count);
}

/// The eigenproblem of `matrix`, with the selection of `problem`.
template <class T>
ProblemDescriptor<T> standard_problem(const ProblemDescriptor<T>& problem, View<T> matrix, Real<T>* values,
                                      View<T> vectors) {
  ProblemDescriptor<T> standard;
  standard.a = {reinterpret_cast<Real<T>*>(matrix.data), matrix.column_step};
  standard.vectors = {reinterpret_cast<Real<T>*>(vectors.data), vectors.column_step};
  standard.values = values;
  standard.n = problem.n;
  standard.first = problem.first;
  standard.pairs = problem.pairs;
  return standard;
}

}  // namespace

template <class T>
void scale_to_unit_diagonal(const Group<T>& group) {
  launch_on_copy_tiles(normalise_b<T>, group);
}

template <class T>
ProblemDescriptor<T> overlap_problem(const ProblemDescriptor<T>& problem) {
  const auto workspace = lay_out<Workspace<T>>(problem.workspace, problem.n);
  return standard_problem(problem, workspace.matrix, Weights<Real<T>>(problem).s, workspace.factor);
}

template <class T>
void weigh_basis(const Group<T>& group) {
  launch_on_copy_tiles(weigh_columns<T>, group);
}

template <class T>
void project(const Group<T>& group) {
  const LaunchShape tiles = product_launch<T>(group.largest_n(), group.largest_n(), group.size());
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, false);
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, true);
}

template <class T>
ProblemDescriptor<T> projected_problem(const ProblemDescriptor<T>& problem, ProblemType type) {
  const auto workspace = lay_out<Workspace<T>>(problem.workspace, problem.n);
  const View<T> y =
      type == ProblemType::abx_x ? lay_out<BackTransform<T>>(workspace.scratch, problem.n).vectors : workspace.matrix;
  return standard_problem(problem, workspace.matrix, problem.eigenpairs,
                          problem.vectors.data != nullptr ? y : View<T>{});
}

template <class T>
void expand(const Group<T>& group) {
  hw::launch(expand_vectors<T>, product_launch<T>(group.largest_n(), most_pairs(group), group.size()), group.queue,
             group.table, group.type);
}

#define BATCHEIG_INSTANTIATE(T)                                               \
  template ProblemDescriptor<T> overlap_problem(const ProblemDescriptor<T>&); \
  template ProblemDescriptor<T> projected_problem(const ProblemDescriptor<T>&, ProblemType);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(scale_to_unit_diagonal)
BATCHEIG_INSTANTIATE_STAGE(weigh_basis)
BATCHEIG_INSTANTIATE_STAGE(project)
BATCHEIG_INSTANTIATE_STAGE(expand)

}  // namespace batcheig::kernels
