// Long vectors that the blocks of a cooperative launch hand to each other, in one trip through the L2 cache.
//
// The last bit of each 8 bytes, or of a float, is a tag that tells it from what it replaces, so neither side needs a
// fence. That costs one more rounding. The tags of a Mailbox lose no bit, but they would double what every block reads.
#pragma once

#include <cstdint>

#include "kernels/common/workspace.cuh"
#include "kernels/hardware/polling.cuh"

namespace batcheig::kernels {

/// A scratch for a few vectors, sent once in each round. The rounds count down, and use two buffers in turn. So a block
/// may send once it has heard, in the round before, from every block that still reads.
template <class T>
class Exchange {
  static constexpr int words = sizeof(T) / sizeof(std::uint32_t);
  using Entry = hw::Words<words>;

 public:
  static constexpr int vectors = 3;

  template <class Memory>
  BATCHEIG_HOST_DEVICE Exchange(Memory& memory, int n)
      : ld_(round_up(n, warp_size)), entries_(memory.template take<Entry>(2 * vectors * ld_)) {}

  /// Sends an entry in its first round, whatever the scratch held. A barrier of all the blocks must follow.
  BATCHEIG_DEVICE void start(int round, int vector, int index, T value) const {
    send(round + 1, vector, index, T{});
    send(round, vector, index, value);
  }

  BATCHEIG_DEVICE void send(int round, int vector, int index, T value) const {
    hw::store_relaxed(address(round, vector, index), with_tag(rounded(value), tag(round)));
  }

  /// Waits for the first vectors at the thread's own indices, which lie `Stride` apart. From `length` on they are zero.
  template <int Stride, int Count, int Vectors>
  BATCHEIG_DEVICE void receive(int round, int length, T (&values)[Count][Vectors]) const {
    const auto for_each = [](auto visit) {
      BATCHEIG_UNROLL
      for (int i = 0; i < Count; ++i) {
        BATCHEIG_UNROLL
        for (int vector = 0; vector < Vectors; ++vector) visit(i, vector);
      }
    };
    Entry entries[Count][Vectors];
    for_each([&](int i, int vector) { entries[i][vector] = with_tag({}, tag(round)); });
    // Of a few entries only the missing ones are loaded again. With more, finding those would take longer.
    bool keeps_arrived = false;
    hw::poll_until_even([&] {
      // All the loads are under way before the first is looked at.
      for_each([&](int i, int vector) {
        if (keeps_arrived && (wrong_tags(entries[i][vector], round) & 1U) == 0) return;
        if (i * Stride + hw::thread() >= length) return;
        hw::load_relaxed(entries[i][vector], address(round, vector, hw::thread()) + i * Stride);
      });
      keeps_arrived = Count == 1;
      unsigned any_wrong = 0;
      for_each([&](int i, int vector) { any_wrong |= wrong_tags(entries[i][vector], round); });
      return any_wrong;
    });
    for_each([&](int i, int vector) { values[i][vector] = bit_cast<T>(with_tag(entries[i][vector], 0)); });
  }

 private:
  BATCHEIG_DEVICE static unsigned tag(int round) { return static_cast<unsigned>(round) / 2 % 2; }

  /// Odd until the entry has arrived.
  BATCHEIG_DEVICE static unsigned wrong_tags(const Entry& entry, int round) {
    unsigned bits = 0;
    for (int word = 0; word < words; word += 2) bits |= entry.words[word] ^ tag(round);
    return bits;
  }

  /// To odd, in the last bit but one. That has no bias and no carry, so zero, Inf and NaN stay what they are.
  BATCHEIG_DEVICE static Entry rounded(T value) {
    auto entry = bit_cast<Entry>(value);
    for (int word = 0; word < words; word += 2) entry.words[word] |= (entry.words[word] & 1U) << 1;
    return entry;
  }

  BATCHEIG_DEVICE static Entry with_tag(Entry entry, unsigned bit) {
    for (int word = 0; word < words; word += 2) entry.words[word] = (entry.words[word] & ~1U) | bit;
    return entry;
  }

  [[nodiscard]] BATCHEIG_DEVICE Entry* address(int round, int vector, int index) const {
    return entries_ + (((round & 1) * vectors + vector) * ld_ + index);
  }

  int ld_;
  Entry* entries_;
};

}  // namespace batcheig::kernels
