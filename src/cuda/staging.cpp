#include "cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/cores.hpp"

namespace batcheig::cuda {
namespace {

constexpr std::size_t chunk_bytes = 4 << 20;

/// One thread's piece of a chunk, which takes longer to copy than the thread takes to wake.
constexpr std::size_t slice_bytes = 256 << 10;

/// The teams of a device's workers together saturate the host's memory.
constexpr int team_size = 4;

/// Bytes [begin, end) of a mirror.
struct Window {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] std::size_t pieces(std::size_t bytes) const { return (size() + bytes - 1) / bytes; }
  [[nodiscard]] Window piece(std::size_t index, std::size_t bytes) const {
    return {.begin = begin + index * bytes, .end = std::min(end, begin + (index + 1) * bytes)};
  }
};

// The constness of the host array tells the direction.
void transfer(const std::byte* input, std::byte* pinned, std::size_t bytes) { std::memcpy(pinned, input, bytes); }
void transfer(std::byte* output, std::byte* pinned, std::size_t bytes) { std::memcpy(output, pinned, bytes); }

/// Between the host arrays and `pinned`, which stands for the window.
template <class Byte>
void transfer_window(const Mirror<Byte>& mirror, Window window, std::byte* pinned) {
  auto array = std::partition_point(mirror.arrays.begin(), mirror.arrays.end(),
                                    [&](const auto& candidate) { return candidate.offset <= window.begin; });
  for (--array; array != mirror.arrays.end() && array->offset < window.end; ++array) {
    const Lines<Byte>& host = array->host;
    const std::size_t skipped = window.begin > array->offset ? (window.begin - array->offset) / host.line_bytes() : 0;
    for (std::size_t j = skipped; j < host.count; ++j) {
      const std::size_t line = array->offset + j * host.line_bytes();
      if (line >= window.end) return;
      const std::size_t begin = std::max(line + host.part_begin(j), window.begin);
      const std::size_t end = std::min(line + host.part_end(j), window.end);
      if (begin < end) transfer(host.line(j) + (begin - line), pinned + (begin - window.begin), end - begin);
    }
  }
}

template <class Byte>
void transfer_chunk(const Mirror<Byte>& mirror, Window chunk, std::byte* pinned) {
  const std::size_t slices = chunk.pieces(slice_bytes);
  if (slices == 1) return transfer_window(mirror, chunk, pinned);
  cpu::run_on_team(std::min(team_size, cpu::team_limit()), slices, [&](std::size_t i, int /*thread*/) {
    transfer_window(mirror, chunk.piece(i, slice_bytes), pinned + i * slice_bytes);
  });
}

}  // namespace

void Staging::upload() {
  const Window whole{.end = inputs.bytes};
  for (std::size_t i = 0; i < whole.pieces(chunk_bytes); ++i) {
    const Window chunk = whole.piece(i, chunk_bytes);
    Slot& slot = upload_slots_[i % 2];
    if (i >= 2) slot.copied.synchronize();
    std::byte* pinned = slot.buffer.room_for<std::byte>(chunk.size()).data();
    transfer_chunk(inputs, chunk, pinned);
    stream_.upload(inputs.device + chunk.begin, pinned, chunk.size());
    if (i + 2 < whole.pieces(chunk_bytes)) slot.copied.record(stream_);
  }
}

void Staging::download() {
  const Window whole{.end = outputs.bytes};
  const std::size_t chunks = whole.pieces(chunk_bytes);
  const auto request = [&](std::size_t i) {
    const Window chunk = whole.piece(i, chunk_bytes);
    Slot& slot = download_slots_[i % 2];
    std::byte* pinned = slot.buffer.room_for<std::byte>(chunk.size()).data();
    stream_.download(pinned, outputs.device + chunk.begin, chunk.size());
    slot.copied.record(stream_);
    return pinned;
  };

  std::byte* next = chunks > 0 ? request(0) : nullptr;
  for (std::size_t i = 0; i < chunks; ++i) {
    std::byte* pinned = next;
    if (i + 1 < chunks) next = request(i + 1);
    download_slots_[i % 2].copied.synchronize();
    transfer_chunk(outputs, whole.piece(i, chunk_bytes), pinned);
  }
}

}  // namespace batcheig::cuda
