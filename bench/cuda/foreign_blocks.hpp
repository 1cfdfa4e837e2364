// Blocks of another stream's kernel that each hold a multiprocessor, as NCCL's do during a transfer.
#pragma once

#include <cuda_runtime_api.h>

namespace bench::cuda {

class ForeignBlocks {
 public:
  /// Returns once all are resident. They stay until this is destroyed, or for three seconds.
  explicit ForeignBlocks(int count);
  ForeignBlocks(const ForeignBlocks&) = delete;
  ForeignBlocks& operator=(const ForeignBlocks&) = delete;
  ~ForeignBlocks();

  [[nodiscard]] bool are_resident() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }

 private:
  cudaStream_t stream_ = nullptr;
  volatile int* wanted_ = nullptr;  ///< Pinned. Each block sets its flag, and leaves when the host has cleared it.
  int count_;
};

}  // namespace bench::cuda
