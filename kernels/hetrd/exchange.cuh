// Long vectors that the blocks of a cooperative launch hand to each other, in one trip through the L2 cache.
//
// The last bit of each atomic word is a tag that tells it from the one it replaces, so neither side needs a fence. That
// costs one more rounding. The tags of a Mailbox lose no bit, but they would double the bytes, which set the time here.
#pragma once

#include <cstdint>

#include "kernels/common/workspace.cuh"
#include "kernels/hardware/polling.cuh"

namespace batcheig::kernels {

template <class T>
class TaggedEntry {
 public:
  TaggedEntry() = default;

  /// Only the last bit of a tag counts.
  BATCHEIG_DEVICE TaggedEntry(T value, unsigned tag) : bits_(bit_cast<Bits>(value)) {
    for (int i = 0; i < words; i += 2) set_last_bit(bits_.words[i], tag);
  }

  [[nodiscard]] BATCHEIG_DEVICE bool has(unsigned tag) const {
    unsigned wrong_bits = 0;
    for (int i = 0; i < words; i += 2) wrong_bits |= bits_.words[i] ^ tag;
    return (wrong_bits & 1) == 0;
  }

  /// The lost bit becomes a copy of its neighbour. That has no bias, and keeps zeros, Inf and short numbers exact.
  [[nodiscard]] BATCHEIG_DEVICE T value() const {
    Bits bits = bits_;
    for (int i = 0; i < words; i += 2) set_last_bit(bits.words[i], bits.words[i] >> 1);
    return bit_cast<T>(bits);
  }

  BATCHEIG_DEVICE void store(TaggedEntry* to) const { hw::store_relaxed(&to->bits_, bits_); }
  BATCHEIG_DEVICE void load(const TaggedEntry* from) { hw::load_relaxed(bits_, &from->bits_); }

 private:
  static constexpr int words = sizeof(T) / sizeof(std::uint32_t);
  using Bits = hw::Words<words>;

  BATCHEIG_DEVICE static void set_last_bit(std::uint32_t& word, unsigned bit) { word = (word & ~1U) | (bit & 1U); }

  Bits bits_;
};

/// A scratch for a few vectors, sent once in each round. The rounds count down, and use two buffers in turn. So a block
/// may send once it has heard, in the round before, from every block that still reads.
template <class T>
class Exchange {
 public:
  static constexpr int vectors = 3;

  template <class Memory>
  BATCHEIG_HOST_DEVICE Exchange(Memory& memory, int n)
      : ld_(round_up(n, warp_size)), entries_(memory.template take<TaggedEntry<T>>(2 * vectors * ld_)) {}

  /// Sends an entry in its first round, whatever the scratch held. A barrier of all the blocks must follow.
  BATCHEIG_DEVICE void start(int round, int vector, int index, T value) const {
    send(round + 1, vector, index, T{});
    send(round, vector, index, value);
  }

  BATCHEIG_DEVICE void send(int round, int vector, int index, T value) const {
    TaggedEntry<T>(value, tag(round)).store(address(round, vector, index));
  }

  /// Waits for the first vectors at the thread's own indices, which lie `Stride` apart. From `length` on they are zero.
  template <int Stride, int Count, int Vectors>
  BATCHEIG_DEVICE void receive(int round, int length, T (&values)[Count][Vectors]) const {
    const auto for_each = [](auto visit) {
      BATCHEIG_UNROLL
      for (int i = 0; i < Count; ++i) {
        BATCHEIG_UNROLL
        for (int vector = 0; vector < Vectors; ++vector) visit(i, vector, i * Stride + hw::thread());
      }
    };
    const unsigned awaited = tag(round);
    TaggedEntry<T> entries[Count][Vectors];
    for_each([&](int i, int vector, int index) { entries[i][vector] = {T{}, index < length ? ~awaited : awaited}; });
    hw::poll_until([&] {
      // All the loads are under way before the first is looked at.
      for_each([&](int i, int vector, int index) {
        if (!entries[i][vector].has(awaited)) entries[i][vector].load(address(round, vector, index));
      });
      bool complete = true;
      for_each([&](int i, int vector, int) { complete &= entries[i][vector].has(awaited); });
      return complete;
    });
    for_each([&](int i, int vector, int) { values[i][vector] = entries[i][vector].value(); });
  }

 private:
  BATCHEIG_DEVICE static unsigned tag(int round) { return static_cast<unsigned>(round) >> 1; }

  [[nodiscard]] BATCHEIG_DEVICE TaggedEntry<T>* address(int round, int vector, int index) const {
    return entries_ + (((round & 1) * vectors + vector) * ld_ + index);
  }

  int ld_;
  TaggedEntry<T>* entries_;
};

}  // namespace batcheig::kernels
