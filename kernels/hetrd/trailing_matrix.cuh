// Where one launch of hetrd hands a problem to the next. The host knows only a bound on its order.
#pragma once

#include "kernels/gemm/tile.cuh"

namespace batcheig::kernels {

/// Problems are handed over at a multiple of this many columns.
inline constexpr int hetrd_step = chunk_depth;

/// The last columns, up to this many, can be reduced in the registers of one block.
inline constexpr int tail_order = 128;

/// A problem's first column that is still unreduced when at most `remaining` are.
BATCHEIG_DEVICE int first_unreduced(int n, int remaining) { return round_up(greater(n - remaining, 0), hetrd_step); }

BATCHEIG_DEVICE int trailing_order(int n, int remaining) { return n - first_unreduced(n, remaining); }

}  // namespace batcheig::kernels
