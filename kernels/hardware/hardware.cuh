// Everything that kernels ask of the GPU. The tests put a header of the same name first on the include path, which
// runs the same kernels on the host.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "kernels/queue.hpp"

#define BATCHEIG_DEVICE __device__ __forceinline__
#define BATCHEIG_KERNEL(max_threads, min_blocks) __global__ __launch_bounds__(max_threads, min_blocks)
#define BATCHEIG_PRAGMA(text) _Pragma(#text)
#define BATCHEIG_UNROLL BATCHEIG_PRAGMA(unroll)
#define BATCHEIG_UNROLL_BY(factor) BATCHEIG_PRAGMA(unroll factor)

namespace batcheig::kernels::hw {

/// Each as 100 major + 10 minor.
inline constexpr int compiled_architectures[] = {__CUDA_ARCH_LIST__};

inline constexpr unsigned all_lanes = ~0U;

BATCHEIG_DEVICE int thread() { return static_cast<int>(threadIdx.x); }
BATCHEIG_DEVICE int threads() { return static_cast<int>(blockDim.x); }
BATCHEIG_DEVICE int block_x() { return static_cast<int>(blockIdx.x); }
BATCHEIG_DEVICE int block_y() { return static_cast<int>(blockIdx.y); }
BATCHEIG_DEVICE int blocks_x() { return static_cast<int>(gridDim.x); }

/// The block's LaunchShape::shared_bytes, uninitialised.
template <class T>
BATCHEIG_DEVICE T* shared_memory() {
  extern __shared__ __align__(16) std::byte dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
}

/// Tells the compiler what it cannot see of a pointer read from memory, so that its loads may pass shared stores.
template <class T>
BATCHEIG_DEVICE T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Hides how a pointer to shared memory was computed, which the compiler would otherwise redo at every access.
template <class T>
BATCHEIG_DEVICE T* precomputed(T* in_shared) {
  auto address = static_cast<unsigned>(__cvta_generic_to_shared(in_shared));
  asm("" : "+r"(address));
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

/// Waits for the kernel before this one in the stream, and lets the next one set up its blocks meanwhile.
BATCHEIG_DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Every thread of the block, or lane of the warp, must take part in these.
BATCHEIG_DEVICE void sync_block() { __syncthreads(); }
BATCHEIG_DEVICE bool any_in_block(bool holds) { return __syncthreads_or(holds) != 0; }
BATCHEIG_DEVICE void sync_warp() { __syncwarp(); }
BATCHEIG_DEVICE bool any_in_warp(bool holds) { return __any_sync(all_lanes, holds) != 0; }
BATCHEIG_DEVICE int max_in_warp(int value) { return __reduce_max_sync(all_lanes, value); }

/// As sync_block, for warps that reach it at different places in the code, which __syncthreads does not allow.
BATCHEIG_DEVICE void sync_diverged_block() { asm volatile("barrier.sync 1, %0;" ::"r"(blockDim.x) : "memory"); }

template <class Word>
BATCHEIG_DEVICE Word shuffle(Word value, int source_lane) {
  return __shfl_sync(all_lanes, value, source_lane);
}

template <class Word>
BATCHEIG_DEVICE Word shuffle_xor(Word value, int lane_mask) {
  return __shfl_xor_sync(all_lanes, value, lane_mask);
}

/// Starts a copy of 4, 8 or 16 bytes from global to shared memory. Unless `wanted`, it reads nothing and writes zero.
template <class T>
BATCHEIG_DEVICE void copy_async(T* to_shared, const T* from_global, bool wanted) {
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
  const int bytes = wanted ? sizeof(T) : 0;
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from_global), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from_global), "n"(sizeof(T)), "r"(bytes)
                 : "memory");
  }
}

/// Returns once this thread's copies have landed.
BATCHEIG_DEVICE void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// Reads 16 aligned bytes of global memory without relying on the L1 cache. With EvictFirst, their line is the first
/// to leave the L2 cache.
template <bool EvictFirst, class Pack>
BATCHEIG_DEVICE Pack load_streaming(const Pack* from) {
  static_assert(sizeof(Pack) == sizeof(double2));
  const auto* words = reinterpret_cast<const double2*>(from);
  const double2 bits = EvictFirst ? __ldcs(words) : __ldcg(words);
  Pack pack;
  memcpy(&pack, &bits, sizeof(Pack));
  return pack;
}

BATCHEIG_DEVICE void atomic_max(int* target, int value) { atomicMax(target, value); }

/// Adds one to the counter, then waits until it reaches `target`. Writes made before the other blocks arrived are
/// visible afterwards. Needs a cooperative launch.
BATCHEIG_DEVICE void arrive_and_wait(unsigned* counter, unsigned target) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
  unsigned seen = 0;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  } while (seen < target);
}

