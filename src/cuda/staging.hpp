// Moves the arrays that a caller keeps on the host to the device and back.
#pragma once

#include <cstddef>
#include <vector>

#include "cuda/lines.hpp"
#include "cuda/pinned_buffer.hpp"
#include "cuda/runtime.hpp"

namespace batcheig::cuda {

/// Host arrays and their copies, which lie end to end on the device with the parts of their lines packed.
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

  /// Returns the address of the copy.
  std::byte* add(const Lines<Byte>& host) {
    arrays.push_back({.host = host, .offset = bytes});
    bytes += host.packed_bytes();
    return device + arrays.back().offset;
  }
};

/// Pageable memory copies eight times slower than pinned. So a team of threads takes a mirror in slices, each thread
/// through a pinned slot of its own: some fill or empty theirs while those of the others are on the bus.
class Staging {
 public:
  Staging(runtime::Stream& stream, core::Location gpu) : stream_(stream), gpu_(gpu) {}

  Mirror<const std::byte> inputs;
  Mirror<std::byte> outputs;

  /// Reads only the named triangles. The stream must be idle.
  void upload();

  /// Returns once the host arrays have what the stream's work so far puts in their copies.
  void download();

 private:
  template <class Move>
  void for_each_slice(std::size_t bytes, Move move);

  runtime::Stream& stream_;
  core::Location gpu_;
  PinnedBuffer slots_;
  std::vector<runtime::Event> slot_copied_;
};

}  // namespace batcheig::cuda
