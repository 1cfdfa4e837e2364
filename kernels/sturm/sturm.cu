// What counting the eigenvalues of T below a shift is good for: finding those in an interval, and finding their values
// without any vector.
#include "kernels/stages.hpp"
#include "kernels/sturm/search.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

/// Narrows the problem's pairs to those with lower < w 2^exponent <= upper, and returns how many those are. The whole
/// warp must call this: even lanes count up to the lower end, odd ones up to the upper.
template <class T, class R>
BATCHEIG_DEVICE int narrow_to(ProblemDescriptor<T>& problem, R lower, R upper, int exponent) {
  const SturmSequence<R> sturm(problem);
  const R end = scaled_end(lane() % 2 == 0 ? lower : upper, exponent + problem.a_exponent + sturm.exponent);
  const R bound = sturm.bound;
  const int first = sturm.count_up_to(greater(-bound, lesser(end, bound)));
  const int found = greater(hw::shuffle_xor(first, 1) - first, 0);
  hw::sync_warp();
  if (lane() != 0) return found;

  if (!sturm.finite) {
    problem.info = {Status::no_convergence, Stage::stedc};
  } else if (found == 0) {
    problem.info = {nothing_selected};
  } else if (found > problem.pairs) {
    problem.info = {Status::output_too_small, Stage::stedc};
  } else {
    problem.first = first;
    problem.pairs = found;
  }
  return found;
}

/// A warp for each problem. The ends are in the units of `owners`, if the problems are their projections.
template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void count_in_interval(ProblemDescriptor<T>* problems, const ProblemDescriptor<T>* owners,
                       Interval<Real<T>>* intervals) {
  const int k = hw::block_x();
  Interval<Real<T>>& interval = intervals[k];
  if (has_failed(problems[k]) || !interval.by_value) return;
  const int found =
      narrow_to(problems[k], interval.lower, interval.upper, owners != nullptr ? owners[k].a_exponent : 0);
  if (lane() == 0) interval.found = found;
}

template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void count_above(ProblemDescriptor<T>* problems, Real<T> lower) {
  ProblemDescriptor<T>& problem = problems[hw::block_x()];
  if (!has_failed(problem)) narrow_to(problem, lower, static_cast<Real<T>>(INFINITY), 0);
}

template <class T>
BATCHEIG_KERNEL(warp_size, 24)
void find_eigenvalues(const ProblemDescriptor<T>* problems, int subwarp_log2) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int first_thread = hw::block_x() * warp_size;
  if (first_thread >> subwarp_log2 >= problem.pairs || has_failed(problem)) return;
  const Subwarp subwarp = Subwarp::of_thread(first_thread + lane(), subwarp_log2);
  const SturmSequence<R> sturm(problem);
  const int index = problem.first + lesser(subwarp.index, problem.pairs - 1);
  const R value = sturm.finite ? EigenvalueSearch<R>(sturm, subwarp, index).find() : not_a_number<R>();
  if (subwarp.index < problem.pairs && subwarp.is_first())
    problem.eigenpairs[subwarp.index] = times_power_of_two(value, sturm.exponent);
}

/// Larger subwarps take fewer rounds but do more work, so they grow only into lanes that would be idle.
int subwarp_size_log2(int problems, int count, const DeviceLimits& limits) {
  const long lanes_per_problem = greater<long>(warp_size, tuning::busy_sturm_lanes * limits.multiprocessors / problems);
  int log2 = 0;
  while (2 << log2 <= warp_size && count << (log2 + 1) <= lanes_per_problem) ++log2;
  return log2;
}

}  // namespace

template <class T>
void select_intervals(const Group<T>& group, const ProblemDescriptor<T>* owners, Interval<Real<T>>* intervals) {
  hw::launch(count_in_interval<T>, {group.size, 1, warp_size}, group.queue, group.table, owners, intervals);
}

template <class T>
void select_above(const Group<T>& group, Real<T> lower) {
  hw::launch(count_above<T>, {group.size, 1, warp_size}, group.queue, group.table, lower);
}

template <class T>
void bisect(const Group<T>& group) {
  const int count = group.most_pairs;
  const int subwarp_log2 = subwarp_size_log2(group.size, count, group.queue.limits);
  const LaunchShape shape{ceil_div(count << subwarp_log2, warp_size), group.size, warp_size,
                          warp_size * sizeof(SturmRow<Real<T>>)};
  hw::launch_early(find_eigenvalues<T>, shape, group.queue, group.table, subwarp_log2);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T)                                                                     \
  template void select_intervals(const Group<T>&, const ProblemDescriptor<T>*, Interval<Real<T>>*); \
  template void select_above(const Group<T>&, Real<T>);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(bisect)

}  // namespace batcheig::kernels
