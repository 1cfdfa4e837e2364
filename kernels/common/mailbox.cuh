// Short vectors that one block of a cooperative launch hands to another, in one trip through the L2 cache.
#pragma once

#include <cstdint>

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"

namespace batcheig::kernels {

/// A kernel must clear it before its first use. The tags of each entry must then rise from one, and an entry may be
/// sent again only when all its readers have received it.
template <class T>
struct Mailbox {
  static constexpr int capacity = warp_size + 2;
  static constexpr int packets = ceil_div(sizeof(T), sizeof(std::uint64_t));

  struct Payload {
    std::uint64_t words[packets];
  };

  hw::Packet entries[packets][capacity];

  /// By a whole warp.
  BATCHEIG_DEVICE void clear() {
    for (int i = lane(); i < packets * capacity; i += warp_size) entries[i / capacity][i % capacity] = {};
  }

  BATCHEIG_DEVICE void send(int index, unsigned tag, T value) {
    Payload payload{};
    memcpy(&payload, &value, sizeof(T));
    BATCHEIG_UNROLL
    for (int p = 0; p < packets; ++p) hw::send(&entries[p][index], tag, payload.words[p]);
  }
};

/// An entry to wait for. Without a mailbox it is zero.
template <class T>
struct Expected {
  const Mailbox<T>* mailbox;
  int index;
  unsigned tag;
};

/// Waits for several entries at once, which takes no longer than for one.
template <class T, int Count>
BATCHEIG_DEVICE void receive(const Expected<T> (&expected)[Count], T (&values)[Count]) {
  constexpr int packets = Mailbox<T>::packets;
  const hw::Packet* from[Count * packets];
  unsigned tags[Count * packets];
  BATCHEIG_UNROLL
  for (int i = 0; i < Count * packets; ++i) {
    const Expected<T>& entry = expected[i / packets];
    from[i] = entry.mailbox != nullptr ? &entry.mailbox->entries[i % packets][entry.index] : nullptr;
    tags[i] = entry.tag;
  }
  std::uint64_t words[Count * packets];
  hw::receive(from, tags, words);
  BATCHEIG_UNROLL
  for (int i = 0; i < Count; ++i) memcpy(&values[i], &words[i * packets], sizeof(T));
}

}  // namespace batcheig::kernels
