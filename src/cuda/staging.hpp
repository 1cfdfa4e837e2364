// Moves the arrays that a caller keeps on the host to the device and back.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "cuda/lines.hpp"
#include "cuda/pinned_buffer.hpp"
#include "cuda/runtime.hpp"

namespace batcheig::cuda {

/// Host arrays and their copies, which lie end to end on the device with no gaps between their lines.
template <class Byte>
struct Mirror {
  struct Array {
    Lines<Byte> host;
    std::size_t offset = 0;
  };

  std::byte* device = nullptr;
  std::size_t bytes = 0;
  std::vector<Array> arrays;

  void reset(std::byte* region) {
    device = region;
    bytes = 0;
    arrays.clear();
  }

  /// Returns the address of the copy, whose leading dimension is host.length.
  std::byte* add(const Lines<Byte>& host) {
    arrays.push_back({.host = host, .offset = bytes});
    bytes += host.count * host.line_bytes();
    return device + arrays.back().offset;
  }
};

/// Pageable memory copies eight times slower than pinned. So a mirror passes in chunks through two pinned slots:
/// the host's cores fill or empty one while the other is on the bus.
class Staging {
 public:
  explicit Staging(runtime::Stream& stream) : stream_(stream) {}

  Mirror<const std::byte> inputs;
  Mirror<std::byte> outputs;

  /// Reads only the named triangles; the copies hold junk in the others. The stream must be idle.
  void upload();

  /// Returns once the host arrays have what the stream's work so far puts in their copies.
  void download();

 private:
  struct Slot {
    PinnedBuffer buffer;
    runtime::Event copied;
  };

  runtime::Stream& stream_;
  std::array<Slot, 2> upload_slots_;
  std::array<Slot, 2> download_slots_;
};

}  // namespace batcheig::cuda
