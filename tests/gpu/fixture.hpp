#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <array>
#include <latch>

#include "batcheig/batcheig.hpp"
#include "tests/support/device_copy.hpp"

namespace batcheig::test {

inline constexpr Request verified{.verify = true};
inline constexpr std::array every_memory{Memory::pageable, Memory::pinned, Memory::device};

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
  }
};

/// By default it does not wait for the legacy stream.
class CallerStream {
 public:
  explicit CallerStream(unsigned flags = cudaStreamNonBlocking) { cudaStreamCreateWithFlags(&handle, flags); }
  CallerStream(const CallerStream&) = delete;
  CallerStream& operator=(const CallerStream&) = delete;
  ~CallerStream() {
    cudaStreamSynchronize(handle);
    cudaStreamDestroy(handle);
  }

  void synchronize() const { EXPECT_EQ(cudaStreamSynchronize(handle), cudaSuccess); }

  cudaStream_t handle = nullptr;
};

/// A stream that stands still until it is released.
class HeldStream : public CallerStream {
 public:
  HeldStream() {
    cudaLaunchHostFunc(
        handle, [](void* latch) { static_cast<std::latch*>(latch)->wait(); }, &released_);
  }
  ~HeldStream() {
    release();
    cudaStreamSynchronize(handle);
  }

  void release() {
    if (!released_.try_wait()) released_.count_down();
  }

 private:
  std::latch released_{1};
};

}  // namespace batcheig::test
