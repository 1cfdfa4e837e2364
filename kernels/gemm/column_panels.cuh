// Kernels in which a block takes a column panel of columns through a whole stage.
#pragma once

#include <type_traits>

#include "kernels/gemm/tile.cuh"
#include "kernels/group.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

template <class T, int Columns>
inline constexpr int panel_min_blocks = Columns > tile_columns<T> ? 2 : tile_min_blocks;

/// Calls launch(Constant<width>, shape) for column panels that cover `columns` columns of each problem.
template <class T, class Launch>
void with_column_panels(const Group<T>& group, int columns, Launch launch) {
  // Without the tensor cores, a narrower column panel would spend its time loading operands.
  constexpr int narrow = std::is_same_v<Real<T>, double> ? tile_columns<T> / 2 : tile_columns<T>;
  constexpr int wide = 2 * tile_columns<T>;
  const LaunchShape wide_panels = tile_launch<T, wide>(ceil_div(columns, wide), group.size);
  const DeviceLimits& limits = group.queue.limits;
  const int full_wide_panels = columns / wide * group.size;
  if (full_wide_panels >= tuning::least_wide_column_panels * limits.multiprocessors &&
      wide_panels.shared_bytes <= limits.shared_bytes_per_block) {
    launch(Constant<wide>{}, wide_panels);
  } else {
    launch(Constant<narrow>{}, tile_launch<T, narrow>(ceil_div(columns, narrow), group.size));
  }
}

}  // namespace batcheig::kernels
