// Kernels in which a block takes a strip of columns through a whole stage.
#pragma once

#include <type_traits>

#include "kernels/gemm/tile.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

template <class T, int Columns>
inline constexpr int strip_min_blocks = Columns > tile_columns<T> ? 2 : tile_min_blocks;

/// Calls launch(Constant<width>, shape) for strips that cover `columns` columns of each job.
template <class T, class Launch>
void with_strips(const Group<T>& group, int columns, Launch launch) {
  // Without the tensor cores, a narrower strip would spend its time loading operands.
  constexpr int narrow = std::is_same_v<Real<T>, double> ? tile_columns<T> / 2 : tile_columns<T>;
  constexpr int wide = 2 * tile_columns<T>;
  const LaunchShape wide_strips = tile_launch<T, wide>(ceil_div(columns, wide), group.size());
  const DeviceLimits& limits = group.queue.limits;
  const int full_wide_strips = columns / wide * group.size();
  if (full_wide_strips >= tuning::least_wide_strips * limits.multiprocessors &&
      wide_strips.shared_bytes <= limits.shared_bytes_per_block) {
    launch(Constant<wide>{}, wide_strips);
  } else {
    launch(Constant<narrow>{}, tile_launch<T, narrow>(ceil_div(columns, narrow), group.size()));
  }
}

}  // namespace batcheig::kernels
