// The protocol between the sender and the receiver of a migration.
//
// The sender sends a header. Both ends then follow the steps of the same ChunkSchedule. In each step the receiver says
// that it is ready, and both start one SendRecv. So every NCCL call is soon matched by the partner's.
//
// After the last step, or after declining, the receiver sends a FailureText, which is empty if nothing went wrong.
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
#include "mpi/transfer/failure_text.hpp"

namespace batcheig::mpi {

/// The problems follow it. The receiver uses their pointers only to see which arrays exist and which are shared.
struct MigrationHeader {
  Request request;
  core::ScalarType scalar = core::ScalarType::float64;
  std::size_t problems = 0;
  BufferQuota quota;
};

/// The receiver's message before each step. If it has no memory for buffers, it declines before the first step.
inline constexpr std::byte ready{1};
inline constexpr std::byte declined{0};

/// The state of a sender or a receiver. The later in this list, the sooner it must be polled again.
enum class Activity : std::uint8_t { finished, waiting, transferring, stepped };

/// Cuts the pool's two buffers into parts. Without buffers, it only counts the bytes.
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
