// The buffers for problems in transit, which are reused from call to call, and the copies into and out of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "mpi/balance/plan.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

/// Where a buffer is.
struct BufferLocation {
  enum class Kind : std::uint8_t { host, pinned, device };

  Kind kind = Kind::host;
  core::Location gpu = core::on_host;  ///< The GPU that holds the buffer, or that pinned it.

  bool operator==(const BufferLocation&) const = default;
};

class BufferPool {
 public:
  /// One buffer for host arrays and one for device arrays, valid until the next reserve(). Throws std::bad_alloc, or
  /// whatever the GPU throws.
  ByMemory<std::byte*> reserve(const ByMemory<std::size_t>& bytes, BufferLocation for_device_arrays) {
    return {reserve(for_host_, bytes.host, {}),
            reserve(for_device_[for_device_arrays.kind], bytes.device, for_device_arrays)};
  }

  /// Frees the buffers if they exceed the limit, as they may after a very large problem.
  void trim(std::size_t limit) {
    std::size_t bytes = for_host_.bytes;
    for (const auto& [kind, buffer] : for_device_) bytes += buffer.bytes;
    if (bytes <= limit) return;
    for_host_ = {};
    for_device_.clear();
  }

  /// Copies each segment: with memcpy if it is on the host, and otherwise with a kernel on its GPU.
  void copy(std::vector<Segment> segments, Copy direction, std::byte* buffer) {
    const auto location_of = [](const Segment& segment) { return segment.lines.location; };
    std::ranges::stable_sort(segments, {}, location_of);
    for (std::span rest(segments); !rest.empty();) {
      const core::Location location = location_of(rest.front());
      const std::span here(rest.begin(), std::ranges::upper_bound(rest, location, {}, location_of));
      if (location == core::on_host) {
        for (const Segment& segment : here) copy_on_host(segment, direction, buffer);
      } else {
        gpu(location).copy(here, direction, buffer);
      }
      rest = rest.subspan(here.size());
    }
  }

  Gpu& gpu(core::Location ordinal) {
    std::unique_ptr<Gpu>& opened = gpus_[ordinal];
    if (!opened) opened = open_gpu(ordinal);
    return *opened;
  }

 private:
  struct Buffer {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
    BufferLocation location;
  };

  std::byte* reserve(Buffer& buffer, std::size_t bytes, BufferLocation location) {
    if (bytes > 0 && (bytes > buffer.bytes || location != buffer.location)) {
      buffer = {};
      buffer = {allocate(bytes, location), bytes, location};
    }
    return buffer.memory.get();
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes, BufferLocation location) {
    if (location.kind == BufferLocation::Kind::device) return gpu(location.gpu).allocate(bytes);
    if (location.kind == BufferLocation::Kind::pinned) return gpu(location.gpu).allocate_pinned(bytes);
    return {new std::byte[bytes], std::default_delete<std::byte[]>()};
  }

  static void copy_on_host(const Segment& segment, Copy direction, std::byte* buffer) {
    std::byte* packed = buffer + segment.offset;
    for (std::size_t j = 0; j < segment.lines.count; ++j) {
      std::byte* const line = segment.lines.line(j) + segment.lines.part_begin(j);
      const std::size_t bytes = segment.lines.part_end(j) - segment.lines.part_begin(j);
      direction == Copy::into_buffer ? std::memcpy(packed, line, bytes) : std::memcpy(line, packed, bytes);
      packed += bytes;
    }
  }

  std::map<core::Location, std::unique_ptr<Gpu>> gpus_;
  Buffer for_host_;
  std::map<BufferLocation::Kind, Buffer> for_device_;
};

}  // namespace batcheig::mpi
