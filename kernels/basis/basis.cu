// A change of basis to a standard problem and back: C = X^H A X, C = Y W Y^H and Z = X Y. X is L for types 2 and 3,
// and the canonical basis of cutoff.cu for type 1.
#include "kernels/basis/standard_problems.cuh"
#include "kernels/gemm/product.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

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

/// C stands in the problem's matrix, or in its scratch if it was sorted. Y goes where the next step wants it: to the
/// matrix for `expand`, and to the scratch for trsm and for unsort_vectors.
template <class T>
BATCHEIG_KERNEL(pose_threads, 8)
void pose_projected(const ProblemDescriptor<T>* problems, int count, ProblemType type,
                    ProblemDescriptor<T>* projections, Interval<Real<T>>* intervals) {
  const int k = problem_of_thread();
  if (k >= count) return;
  const ProblemDescriptor<T>& problem = problems[k];
  clear_standard_problem(projections[k]);
  const int rank = has_failed(problem) ? 0 : Basis<T>(problem, type).rank;
  const int pairs = greater(lesser(problem.pairs, rank - problem.first), 0);
  if (intervals != nullptr) {
    intervals[k].found = pairs;
    intervals[k].rank = rank;
  }
  if (pairs == 0) return;
  const View<T> matrix = workspace_of(problem).matrix;
  const View<T> scratch = scratch_of<BackTransform<T>>(problem).vectors;
  const View<T> y = problem.vectors.data == nullptr ? View<T>{} : type == ProblemType::bax_x ? matrix : scratch;
  pose(projections[k], type == ProblemType::ax_bx ? scratch : matrix, rank, problem.first, pairs, problem.eigenpairs,
       y);
}

template <class T>
BATCHEIG_KERNEL(pose_threads, 8)
void take_results(ProblemDescriptor<T>* problems, int count, const ProblemDescriptor<T>* projections) {
  const int k = problem_of_thread();
  if (k >= count || has_failed(problems[k])) return;
  const Info info = final_info(projections[k]);
  // A and B were finite, so it is C that has overflowed.
  problems[k].info = info.stage == Stage::load ? Info{Status::not_finite, Stage::hegst} : info;
  if (info.status == Status::ok) problems[k].pairs = projections[k].pairs;
}

}  // namespace

template <class T>
void project(const Group<T>& group) {
  const LaunchShape tiles = product_launch<T>(group.largest_n, group.largest_n, group.size);
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, false);
  hw::launch(project_one_side<T>, tiles, group.queue, group.table, group.type, true);
}

template <class T>
void pose_projections(const Group<T>& group, ProblemDescriptor<T>* projections, Interval<Real<T>>* intervals) {
  hw::launch(pose_projected<T>, thread_for_each(group), group.queue, group.table, group.size, group.type, projections,
             intervals);
}

template <class T>
void take_projected_results(const Group<T>& group, ProblemDescriptor<T>* projections) {
  hw::launch(take_results<T>, thread_for_each(group), group.queue, group.table, group.size, projections);
}

template <class T>
void expand(const Group<T>& group) {
  hw::launch(expand_vectors<T>, product_launch<T>(group.largest_n, group.most_pairs, group.size), group.queue,
             group.table, group.type);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T)                                                               \
  template void pose_projections(const Group<T>&, ProblemDescriptor<T>*, Interval<Real<T>>*); \
  template void take_projected_results(const Group<T>&, ProblemDescriptor<T>*);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(project)
BATCHEIG_INSTANTIATE_STAGE(expand)

}  // namespace batcheig::kernels
