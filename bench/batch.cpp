#include "batch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "threads.hpp"

namespace bench {
namespace {

/// SplitMix64. Hashing an entry's position, rather than drawing from a sequence, lets any thread fill any column.
std::uint64_t hash(std::uint64_t x) {
  x *= 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

double uniform(std::uint64_t position) {
  return 0x1p-63 * static_cast<double>(static_cast<std::int64_t>(hash(position)));
}

/// shift I + scale R, where R has uniform entries and a damped diagonal.
struct RandomHermitian {
  std::uint64_t seed;
  double scale;
  double shift;

  template <class T>
  void fill_column(T* matrix, std::size_t n, std::size_t j) const {
    constexpr double diagonal_damping = 0.3;
    for (std::size_t i = 0; i < n; ++i) {
      const std::uint64_t position = seed + 2 * (std::max(i, j) + std::min(i, j) * n);
      const double real = scale * uniform(position);
      T& entry = matrix[i + j * n];
      entry = static_cast<Real<T>>(i == j ? shift + diagonal_damping * real : real);
      if constexpr (is_complex<T>) {
        if (i != j) entry.imag(static_cast<Real<T>>((i > j ? scale : -scale) * uniform(position + 1)));
      }
    }
  }
};

std::vector<Slot> lay_out(const std::vector<Size>& sizes) {
  std::vector<Slot> slots;
  Slot slot;
  for (const Size& size : sizes) {
    slot.n = size.n;
    slot.m = size.m;
    slots.push_back(slot);
    ++slot.index;
    slot.matrix += slot.matrix_size();
    slot.values += slot.m;
    slot.vectors += slot.vectors_size();
  }
  return slots;
}

}  // namespace

template <class T>
Batch<T> make_batch(const std::vector<Size>& sizes, Flags flags) {
  const std::vector<Slot> slots = lay_out(sizes);
  const std::size_t entries = slots.back().matrix + slots.back().matrix_size();
  Batch<T> batch{.slots = slots, .a = {entries, Memory::host}, .b = {entries, Memory::host}, .flags = flags};

  // Strips of columns keep every core busy on a few large problems too.
  const int count = static_cast<int>(slots.size());
  const int strips = std::max(1, core_count() / count);
  parallel_for(count * strips, core_count(), [&](int task, int /*thread*/) {
    const Slot& slot = slots[task / strips];
    const std::size_t n = slot.n;
    const std::size_t strip = task % strips;
    const std::uint64_t seed = hash(slot.index + 1);
    const double semicircle_radius = 2 * std::sqrt(slot.n * (is_complex<T> ? 2.0 : 1.0) / 3);
    const RandomHermitian a{.seed = seed, .scale = 1, .shift = 0};
    const RandomHermitian b{.seed = hash(seed), .scale = flags.has_b ? b_spread / semicircle_radius : 0, .shift = 1};
    for (std::size_t j = strip * n / strips; j < (strip + 1) * n / strips; ++j) {
      a.fill_column(batch.a.data() + slot.matrix, n, j);
      b.fill_column(batch.b.data() + slot.matrix, n, j);
    }
  });
  return batch;
}

std::vector<Slot> largest_first(std::vector<Slot> slots) {
  std::stable_sort(slots.begin(), slots.end(), [](const Slot& x, const Slot& y) { return x.n > y.n; });
  return slots;
}

#define INSTANTIATE(T) template Batch<T> make_batch(const std::vector<Size>&, Flags);
BENCH_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace bench
