// What the two ends of a route have in common.
//
// The giver sends a manifest, and then the route advances in the steps of its Shipment. For each, the taker says that
// it is ready, and then both start one Swap. So NCCL is only ever asked for what the partner is about to ask for too.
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

/// It is followed by the tasks themselves, whose pointers tell the taker only which arrays exist and which are shared.
struct Manifest {
  Request request;
  core::ScalarType scalar = core::ScalarType::float64;
  std::size_t tasks = 0;
  Allowance allowance;
};

/// What a taker says before each step. One without memory for the route declines before the first.
inline constexpr std::byte ready{1};
inline constexpr std::byte declined{0};

/// What an end is waiting for, with the most pressing last.
enum class Activity : std::uint8_t { finished, waiting, transferring, stepped };

/// Shares out the depot's two buffers. One that has none only counts the bytes.
class Shelves {
 public:
  explicit Shelves(ByMemory<std::byte*> buffers = {}) : buffers_(buffers) {}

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

inline Buffers filled_with(const Cargo& cargo, const ByMemory<std::byte*>& buffers) {
  return {{buffers.host, cargo.bytes.host}, {buffers.device, cargo.bytes.device}};
}

inline void copy(Depot& depot, const Cargo& cargo, Copy direction, const ByMemory<std::byte*>& buffers) {
  depot.copy(cargo.pieces.host, direction, buffers.host);
  depot.copy(cargo.pieces.device, direction, buffers.device);
}

}  // namespace batcheig::mpi
