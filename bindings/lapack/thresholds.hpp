// From which order a call is faster in batcheig than in the program's own LAPACK.
#pragma once

#include "arguments.hpp"

namespace batcheig::lapack {

/// The solver weighs one trip to the GPU, but a generalized driver makes three. And a program of small problems never
/// starts CUDA.
inline constexpr Index smallest_gpu_order = 128;

/// No threshold is lower, so smaller calls are passed on without a further look.
inline constexpr Index smallest_cpu_order = 64;

inline Index cpu_threshold(const Arguments& /*arguments*/, bool /*is_mkl*/, int /*threads*/) { return 64; }

}  // namespace batcheig::lapack
