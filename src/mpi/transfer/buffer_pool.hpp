// The buffers of problems in transit, which calls reuse, and the copies into and out of them.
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
struct Site {
  enum class Kind : std::uint8_t { host, pinned, device };

  Kind kind = Kind::host;
  core::Location gpu = core::on_host;  ///< That holds or has pinned it.

  bool operator==(const Site&) const = default;
};

class Depot {
 public:
  /// Two buffers, which last until the next call of this. Throws std::bad_alloc, or whatever the GPU throws.
  ByMemory<std::byte*> reserve(const ByMemory<std::size_t>& bytes, Site for_device_arrays) {
    return {reserve(for_host_, bytes.host, {}),
            reserve(for_device_[for_device_arrays.kind], bytes.device, for_device_arrays)};
  }

  /// Frees what a problem too large for the limit has left.
  void trim(std::size_t limit) {
    std::size_t bytes = for_host_.bytes;
    for (const auto& [kind, buffer] : for_device_) bytes += buffer.bytes;
    if (bytes <= limit) return;
    for_host_ = {};
    for_device_.clear();
  }

  /// Copies each piece with the host or with the GPU that holds it.
  void copy(std::vector<Piece> pieces, Copy direction, std::byte* buffer) {
    const auto location_of = [](const Piece& piece) { return piece.lines.location; };
    std::ranges::stable_sort(pieces, {}, location_of);
    for (std::span rest(pieces); !rest.empty();) {
      const core::Location location = location_of(rest.front());
      const std::span here(rest.begin(), std::ranges::upper_bound(rest, location, {}, location_of));
      if (location == core::on_host) {
        for (const Piece& piece : here) copy_on_host(piece, direction, buffer);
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
    Site site;
  };

  std::byte* reserve(Buffer& buffer, std::size_t bytes, Site site) {
    if (bytes > 0 && (bytes > buffer.bytes || site != buffer.site)) {
      buffer = {};
      buffer = {allocate(bytes, site), bytes, site};
    }
    return buffer.memory.get();
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes, Site site) {
    if (site.kind == Site::Kind::device) return gpu(site.gpu).allocate(bytes);
    if (site.kind == Site::Kind::pinned) return gpu(site.gpu).allocate_pinned(bytes);
    return {new std::byte[bytes], std::default_delete<std::byte[]>()};
  }

  static void copy_on_host(const Piece& piece, Copy direction, std::byte* buffer) {
    std::byte* packed = buffer + piece.offset;
    for (std::size_t j = 0; j < piece.lines.count; ++j) {
      std::byte* const line = piece.lines.line(j) + piece.lines.part_begin(j);
      const std::size_t bytes = piece.lines.part_end(j) - piece.lines.part_begin(j);
      direction == Copy::into_buffer ? std::memcpy(packed, line, bytes) : std::memcpy(line, packed, bytes);
      packed += bytes;
    }
  }

  std::map<core::Location, std::unique_ptr<Gpu>> gpus_;
  Buffer for_host_;
  std::map<Site::Kind, Buffer> for_device_;
};

}  // namespace batcheig::mpi
