#include <stdexcept>
#include <string>

#include "foreign_blocks.hpp"

namespace bench::cuda {
namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void stay(volatile int* wanted) {
  const unsigned long long deadline = nanoseconds() + 3'000'000'000;
  wanted[blockIdx.x] = 1;
  while (wanted[blockIdx.x] == 1 && nanoseconds() < deadline) __nanosleep(10'000);
}

void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("foreign blocks: ") + cudaGetErrorString(error));
}

}  // namespace

ForeignBlocks::ForeignBlocks(int count) : count_(count) {
  // With all the shared memory, no other block fits beside one of these.
  int shared_bytes = 0;
  require(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  require(cudaFuncSetAttribute(stay, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  require(cudaMallocHost(const_cast<int**>(&wanted_), count * sizeof(int)));
  for (int block = 0; block < count; ++block) wanted_[block] = 0;
  stay<<<count, 1, shared_bytes, stream_>>>(wanted_);
  require(cudaGetLastError());
  for (int block = 0; block < count && are_resident();) block += wanted_[block];
}

ForeignBlocks::~ForeignBlocks() {
  for (int block = 0; block < count_; ++block) wanted_[block] = 0;
  cudaStreamSynchronize(stream_);
  cudaStreamDestroy(stream_);
  cudaFreeHost(const_cast<int*>(wanted_));
}

}  // namespace bench::cuda
