// The one thing that the front end asks of CUDA beyond cuda/runtime/runtime.hpp. The tests link another implementation.
#pragma once

#include <cstdint>

namespace batcheig::mpi {

/// A hash of the GPU's UUID, which is never zero.
std::uint64_t identity_of_gpu(int ordinal);

}  // namespace batcheig::mpi
