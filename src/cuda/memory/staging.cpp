#include "cuda/memory/staging.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <utility>

#include "cpu/threading/cores.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::cuda {
namespace {

namespace tuning = kernels::tuning;

/// Bytes [begin, end) of a mirror, and the pinned memory that they pass through.
struct Slice {
  std::size_t begin;
  std::size_t end;
  std::byte* pinned;
  runtime::Event& copied;
  bool slot_was_used;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

std::size_t slice_bytes(std::size_t bytes, std::size_t team) {
  return std::clamp(bytes / team + 1, tuning::least_slice_bytes, tuning::most_slice_bytes);
}

// The constness of the host array tells the direction.
void transfer(const std::byte* input, std::byte* pinned, std::size_t bytes) { std::memcpy(pinned, input, bytes); }
void transfer(std::byte* output, std::byte* pinned, std::size_t bytes) { std::memcpy(output, pinned, bytes); }

/// GCC deletes the calls of a function that only prefetches, unless it is inlined first.
template <class Byte>
[[gnu::always_inline]] inline void prefetch_line(const Lines<Byte>& host, std::size_t j) {
  constexpr std::size_t cache_line = 64;
  constexpr int into_l2 = 2;
  if (j >= host.count) return;
  const std::size_t end = std::min(host.part_end(j), host.part_begin(j) + tuning::prefetched_bytes_of_line);
  for (std::size_t byte = host.part_begin(j); byte < end; byte += cache_line) {
    __builtin_prefetch(host.line(j) + byte, std::is_const_v<Byte> ? 0 : 1, into_l2);
  }
}

/// Between one host array, whose copy starts at `offset` in the mirror, and the slice's pinned memory.
template <class Byte>
void transfer_array(const Lines<Byte>& host, std::size_t offset, const Slice& slice) {
  // A whole stack may have been joined into the lines of one array.
  const std::size_t skipped =
      host.part == Part::all && offset < slice.begin ? (slice.begin - offset) / host.line_bytes() : 0;
  std::size_t next = offset + skipped * host.line_bytes();
  for (std::size_t j = skipped; j < host.count && next < slice.end; ++j) {
    const std::size_t start = next;
    next += host.part_end(j) - host.part_begin(j);
    const std::size_t begin = std::max(start, slice.begin);
    const std::size_t end = std::min(next, slice.end);
    if (begin >= end) continue;
    prefetch_line(host, j + tuning::prefetched_lines_ahead);
    transfer(host.line(j) + host.part_begin(j) + (begin - start), slice.pinned + (begin - slice.begin), end - begin);
  }
}

template <class Byte>
void transfer_slice(const Mirror<Byte>& mirror, const Slice& slice) {
  auto stack = std::ranges::upper_bound(mirror.arrays, slice.begin, {}, &Mirror<Byte>::Array::offset);
  for (--stack; stack != mirror.arrays.end() && stack->offset < slice.end; ++stack) {
    const Lines<Byte> host = stack->host;
    const std::size_t each = host.packed_bytes();
    const std::size_t first = stack->offset < slice.begin ? (slice.begin - stack->offset) / each : 0;
    for (std::size_t k = first; k < host.arrays && stack->offset + k * each < slice.end; ++k) {
      transfer_array(host.array(k), stack->offset + k * each, slice);
    }
  }
}

template <class Byte>
runtime::Pitched pitched(const Lines<Byte>& array) {
  return {const_cast<std::byte*>(array.data), array.pitch(), array.location};
}

}  // namespace

void Staging::reset(const Regions& regions) {
  inputs_.mirror.reset(regions.inputs);
  inputs_.copies.clear();
  outputs_.mirror.reset(regions.outputs);
  outputs_.copies.clear();
  next_copy_ = regions.copies;
}

std::size_t Staging::team() const {
  const bool large = inputs_.mirror.bytes + outputs_.mirror.bytes >= tuning::large_staging_bytes;
  return std::min<std::size_t>(cpu::team_limit(), large ? tuning::large_staging_team : tuning::staging_team);
}

template <class Move>
void Staging::for_each_slice(std::size_t bytes, PinnedBuffer& pinned, Move move) {
  const std::size_t threads = team();
  const std::size_t slice = slice_bytes(bytes, threads);
  std::byte* const slots = pinned.room_for<std::byte>(std::min(bytes, slice) * (bytes > slice ? threads : 1)).data();
  while (slot_copied_.size() < threads) slot_copied_.emplace_back();
  if (bytes <= slice) return move(Slice{0, bytes, slots, slot_copied_[0], false});

  struct Member {
    bool has_moved = false;
    std::exception_ptr failure;
  };
  std::array<Member, tuning::large_staging_team> members;
  cpu::run_on_team(static_cast<int>(threads), (bytes + slice - 1) / slice, [&](std::size_t i, int thread) {
    Member& member = members[thread];
    try {
      const runtime::DeviceGuard guard(gpu_);
      move(Slice{.begin = i * slice,
                 .end = std::min(bytes, (i + 1) * slice),
                 .pinned = slots + thread * slice,
                 .copied = slot_copied_[thread],
                 .slot_was_used = std::exchange(member.has_moved, true)});
    } catch (...) {
      member.failure = std::current_exception();
    }
  });
  for (const Member& member : members) {
    if (member.failure) std::rethrow_exception(member.failure);
  }
}

void Staging::upload() {
  for (const auto& [array, image] : inputs_.copies) {
    for (std::size_t k = 0; k < array.arrays; ++k) {
      const runtime::Pitched on_gpu{image + k * array.whole_bytes(), array.line_bytes(), gpu_};
      stream_.copy_lines(on_gpu, pitched(array.array(k)), array.line_bytes(), array.count);
    }
  }
  const Mirror<const std::byte>& inputs = inputs_.mirror;
  if (inputs.bytes == 0) return;
  for_each_slice(inputs.bytes, inputs_.slots, [&](const Slice& slice) {
    if (slice.slot_was_used) slice.copied.synchronize();
    transfer_slice(inputs, slice);
    stream_.upload(inputs.device + slice.begin, slice.pinned, slice.size());
    if (slice.size() < inputs.bytes) slice.copied.record(stream_);
  });
}

void Staging::download() {
  for (const auto& [array, image] : outputs_.copies) {
    for (std::size_t k = 0; k < array.arrays; ++k) {
      const runtime::Pitched on_gpu{image + k * array.whole_bytes(), array.line_bytes(), gpu_};
      stream_.copy_lines(pitched(array.array(k)), on_gpu, array.line_bytes(), array.count);
    }
  }
  const Mirror<std::byte>& outputs = outputs_.mirror;
  if (outputs.bytes == 0) return;
  // A team would keep its cores from the other workers while it waits for the kernels.
  if (outputs.bytes > slice_bytes(outputs.bytes, team())) stream_.synchronize();
  for_each_slice(outputs.bytes, outputs_.slots, [&](const Slice& slice) {
    stream_.download(slice.pinned, outputs.device + slice.begin, slice.size());
    slice.copied.record(stream_);
    slice.copied.synchronize();
    transfer_slice(outputs, slice);
  });
}

}  // namespace batcheig::cuda
