// Every threshold between two ways of doing the same work on the GPU, with its reason. They were measured on an H100,
// and scale with the device where they can. None of them bears on accuracy.
#pragma once

namespace batcheig::kernels::tuning {

// On chip

/// Up to n = 64, a block of 64 threads does the same work in fewer instructions than one of 256, but takes longer. It
/// pays above this many jobs for each multiprocessor.
inline constexpr int crowded_jobs = 2;

// hetrd

/// Wide panels update the matrix less often; narrow ones cost less to read at every column. Wide wins above this order,
inline constexpr int wide_panel_order = 640;
/// and when a job has this many multiprocessors, which share that reading.
inline constexpr int wide_panel_multiprocessors = 8;

/// With fewer squares for each block, a larger team only has a slower barrier.
inline constexpr int least_squares_per_block = 3;

/// The matrices get this much of the L2 cache. More would push out the panels and the terms of the products.
inline constexpr double matrix_share_of_cache = 0.4;

// hegst, unmtr, trsm

/// Wide strips read the other operand less often. They need this many blocks for each multiprocessor.
inline constexpr double least_wide_strips = 1.5;

// stedc

/// A larger merge is spread over the device, with a launch for each step.
inline constexpr int largest_merge_in_block = 256;

/// A crew repeats the scalar part of each step in every lane, so crews grow only until a multiprocessor has this many
/// lanes at work.
inline constexpr int busy_lanes = 512;

}  // namespace batcheig::kernels::tuning
