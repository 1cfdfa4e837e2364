// The stack that a solve needs. The BLAS and our own kernels keep blocks of matrices on it.
#pragma once

#include <cstddef>

namespace batcheig::cpu {

/// The size to ask for when the library starts a thread.
std::size_t own_stack_bytes();

/// Whether the calling thread is known to have enough left. OMP_STACKSIZE or a coroutine may leave it very little.
bool has_stack_for_a_solve();

}  // namespace batcheig::cpu
