// Everything that the front end asks of GPUs. A lack of memory throws std::bad_alloc, and any other failure
// std::runtime_error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/stack.hpp"
#include "cuda/memory/lines.hpp"

namespace batcheig::mpi {

struct GpuInfo {
  std::uint64_t identity = 0;  ///< The same in every process, whatever its CUDA_VISIBLE_DEVICES. Never zero.
  std::size_t memory_bytes = 0;
  std::int32_t ordinal = 0;
};

/// An array of a problem, and where its entries lie in a buffer, without padding or the unnamed triangle.
struct Segment {
  cuda::Lines<std::byte> lines;
  std::size_t offset = 0;
};

enum class Copy : bool { into_buffer, out_of_buffer };

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;

  /// Host memory that every GPU can reach.
  virtual std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) = 0;

  /// Returns once the segments are copied. They must be on this GPU, and the buffer there too or in pinned memory.
  virtual void copy(std::span<const Segment> segments, Copy direction, std::byte* buffer) = 0;
};

/// One rank's end of a NCCL communicator. It does one thing at a time, and no call waits for another rank.
/// Destroying it aborts what is under way.
class Nccl {
 public:
  using UniqueId = std::array<char, 128>;

  virtual ~Nccl() = default;

  /// One rank makes the id, and all ranks join with it.
  virtual UniqueId make_unique_id() = 0;
  virtual void start_joining(const UniqueId& id, int rank, int ranks) = 0;

  /// Both spans are on this rank's GPU. The partner must make the same call, with the two sizes swapped.
  virtual void start_sendrecv(int partner, std::span<const std::byte> out, std::span<std::byte> in) = 0;

  /// Whether what was started has ended. Throws if it has failed.
  virtual bool is_idle() = 0;
};

/// The GPUs that the CUDA backend can use. Creates no CUDA context.
std::vector<GpuInfo> visible_gpus();

std::unique_ptr<Gpu> open_gpu(core::Location ordinal);

/// Throws BackendUnavailable if the library cannot be loaded.
std::unique_ptr<Nccl> open_nccl(core::Location ordinal);

}  // namespace batcheig::mpi
