// What the two ends of a migration have in common.
//
// The sender sends a header, and then the migration advances in the steps of its ChunkSchedule. For each, the receiver
// says that it is ready, and then both start one SendRecv. So NCCL is only ever asked for what the partner is about to
// ask for too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "batcheig/problem.hpp"
#include "mpi/transfer/buffer_pool.hpp"
#include "mpi/transfer/channel.hpp"
#include "mpi/transfer/chunk_schedule.hpp"

namespace batcheig::mpi {

/// It is followed by the tasks themselves, whose pointers tell the receiver only which arrays exist and which are
/// shared.
struct MigrationHeader {
  Request request;
  core::ScalarType scalar = core::ScalarType::float64;
  std::size_t tasks = 0;
  BufferQuota quota;
};

/// What a receiver says before each step. One without memory for the migration declines before the first.
inline constexpr std::byte ready{1};
inline constexpr std::byte declined{0};

/// What an end is waiting for, with the most pressing last.
enum class Activity : std::uint8_t { finished, waiting, transferring, stepped };

/// Shares out the depot's two buffers. One that has none only counts the bytes.
class BumpAllocator {
 public:
  explicit BumpAllocator(ByMemory<std::byte*> buffers = {}) : buffers_(buffers) {}

  ByMemory<std::byte*> take(const ByMemory<std::size_t>& bytes) {
    const auto next = [](std::byte* buffer, std::size_t& used, std::size_t more) {
      const std::size_t offset = std::exchange(used, used + more);
      return buffer == nullptr ? nullptr : buffer + offset;
    };
    return {next(buffers_.host, used_.host, bytes.host), next(buffers_.device, used_.device, bytes.device)};
  }

  [[nodiscard]] const ByMemory<std::size_t>& used() const { return used_; }

 private:
  ByMemory<std::byte*> buffers_;
  ByMemory<std::size_t> used_;
};

inline Buffers filled_with(const Payload& payload, const ByMemory<std::byte*>& buffers) {
  return {{buffers.host, payload.bytes.host}, {buffers.device, payload.bytes.device}};
}

inline void copy(BufferPool& buffer_pool, const Payload& payload, Copy direction, const ByMemory<std::byte*>& buffers) {
  buffer_pool.copy(payload.segments.host, direction, buffers.host);
  buffer_pool.copy(payload.segments.device, direction, buffers.device);
}

}  // namespace batcheig::mpi
