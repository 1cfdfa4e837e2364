// Launches in which a block takes a panel of columns through a whole stage, or through one block of its rows.
#pragma once

#include "kernels/gemm/tile.cuh"
#include "kernels/group.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

template <class T>
inline constexpr int wide_columns = 2 * tile_columns<T>;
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
  const int largest = wide_panels_fill_device(group, columns)
                          ? tuning::largest_order_in_wide_panels
                          : tuning::largest_order_in_narrow_panels(group.queue.limits.multiprocessors);
  return group.largest_n <= largest;
}

/// The rows that a solve with L takes in one step.
template <class T>
int block_rows(const Group<T>& group) {
  return group.largest_n >= tuning::high_block_order ? tuning::high_block_rows : tuning::low_block_rows;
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
