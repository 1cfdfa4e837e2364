// What counting the eigenvalues of T below a shift is good for: finding those in an interval, and finding their values
// without any vector.
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/common/norms.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {
namespace {

/// T divided by two to the power `exponent`, which brings its norm below one. A whole warp must make it.
template <class R>
struct SturmSequence {
  static constexpr R bound = 2;  ///< Of the spectrum, with room for rounding.

  const R* diagonal;
  int n;
  bool finite;
  int exponent;

  template <class T>
  BATCHEIG_DEVICE explicit SturmSequence(const ProblemDescriptor<T>& problem)
      : diagonal(hw::in_global(problem.tridiagonal)), n(problem.n) {
    const R norm = tridiagonal_norm(problem);
    finite = is_finite(norm);
    exponent = finite && norm >= Limits<R>::smallest ? std::ilogb(norm) + 1 : 0;
  }

  /// The eigenvalues that are at most `shift`: as many as T - shift I has pivots that are not positive.
  [[nodiscard]] BATCHEIG_DEVICE int count_up_to(R shift) const {
    constexpr R least_pivot = 4 * Limits<R>::smallest;
    const R scale = times_power_of_two(R(1), -exponent);
    int count = 0;
    R eliminated = 0;
    BATCHEIG_UNROLL_BY(4)
    for (int i = 0; i < n; ++i) {
      const R pivot = (diagonal[i] * scale - shift) - eliminated;
      const R below = diagonal[n + i] * scale;
      count += pivot > 0 ? 0 : 1;
      eliminated = below * below * reciprocal(pivot > 0 ? greater(pivot, least_pivot) : lesser(pivot, -least_pivot));
    }
    return count;
  }
};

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

/// The floating-point numbers from -2 to 2, numbered in ascending order. Bisecting on these numbers is free of
/// rounding, and ends at two neighbours after as many steps as R has bits, however small the eigenvalue.
template <class R>
struct FloatOrder {
  using Ordinal = std::conditional_t<sizeof(R) == sizeof(float), std::uint32_t, std::uint64_t>;
  static constexpr Ordinal zero = Ordinal{1} << (8 * sizeof(R) - 2);  ///< Also the bits of 2.
  static constexpr Ordinal top = 2 * zero;

  BATCHEIG_DEVICE static R value(Ordinal ordinal) {
    const Ordinal bits = ordinal < zero ? zero - ordinal : ordinal - zero;
    R size = 0;
    memcpy(&size, &bits, sizeof(R));
    return ordinal < zero ? -size : size;
  }
};

/// The least shift that has more than `index` eigenvalues up to it. Each round the subwarp's lanes cut the bracket into
/// one part more than they are. All subwarps descend the same tree of brackets, and a larger index never takes an
/// earlier branch, so the results ascend even where rounding makes the counts do otherwise. The whole warp must call
/// this.
template <class R>
BATCHEIG_DEVICE R multisect(const SturmSequence<R>& sturm, Subwarp subwarp, int index) {
  using Ordinal = typename FloatOrder<R>::Ordinal;
  Ordinal low = 0;
  Ordinal high = FloatOrder<R>::top;
  for (Ordinal step = high; step > 1;) {
    step = (step + subwarp.size) / (subwarp.size + 1);
    const Ordinal cut = lesser<Ordinal>(low + step * (subwarp.lane + 1), high);
    int cuts_below = sturm.count_up_to(FloatOrder<R>::value(cut)) <= index && cut < high ? 1 : 0;
    subwarp.sum(cuts_below);
    low += step * cuts_below;
    high = lesser<Ordinal>(low + step, high);
  }
  return FloatOrder<R>::value(high);
}

template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void find_eigenvalues(const ProblemDescriptor<T>* problems, int subwarp_log2) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int first_thread = hw::block_x() * warp_size;
  if (first_thread >> subwarp_log2 >= problem.pairs || has_failed(problem)) return;
  const Subwarp subwarp = Subwarp::of_thread(first_thread + lane(), subwarp_log2);
  const SturmSequence<R> sturm(problem);
  const R value = sturm.finite ? multisect(sturm, subwarp, problem.first + subwarp.index) : not_a_number<R>();
  if (subwarp.index < problem.pairs && subwarp.is_first())
    problem.eigenpairs[subwarp.index] = times_power_of_two(value, sturm.exponent);
}

/// Larger subwarps take fewer rounds but do more work, so they grow only into lanes that would be idle.
int subwarp_size_log2(int problems, int count, const DeviceLimits& limits) {
  const long lanes_per_problem = greater<long>(warp_size, 512L * limits.multiprocessors / problems);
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
  hw::launch_early(find_eigenvalues<T>, {ceil_div(count << subwarp_log2, warp_size), group.size, warp_size},
                   group.queue, group.table, subwarp_log2);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T)                                                                     \
  template void select_intervals(const Group<T>&, const ProblemDescriptor<T>*, Interval<Real<T>>*); \
  template void select_above(const Group<T>&, Real<T>);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(bisect)

}  // namespace batcheig::kernels
