// The kernels that write to the caller's memory, other than the on-chip path's own.
#include "kernels/common/group_sizes.hpp"
#include "kernels/io/copy_tile.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void store_results(const ProblemDescriptor<T>* problems, Info* infos, int tile_count, ProblemType type) {
  const ProblemDescriptor<T> problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  if (tile.top >= problem.n || tile.left >= problem.pairs) return;
  const Info info = final_info(problem);
  const bool solved = info.status == Status::ok;
  if (hw::block_x() == 0 && hw::thread() == 0) infos[hw::block_y()] = info;

  const int* exponents = workspace_of(problem).basis_exponents;
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors;
  tile.for_each([&](int row, int column) {
    if (row >= problem.n || column >= problem.pairs) return;
    if (row == 0) write_value(problem, column, solved);
    if (problem.vectors.data == nullptr) return;
    write_entry(problem.vectors, row, column,
                solved ? times_power_of_two(vectors(row, column), -exponent_for_vectors(exponents[row], type))
                       : not_a_number<T>());
  });
}

template <class R>
BATCHEIG_DEVICE R nearest_inside(const Interval<R>& interval, R value) {
  if (value <= interval.lower) return std::nextafter(interval.lower, interval.upper);
  return value > interval.upper ? interval.upper : value;
}

/// A block takes copy_tile_size columns of the room.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void tidy_outputs(const ProblemDescriptor<T>* problems, const Interval<Real<T>>* intervals) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const Interval<Real<T>> interval = intervals[hw::block_y()];
  const int left = hw::block_x() * copy_tile_size;
  const int right = lesser(left + copy_tile_size, interval.room);
  if (const int column = left + hw::thread(); column < right) {
    if (column >= problem.pairs) {
      write_value(problem, column, false);
    } else if (interval.by_value) {
      problem.values[column] = nearest_inside(interval, problem.values[column]);
    }
  }
  if (problem.vectors.data == nullptr) return;
  for (int column = greater(left, problem.pairs) + warp(); column < right; column += copy_threads / warp_size) {
    for (int row = lane(); row < problem.n; row += warp_size)
      write_entry(problem.vectors, row, column, not_a_number<T>());
  }
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void store_factor(std::byte* factor, int n, OutputMatrix<T> to, bool conjugated) {
  const auto b = lay_out<FactoredB<T>>(factor, n);
  CopyTile(ceil_div(n, copy_tile_size)).for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    const T entry = times_power_of_two(b.factor(row, column), b.basis_exponents[row]);
    write_entry(to, row, column, conjugated ? conj(entry) : entry);
  });
}

}  // namespace

template <class T>
void store(const Group<T>& group) {
  const int tile_count = group.wants_vectors() ? ceil_div(group.largest_n(), copy_tile_size) : 1;
  const int tile_columns = ceil_div(most_pairs(group), copy_tile_size);
  hw::launch(store_results<T>, {tile_count * tile_columns, group.size(), copy_threads}, group.queue, group.table,
             group.infos, tile_count, group.type);
}

template <class T>
void finish_intervals(const Group<T>& group) {
  const int room = std::ranges::max_element(group.intervals, {}, &Interval<Real<T>>::room)->room;
  hw::launch(tidy_outputs<T>, {ceil_div(room, copy_tile_size), group.size(), copy_threads}, group.queue, group.table,
             group.intervals.data());
}

template <class T>
void copy_factor(std::byte* factor, int n, const OutputMatrix<T>& to, bool conjugated, const Queue& queue) {
  const int tile_count = ceil_div(n, copy_tile_size);
  hw::launch(store_factor<T>, {tile_count * tile_count, 1, copy_threads}, queue, factor, n, to, conjugated);
}

#define BATCHEIG_INSTANTIATE(T) template void copy_factor(std::byte*, int, const OutputMatrix<T>&, bool, const Queue&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(store)
BATCHEIG_INSTANTIATE_STAGE(finish_intervals)

}  // namespace batcheig::kernels
