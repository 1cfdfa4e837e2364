// Launches in which a block takes a panel of columns through a whole stage, or through one block of its rows.
#pragma once

#include <type_traits>

#include "kernels/gemm/tile.cuh"
#include "kernels/group.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

template <class T>
inline constexpr bool is_double = std::is_same_v<Real<T>, double>;

/// In single precision, panels that would be wider are left to the products of gemm.cuh.
template <class T>
inline constexpr int wide_columns = is_double<T> ? 2 * tile_columns<T> : tile_columns<T>;
template <class T>
inline constexpr int narrow_columns = tile_columns<T> / 2;

template <class T, int Columns>
inline constexpr int panel_min_blocks = Columns > tile_columns<T> ? 2 : tile_min_blocks;

/// The start of the table, as far as it may hold problems larger than n.
template <class T>
Group<T> larger_than(Group<T> group, int n) {
  group.size = group.problems_larger_than(n);
  return group;
}

template <class T>
bool wide_panels_fill_device(const Group<T>& group, int columns) {
  const DeviceLimits& limits = group.queue.limits;
  const int full_panels = columns / wide_columns<T> * group.size;
  return full_panels >= tuning::least_wide_column_panels * limits.multiprocessors &&
         bytes_of<TileBuffers<T, wide_columns<T>>>() <= limits.shared_bytes_per_block;
}

/// Whether one launch of column panels does a whole stage sooner than many launches by blocks of rows.
template <class T>
bool column_panels_suffice(const Group<T>& group, int columns) {
  if (wide_panels_fill_device(group, columns))
    return is_double<T> && group.largest_n <= tuning::largest_order_in_wide_panels;
  const int largest = tuning::largest_order_in_narrow_panels(group.queue.limits.multiprocessors);
  return group.largest_n <= (is_double<T> ? largest : largest / 2);
}

/// The rows that a solve with L takes in one step.
template <class T>
int block_rows(const Group<T>& group) {
  const int in_single = is_complex<T> ? tuning::high_block_order_in_complex_single : tuning::high_block_order_in_single;
  const int high_order = is_double<T> ? tuning::high_block_order : in_single;
  return group.largest_n >= high_order ? tuning::high_block_rows : tuning::low_block_rows;
}

/// Calls launch(Constant<width>, shape) for column panels that cover `columns` columns of each problem.
template <class T, class Launch>
void with_column_panels(const Group<T>& group, int columns, Launch launch) {
  const auto launch_width = [&]<int Columns>(Constant<Columns> width) {
    launch(width, tile_launch<T, Columns>(ceil_div(columns, Columns), group.size));
  };
  if (wide_panels_fill_device(group, columns)) {
    launch_width(Constant<wide_columns<T>>{});
  } else {
    launch_width(Constant<narrow_columns<T>>{});
  }
}

}  // namespace batcheig::kernels
