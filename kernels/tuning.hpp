// Every threshold between two ways of doing the same work on the GPU, with its reason. They were measured on an H100,
// and scale with the device where they can. None of them bears on accuracy.
#pragma once

#include <array>
#include <cstddef>

namespace batcheig::kernels::tuning {

inline constexpr std::size_t kilobyte = 1 << 10;
inline constexpr std::size_t megabyte = 1 << 20;

// Groups

/// A larger group is no faster, and its arena would stay allocated.
inline constexpr std::size_t group_bytes = 8192 * megabyte;

/// A call that keeps the host busy is cut into about this many groups, so that the host's work overlaps the GPU's.
inline constexpr std::size_t overlapping_groups = 8;
/// Each must be worth its overhead: by the bytes that its host stedc produces,
inline constexpr std::size_t host_stedc_group_bytes = 256 * kilobyte;
/// or by the bytes that it stages, along with rows enough to fill the device.
inline constexpr std::size_t staged_group_bytes = 4 * megabyte;
inline constexpr std::size_t staged_group_rows = 6144;

/// Any other call is cut in two if each half can fill the gaps that the last blocks of the other's kernels leave. That
/// takes this many entries in a half on chip, and this many problems for each multiprocessor in one stage. Two stages
/// gain nothing, since their cooperative launches hold the whole GPU.
inline constexpr std::size_t entries_of_half_on_chip = 2'500'000;
inline constexpr double halved_one_stage_problems = 0.75;

/// A group of tiny problems has a place for the failure of each in pinned memory, which this keeps small.
inline constexpr std::size_t most_tiny_problems = 1 << 20;
inline constexpr std::size_t most_staged_tiny_problems = 1 << 18;

/// Staged groups are too small to keep a GPU busy, and hetrd's block groups would still hold all of it. With this many
/// of them in a call, each takes half, and two run side by side.
inline constexpr std::size_t groups_that_share = 3;

/// Blocks that are launched early hold their multiprocessor while they wait. That costs more than it saves unless the
/// call is on chip, with at most this many problems for each.
inline constexpr std::size_t early_launch_problems = 1;

// Staging

/// Small teams let all the workers of a device stage at once, and wake sooner. A large group is worth a larger one.
inline constexpr std::size_t staging_team = 4;
inline constexpr std::size_t large_staging_team = 8;
inline constexpr std::size_t large_staging_bytes = 40 * megabyte;
/// A slice takes longer to copy than its thread takes to wake, and still fits in that thread's cache.
inline constexpr std::size_t least_slice_bytes = 256 * kilobyte;
inline constexpr std::size_t most_slice_bytes = megabyte;
/// The processor's own prefetcher loses the trail at the gap after each line, and needs this long to find it again.
inline constexpr std::size_t prefetched_bytes_of_line = 2 * kilobyte;
inline constexpr std::size_t prefetched_lines_ahead = 2;
/// A smaller array in pinned memory is packed all the same, in less time than it takes to enqueue a copy.
inline constexpr std::size_t least_pinned_copy_bytes = 128 * kilobyte;
/// So is a stack of short lines with gaps between them, over which the copy engine is slower than the host.
inline constexpr std::size_t least_copied_line_bytes = kilobyte;
/// Up to this order both triangles are staged, so that a dense stack is one long copy.
inline constexpr int largest_order_staged_whole = 16;

// Tiny

/// Up to this many problems for each multiprocessor, latency counts for more than throughput: each row gets a lane.
inline constexpr int few_tiny_problems = 16;

/// From this order on, problems that do not crowd the GPU end sooner on chip, with a block for each.
inline constexpr int least_order_of_few_on_chip = 12;

/// From this order on, A and B in complex double leave shared memory for too few warps, unless each has fewer problems.
inline constexpr int tiny_order_short_of_warps = 16;

// On chip, where on_chip/block_shapes.hpp has the shapes of the blocks

/// A group runs the kernels of the first class that holds its largest n.
inline constexpr std::array on_chip_classes{32, 64, 96, 128};

/// Above this many problems for each multiprocessor, throughput counts for more than latency: each class gets a group
/// of its own, and n <= 64 gets blocks of 64 threads, which need fewer instructions than those of 256 but take longer.
inline constexpr int crowded_problems = 2;

// hetrd

/// A resident square is faster than panels while each block has at most this many rows of it,
inline constexpr int most_square_rows = 80;
/// and faster than a resident triangle while each problem has this many multiprocessors.
inline constexpr int least_square_multiprocessors = 6;

/// Wide panels update the matrix less often; narrow ones cost less to read at every column. Wide wins above this order,
inline constexpr int wide_panel_order = 640;
/// and when a problem has this many multiprocessors, which share that reading.
inline constexpr int wide_panel_multiprocessors = 8;

/// With fewer tiles for each block, a larger block group only has a slower barrier.
inline constexpr int least_tiles_per_block = 3;

/// The matrices get this much of the L2 cache. More would push out the panels and the terms of the products.
inline constexpr double matrix_share_of_cache = 0.4;

// Two stages

/// One stage is faster while the matrices fit on chip, since two pay more for each column and for each wanted vector.
/// Two are faster once the problems that have at least some order have some number of entries in all.
struct TwoStageThreshold {
  double order;
  double entries;
};

/// For eigenvalues alone, and for all the vectors. Between the two, the threshold moves with the share that is wanted.
struct TwoStageThresholds {
  TwoStageThreshold values;
  TwoStageThreshold vectors;
};
inline constexpr int least_two_stage_order = 384;
inline constexpr TwoStageThresholds two_stage_double{{least_two_stage_order, 5.8e6}, {448, 7.5e6}};
inline constexpr TwoStageThresholds two_stage_complex_double{{least_two_stage_order, 4.3e6},
                                                             {least_two_stage_order, 7.5e6}};
/// One stage reads half as much in single precision, but the panels and the chase of two stages wait as long.
inline constexpr TwoStageThresholds two_stage_single{{512, 10e6}, {1024, 13e6}};
inline constexpr TwoStageThresholds two_stage_complex_single{{448, 7.8e6}, {1024, 12e6}};
/// The entries are for so many multiprocessors, and grow with their number.
inline constexpr double two_stage_multiprocessors = 132;

/// A panel is spread over more blocks than it needs while they are idle, up to this many. All hear from all.
inline constexpr int most_qr_blocks_for_speed = 32;

/// Starting and ending a block of he2hb's product takes as long as this many terms of its sums.
inline constexpr int split_overhead_in_terms = 128;

/// Stopping the chase to pack the problems closer costs a launch, so at most this share of their windows may be left.
inline constexpr double most_windows_left = 0.75;

/// A pass of unmtr_hb2st holds up one of its warps with each report of its progress, and the next pass until then.
inline constexpr int steps_between_reports = 8;

// potrf, hegst, unmtr, trsm

/// The tiles that run at once then cover about a square, which has the least operands to keep in the L2 cache.
inline constexpr int gemm_band_tiles = 16;

/// Wide column panels read the other operand less often. They need this many blocks for each multiprocessor.
inline constexpr double least_wide_column_panels = 1.5;

/// Up to this order such panels do all of unmtr and trsm, since they write each row once. Beyond it, the better tile of
/// a separate product gains more.
inline constexpr int largest_order_in_wide_panels = 1024;

/// Narrow panels leave the device idle, but up to this order that costs less than a launch for each block of rows.
constexpr int largest_order_in_narrow_panels(int multiprocessors) { return 128 + 3 * multiprocessors; }

/// The rows of a block of hegst and trsm. A high block makes the products deep, but leaves more of the work to column
/// panels. It pays from this order on.
inline constexpr int low_block_rows = 128;
inline constexpr int high_block_rows = 256;
inline constexpr int high_block_order = 640;

/// potrf delays its updates up to this depth, which saves passes over the trailing matrix,
inline constexpr int deepest_potrf_update = 256;
/// while that has more than this order, and more than this many squares of 64 x 64 for each multiprocessor.
constexpr int least_delaying_order(int multiprocessors) { return 128 + 2 * multiprocessors; }
inline constexpr int least_delaying_squares = 6;

/// unmtr cuts a product into at most this many terms. Starting a tile costs as much as this many rows of a term,
inline constexpr int most_projection_terms = 16;
inline constexpr int tile_cost_in_rows = 32;
/// and adding a term to the others as much as this many.
inline constexpr int term_cost_in_rows = 8;

// stedc

/// Up to this order one block ends a merge as soon as a launch for each step would,
inline constexpr int largest_lone_merge_in_block = 128;
/// and up to this one if the merges keep half of the multiprocessors busy.
inline constexpr int largest_merge_in_block = 256;

/// A subwarp repeats the scalar part of each step in every lane, so subwarps grow only until a multiprocessor has this
/// many lanes at work.
inline constexpr long busy_stedc_lanes = 1024;

/// A leaf with subwarps ends sooner, but does more work. It gets them up to this many leaves for each multiprocessor.
inline constexpr int few_leaves = 4;
inline constexpr int leaf_lanes = 4;

// Eigenvalues alone

/// A multiprocessor with this many lanes at work on Sturm counts has none idle.
inline constexpr long busy_sturm_lanes = 256;

}  // namespace batcheig::kernels::tuning
