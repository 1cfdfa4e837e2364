// The last kernel of a solve. Only now is it known whether all of a problem's outputs are finite.
#include "kernels/io/output.cuh"
#include "kernels/io/stack.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

constexpr int conclude_threads = 64;

/// Rounding may have put a selected value just outside its interval.
template <class R>
BATCHEIG_DEVICE R nearest_inside(const Interval<R>& interval, R value) {
  if (value <= interval.lower) return std::nextafter(interval.lower, interval.upper);
  return value > interval.upper ? interval.upper : value;
}

/// The blocks of a problem take the pairs [begin, end) in turn.
template <class T>
BATCHEIG_DEVICE void fill_with_nan(const ProblemDescriptor<T>& problem, int begin, int end) {
  const OutputMatrix<T> vectors = problem.vectors;
  const int rows = vectors.data != nullptr ? problem.n : 0;
  for (int column = begin + hw::block_x(); column < end; column += hw::blocks_x()) {
    if (hw::thread() == 0) problem.values[column] = not_a_number<Real<T>>();
    for (int row = hw::thread(); row < rows; row += conclude_threads)
      write_entry(vectors, row, column, not_a_number<T>());
  }
}

template <class T>
BATCHEIG_KERNEL(conclude_threads, 16)
void conclude_problems(const ProblemDescriptor<T>* problems, const Interval<Real<T>>* intervals, InfoOutput output) {
  hw::await_previous_kernel();
  const int k = hw::block_y();
  const ProblemDescriptor<T>& problem = problems[k];
  const Info info = has_a(problem) ? final_info(problem) : inherited_info(problem);
  if (hw::block_x() == 0 && hw::thread() == 0) report(output, k, info);
  if (!has_a(problem)) return;

  const int found = info.status == Status::ok ? problem.pairs : 0;
  if (intervals == nullptr) return fill_with_nan(problem, found, problem.pairs);
  const Interval<Real<T>> interval = intervals[k];
  fill_with_nan(problem, found, interval.room);
  if (!interval.by_value || hw::block_x() > 0) return;
  for (int i = hw::thread(); i < found; i += conclude_threads)
    problem.values[i] = nearest_inside(interval, problem.values[i]);
}

}  // namespace

template <class T>
void conclude(const Group<T>& group, const Interval<Real<T>>* intervals, const InfoOutput& output) {
  // The unused room of an interval is often large. A failure is rare, and may take longer.
  const int pairs_per_block = intervals != nullptr ? 16 : 128;
  const int blocks = group.wants_vectors ? ceil_div(group.most_pairs, pairs_per_block) : 1;
  hw::launch_early(conclude_problems<T>, {blocks, group.size, conclude_threads}, group.queue, group.table, intervals,
                   output);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) template void conclude(const Group<T>&, const Interval<Real<T>>*, const InfoOutput&);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
