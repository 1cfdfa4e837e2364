// Moves the arrays that a caller keeps on the host, or on another GPU, to the device and back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "cuda/memory/lines.hpp"
#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/runtime/runtime.hpp"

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
    arrays.push_back({.host = joined(host), .offset = bytes});
    bytes += host.arrays * host.packed_bytes();
    return device + arrays.back().offset;
  }
};

/// The arrays of a stack as the kernels find them. `ld` and `stride` count entries.
template <class Byte>
struct Image {
  Byte* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t stride = 0;
  bool is_triangle = false;  ///< Only the part of each line is there.
};

/// Pageable memory copies eight times slower than pinned. So a team of threads takes a mirror in slices, each thread
/// through a pinned slot of its own: some fill or empty theirs while those of the others are on the bus.
class Staging {
 public:
  /// Device memory for the images, as a Footprint measures it.
  struct Regions {
    std::byte* inputs = nullptr;
    std::byte* outputs = nullptr;
    std::byte* copies = nullptr;
  };

  Staging(runtime::Stream& stream, core::Location gpu) : stream_(stream), gpu_(gpu) {}

  void reset(const Regions& regions);

  /// An input if its bytes are const, and otherwise an output.
  template <class Byte>
  Image<Byte> add(const Lines<Byte>& array) {
    const Access access = access_from(gpu_, array);
    const auto entries = [&](std::size_t bytes) { return static_cast<std::int64_t>(bytes / array.entry_bytes); };
    if (access == Access::in_place) return {array.data, entries(array.pitch()), entries(array.stride)};
    const std::int64_t ld = entries(array.line_bytes());
    const std::int64_t stride = array.arrays > 1 ? entries(staged_bytes(access, array)) : 0;
    if (access == Access::packed) return {direction<Byte>().mirror.add(array), ld, stride, array.part != Part::all};
    Lines<Byte> whole = array;
    whole.part = Part::all;
    direction<Byte>().copies.push_back({joined(whole), next_copy_});
    return {std::exchange(next_copy_, next_copy_ + array.arrays * array.whole_bytes()), ld, stride};
  }

  /// The stream must be idle.
  void upload();

  /// Once the stream is idle, the arrays have what its work so far puts in their images.
  void download();

 private:
  template <class Byte>
  struct Direction {
    struct Copy {
      Lines<Byte> array;
      std::byte* image = nullptr;
    };

    Mirror<Byte> mirror;
    std::vector<Copy> copies;
    PinnedBuffer slots;
  };

  template <class Byte>
  Direction<Byte>& direction() {
    if constexpr (std::is_const_v<Byte>) {
      return inputs_;
    } else {
      return outputs_;
    }
  }

  [[nodiscard]] std::size_t team() const;

  template <class Move>
  void for_each_slice(std::size_t bytes, PinnedBuffer& pinned, Move move);

  runtime::Stream& stream_;
  core::Location gpu_;
  Direction<const std::byte> inputs_;
  Direction<std::byte> outputs_;
  std::byte* next_copy_ = nullptr;
  std::vector<runtime::Event> slot_copied_;
};

}  // namespace batcheig::cuda