/// Raises a counter to `value`, after the writes that the block made before its last barrier.
BATCHEIG_DEVICE void publish(unsigned* counter, unsigned value) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(counter), "r"(value) : "memory");
}

/// Waits until another block has published at least `target`, and returns what it has. Needs a cooperative launch.
BATCHEIG_DEVICE unsigned await_published(const unsigned* counter, unsigned target) {
  unsigned seen = 0;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  } while (seen < target);
  return seen;
}

/// Eight bytes on their way to another block. Each half shares an atomic word with a tag that tells it from what was
/// there before, so neither side needs a fence. The tags of a packet must rise, from zero in a value-initialised one.
struct alignas(16) Packet {
  std::uint64_t words[2];
};

BATCHEIG_DEVICE void send(Packet* to, unsigned tag, std::uint64_t payload) {
  const std::uint64_t high = std::uint64_t{tag} << 32;
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(high | (payload & ~0U)),
               "l"(high | payload >> 32)
               : "memory");
}

/// Waits until each packet that is not null has its tag. A null one gives zero. Waiting needs a cooperative launch.
template <int Count>
BATCHEIG_DEVICE void receive(const Packet* const (&from)[Count], const unsigned (&tags)[Count],
                             std::uint64_t (&payloads)[Count]) {
  std::uint64_t words[Count][2];
  BATCHEIG_UNROLL
  for (int i = 0; i < Count; ++i) words[i][0] = words[i][1] = std::uint64_t{tags[i]} << 32;
  // Without branches, all the loads are under way at once.
  for (unsigned wrong_bits = 1; wrong_bits != 0;) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Count; ++i) {
      asm volatile("{.reg .pred p; setp.ne.u64 p, %2, 0; @p ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];}"
                   : "+l"(words[i][0]), "+l"(words[i][1])
                   : "l"(from[i])
                   : "memory");
    }
    wrong_bits = 0;
    BATCHEIG_UNROLL
    for (int i = 0; i < 2 * Count; ++i) wrong_bits |= static_cast<unsigned>(words[i / 2][i % 2] >> 32) ^ tags[i / 2];
  }
  BATCHEIG_UNROLL
  for (int i = 0; i < Count; ++i) payloads[i] = (words[i][0] & ~0U) | words[i][1] << 32;
}

/// Counts from zero, and gives -1 if no bit is set.
BATCHEIG_DEVICE int lowest_set_bit(int bits) { return __ffs(bits) - 1; }

/// 1 / x and 1 / sqrt(x) to 20 bits, for normal arguments and results.
BATCHEIG_DEVICE double rough_reciprocal(double x) {
  double result = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x));
  return result;
}
BATCHEIG_DEVICE float rough_reciprocal(float x) {
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}
BATCHEIG_DEVICE double rough_inverse_root(double x) {
  double result = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x));
  return result;
}
BATCHEIG_DEVICE float rough_inverse_root(float x) {
  float result = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

inline void check_launch(cudaError_t error) {
  if (error == cudaSuccess) return;
  throw LaunchError(std::string("kernel launch: ") + cudaGetErrorName(error) + ": " + cudaGetErrorString(error));
}

// Always the device's whole allowance, so that threads launching different sizes cannot lower each other's limit.
template <class... Parameters>
void allow_shared_memory(void (*kernel)(Parameters...), const LaunchShape& shape, const Queue& queue) {
  constexpr std::size_t allowed_by_default = 48 << 10;
  if (shape.shared_bytes <= allowed_by_default) return;
  check_launch(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(queue.limits.shared_bytes_per_block)));
}

/// How many blocks of this shape a cooperative launch may have.
template <class... Parameters>
int resident_blocks(void (*kernel)(Parameters...), const LaunchShape& shape, const Queue& queue) {
  allow_shared_memory(kernel, shape, queue);
  int per_multiprocessor = 0;
  check_launch(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, shape.threads, shape.shared_bytes));
  return per_multiprocessor * queue.limits.cooperating_multiprocessors();
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, const Queue& queue, Arguments... arguments) {
  allow_shared_memory(kernel, shape, queue);
  cudaLaunchAttribute attribute{};
  if (shape.cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{.gridDim = dim3(shape.blocks_x, shape.blocks_y),
                                  .blockDim = dim3(shape.threads),
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = static_cast<cudaStream_t>(queue.stream),
                                  .attrs = &attribute,
                                  .numAttrs = shape.cooperative || shape.early ? 1U : 0U};
  check_launch(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// For a kernel in which every thread first calls await_previous_kernel. Its blocks may then start before that kernel
/// has ended, which hides the gap between the two.
template <class... Parameters, class... Arguments>
void launch_early(void (*kernel)(Parameters...), LaunchShape shape, const Queue& queue, Arguments... arguments) {
  shape.early = queue.launches_early;
  launch(kernel, shape, queue, arguments...);
}

}  // namespace batcheig::kernels::hw
