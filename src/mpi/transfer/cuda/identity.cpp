#include "mpi/transfer/cuda/identity.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <bit>
#include <stdexcept>

namespace batcheig::mpi {

std::uint64_t identity_of_gpu(int ordinal) {
  cudaDeviceProp properties{};
  const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(properties.uuid);
  return (halves[0] ^ halves[1]) | 1U;
}

}  // namespace batcheig::mpi
