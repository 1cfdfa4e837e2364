// What counting the eigenvalues of T below a shift is good for: finding those in an interval, and finding their values
// without any vector.
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/common/group_sizes.hpp"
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
  BATCHEIG_DEVICE explicit SturmSequence(const Job<T>& job) : diagonal(hw::in_global(job.tridiagonal)), n(job.n) {
    const R norm = tridiagonal_norm(job);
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

/// A warp for each job: even lanes count up to the lower end, odd ones up to the upper.
template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void count_in_window(Job<T>* jobs, Window<Real<T>>* windows) {
  using R = Real<T>;
  Job<T>& job = jobs[hw::block_x()];
  Window<R>& window = windows[hw::block_x()];
  if (has_failed(job) || !window.by_value) return;
  const SturmSequence<R> sturm(job);
  const R end = scaled_end(lane() % 2 == 0 ? window.lower : window.upper, job.a_exponent + sturm.exponent);
  const R bound = sturm.bound;
  const int first = sturm.count_up_to(greater(-bound, lesser(end, bound)));
  const int found = greater(hw::shuffle_xor(first, 1) - first, 0);
  hw::sync_warp();
  if (lane() != 0) return;

  window.found = found;
  if (!sturm.finite) {
    job.verdict = {Status::no_convergence, Stage::stedc};
  } else if (found == 0) {
    job.verdict = {nothing_selected};
  } else if (found > job.count) {
    job.verdict = {Status::output_too_small, Stage::stedc};
  } else {
    job.first = first;
    job.count = found;
  }
}

/// The floating-point numbers from -2 to 2, numbered in ascending order. Bisecting on these numbers is free of
/// rounding, and ends at two neighbours after as many steps as R has bits, however small the eigenvalue.
template <class R>
struct Ladder {
  using Rung = std::conditional_t<sizeof(R) == sizeof(float), std::uint32_t, std::uint64_t>;
  static constexpr Rung zero = Rung{1} << (8 * sizeof(R) - 2);  ///< Also the bits of 2.
  static constexpr Rung top = 2 * zero;

  BATCHEIG_DEVICE static R value(Rung rung) {
    const Rung bits = rung < zero ? zero - rung : rung - zero;
    R size = 0;
    memcpy(&size, &bits, sizeof(R));
    return rung < zero ? -size : size;
  }
};

/// The least shift that has more than `index` eigenvalues up to it. Each round the crew's members cut the bracket into
/// one part more than they are. All crews descend the same tree of brackets, and a larger index never takes an earlier
/// branch, so the results ascend even where rounding makes the counts do otherwise. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE R multisect(const SturmSequence<R>& sturm, Crew crew, int index) {
  using Rung = typename Ladder<R>::Rung;
  Rung low = 0;
  Rung high = Ladder<R>::top;
  for (Rung step = high; step > 1;) {
    step = (step + crew.size) / (crew.size + 1);
    const Rung cut = lesser<Rung>(low + step * (crew.member + 1), high);
    int cuts_below = sturm.count_up_to(Ladder<R>::value(cut)) <= index && cut < high ? 1 : 0;
    crew.sum(cuts_below);
    low += step * cuts_below;
    high = lesser<Rung>(low + step, high);
  }
  return Ladder<R>::value(high);
}

template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void find_eigenvalues(const Job<T>* jobs, int crew_log2) {
  using R = Real<T>;
  const Job<T>& job = jobs[hw::block_y()];
  const int first_thread = hw::block_x() * warp_size;
  if (first_thread >> crew_log2 >= job.count || has_failed(job)) return;
  const Crew crew = Crew::of_thread(first_thread + lane(), crew_log2);
  const SturmSequence<R> sturm(job);
  const R value = sturm.finite ? multisect(sturm, crew, job.first + crew.index) : not_a_number<R>();
  if (crew.index < job.count && crew.leads()) job.eigenpairs[crew.index] = times_power_of_two(value, sturm.exponent);
}

/// Larger crews take fewer rounds but do more work, so they grow only into lanes that would be idle.
int crew_size_log2(int jobs, int count, const DeviceLimits& limits) {
  const long lanes_per_job = greater<long>(warp_size, 512L * limits.multiprocessors / jobs);
  int log2 = 0;
  while (2 << log2 <= warp_size && count << (log2 + 1) <= lanes_per_job) ++log2;
  return log2;
}

}  // namespace

template <class T>
void open_windows(const Group<T>& group) {
  hw::launch(count_in_window<T>, {group.size(), 1, warp_size}, group.queue, group.table, group.windows.data());
}

template <class T>
void bisect(const Group<T>& group) {
  const int count = largest_count(group);
  const int crew_log2 = crew_size_log2(group.size(), count, group.queue.limits);
  hw::launch(find_eigenvalues<T>, {ceil_div(count << crew_log2, warp_size), group.size(), warp_size}, group.queue,
             group.table, crew_log2);
}

BATCHEIG_INSTANTIATE_STAGE(open_windows)
BATCHEIG_INSTANTIATE_STAGE(bisect)

}  // namespace batcheig::kernels
