// At which orders a call is faster in batcheig than in the program's own LAPACK. docs/lapack.md has the measurements.
#pragma once

#include "arguments.hpp"

namespace batcheig::lapack {

/// No threshold is lower, so smaller calls are passed on without a further look.
inline constexpr Index smallest_cpu_order = 32;

/// `threads` is the number that the program's LAPACK would use. Any LAPACK but MKL is taken for OpenBLAS.
bool is_faster_on_cpu(const Arguments& arguments, bool is_mkl, int threads);

/// Whether a GPU is faster, copies included, and such calls have by now come to as much work as starting CUDA takes.
/// It counts this call, so ask only once for each.
bool is_worth_a_gpu(const Arguments& arguments, int threads);

}  // namespace batcheig::lapack
