// Stands in for kernels/hardware/hardware.cuh, which documents these functions, so that the kernels compile as C++.
// It gives what the real header promises and no more.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "emulation/capture.hpp"
#include "emulation/grid.hpp"
#include "emulation/launch_log.hpp"
#include "kernels/queue.hpp"

#define BATCHEIG_DEVICE inline
#define BATCHEIG_KERNEL(max_threads, min_blocks)
#define BATCHEIG_PRAGMA(text)
#define BATCHEIG_UNROLL
#define BATCHEIG_UNROLL_BY(factor)

namespace batcheig::emulation {

inline int lane() { return position->thread % warp_size; }

template <class Word>
Offer offer_of(Word value) {
  static_assert(std::is_arithmetic_v<Word> && (sizeof(Word) == 4 || sizeof(Word) == 8));
  Offer offer{};
  std::memcpy(offer.data(), &value, sizeof(Word));
  return offer;
}

template <class Word>
Word word_of(const Offer& offer) {
  Word value{};
  std::memcpy(&value, offer.data(), sizeof(Word));
  return value;
}

inline void check_alignment(const void* address, std::size_t alignment, Site site) {
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0) fail("a misaligned address", site);
}

template <class R>
R flush_subnormal(R x) {
  return std::abs(x) < std::numeric_limits<R>::min() ? std::copysign(R{0}, x) : x;
}

template <class R>
R keep_20_bits(R x) {
  using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
  constexpr int dropped = std::numeric_limits<R>::digits - 1 - 20;
  return std::bit_cast<R>(std::bit_cast<Bits>(flush_subnormal(x)) >> dropped << dropped);
}

}  // namespace batcheig::emulation

namespace batcheig::kernels::hw {

using emulation::Site;

inline constexpr int compiled_architectures[] = {800};
inline constexpr unsigned all_lanes = ~0U;

inline int thread() { return emulation::position->thread; }
inline int threads() { return emulation::position->threads; }
inline int block_x() { return emulation::position->block_x; }
inline int block_y() { return emulation::position->block_y; }
inline int blocks_x() { return emulation::position->blocks_x; }

template <class T>
T* shared_memory() {
  return reinterpret_cast<T*>(emulation::position->shared_memory);
}

template <class T>
T* in_global(T* pointer) {
  return pointer;
}

template <class T>
T* precomputed(T* in_shared) {
  return in_shared;
}

inline thread_local long threads_that_waited = 0;
inline void await_previous_kernel() { ++threads_that_waited; }

inline void sync_block(Site site = Site::here()) { emulation::meet_block(false, site); }
inline void sync_diverged_block(Site site = Site::here()) { sync_block(site); }
inline bool any_in_block(bool holds, Site site = Site::here()) { return emulation::meet_block(holds, site); }
inline void sync_warp(Site site = Site::here()) { emulation::meet_warp({}, site); }

inline int max_in_warp(int value, Site site = Site::here()) {
  for (const emulation::Offer& offer : emulation::meet_warp(emulation::offer_of(value), site)) {
    value = std::max(value, emulation::word_of<int>(offer));
  }
  return value;
}

inline bool any_in_warp(bool holds, Site site = Site::here()) { return max_in_warp(holds ? 1 : 0, site) != 0; }

template <class Word>
Word shuffle(Word value, int source_lane, Site site = Site::here()) {
  const emulation::Offers& offers = emulation::meet_warp(emulation::offer_of(value), site);
  return emulation::word_of<Word>(offers[source_lane & (emulation::warp_size - 1)]);
}

template <class Word>
Word shuffle_xor(Word value, int lane_mask, Site site = Site::here()) {
  return shuffle(value, emulation::lane() ^ lane_mask, site);
}

template <class T>
void copy_async(T* to_shared, const T* from_global, bool wanted, Site site = Site::here()) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  emulation::check_alignment(to_shared, sizeof(T), site);
  emulation::check_alignment(from_global, sizeof(T), site);
  emulation::start_copy(to_shared, wanted ? from_global : nullptr, sizeof(T), site);
}

inline void await_copies() { emulation::finish_copies(); }

template <bool EvictFirst, class Pack>
Pack load_streaming(const Pack* from, Site site = Site::here()) {
  static_assert(sizeof(Pack) == 16);
  emulation::check_alignment(from, sizeof(Pack), site);
  Pack pack;
  std::memcpy(&pack, from, sizeof(Pack));
  return pack;
}

inline void atomic_max(int* target, int value) { *target = std::max(*target, value); }

inline void arrive_and_wait(unsigned* counter, unsigned target, Site site = Site::here()) {
  ++*counter;
  emulation::await_counter(counter, target, site);
}

inline void publish(unsigned* counter, unsigned value) { *counter = value; }

inline unsigned await_published(const unsigned* counter, unsigned target, Site site = Site::here()) {
  emulation::await_counter(counter, target, site);
  return *counter;
}

struct alignas(16) Packet {
  std::uint64_t payload;
  unsigned tag;
};

inline void send(Packet* to, unsigned tag, std::uint64_t payload) { *to = {payload, tag}; }

template <int Count>
void receive(const Packet* const (&from)[Count], const unsigned (&tags)[Count], std::uint64_t (&payloads)[Count],
             Site site = Site::here()) {
  for (int i = 0; i < Count; ++i) {
    if (from[i] != nullptr && from[i]->tag < tags[i]) emulation::await_counter(&from[i]->tag, tags[i], site);
  }
  for (int i = 0; i < Count; ++i) {
    if (from[i] != nullptr && from[i]->tag != tags[i]) emulation::fail("a packet was overwritten unread", site);
    payloads[i] = from[i] != nullptr ? from[i]->payload : 0;
  }
}

inline int lowest_set_bit(int bits) { return bits == 0 ? -1 : std::countr_zero(static_cast<unsigned>(bits)); }

template <class R>
R rough_reciprocal(R x) {
  return emulation::keep_20_bits(1 / emulation::flush_subnormal(x));
}

template <class R>
R rough_inverse_root(R x) {
  return emulation::keep_20_bits(1 / std::sqrt(emulation::flush_subnormal(x)));
}

template <class... Parameters>
int resident_blocks(void (* /*kernel*/)(Parameters...), const LaunchShape& /*shape*/, const Queue& queue) {
  return emulation::blocks_per_multiprocessor * queue.limits.cooperating_multiprocessors();
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, const Queue& queue, Arguments... arguments) {
  emulation::log_launch(reinterpret_cast<const void*>(kernel));
  emulation::run_or_record(queue.stream,
                           [=] { emulation::run_grid(shape, queue.limits, [&] { kernel(arguments...); }); });
}

template <class... Parameters, class... Arguments>
void launch_early(void (*kernel)(Parameters...), const LaunchShape& shape, const Queue& queue, Arguments... arguments) {
  emulation::log_launch(reinterpret_cast<const void*>(kernel));
  emulation::run_or_record(queue.stream, [=] {
    threads_that_waited = 0;
    emulation::run_grid(shape, queue.limits, [&] { kernel(arguments...); });
    if (threads_that_waited != long{shape.blocks_x} * shape.blocks_y * shape.threads) {
      throw LaunchError("a kernel that is launched early must wait for the one before it");
    }
  });
}

}  // namespace batcheig::kernels::hw
