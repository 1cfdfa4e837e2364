// Consecutive elements of a column, held as the processor's vectors.
#pragma once

#include <complex>

#include "core/scalar.hpp"

namespace batcheig::cpu {

/// Real and imaginary parts lie in separate vectors of `Bytes` bytes, so that a product needs no shuffle.
/// The operations are always inlined, to be compiled for the instruction set of their caller.
template <class T, int Bytes>
class Pack {
 public:
  static constexpr int lanes = Bytes / sizeof(Real<T>);

  [[nodiscard, gnu::always_inline]] T get(unsigned lane) const {
    if constexpr (is_complex) return {parts_[0][lane], parts_[1][lane]};
    return parts_[0][lane];
  }

  [[gnu::always_inline]] void set(unsigned lane, T value) {
    parts_[0][lane] = std::real(value);
    if constexpr (is_complex) parts_[1][lane] = value.imag();
  }

  /// From memory of any alignment, in which the imaginary parts lie that far after the real ones.
  [[gnu::always_inline]] void load(const Real<T>* reals, Index to_imaginary) {
    for (int part = 0; part < part_count; ++part)
      parts_[part] = *reinterpret_cast<const Unaligned*>(reals + part * to_imaginary);
  }

  [[gnu::always_inline]] void store(Real<T>* reals, Index to_imaginary) const {
    for (int part = 0; part < part_count; ++part)
      *reinterpret_cast<Unaligned*>(reals + part * to_imaginary) = parts_[part];
  }

  /// Adds x s.
  [[gnu::always_inline]] void add(const Pack& x, const T& s) {
    parts_[0] += x.parts_[0] * std::real(s);
    if constexpr (is_complex) {
      parts_[0] -= x.parts_[1] * s.imag();
      parts_[1] += x.parts_[1] * s.real();
      parts_[1] += x.parts_[0] * s.imag();
    }
  }

  [[gnu::always_inline]] void prefetch() const {
    for (const Vector& part : parts_) __builtin_prefetch(&part);
  }

  [[gnu::always_inline]] void operator+=(const Pack& x) {
    for (int part = 0; part < part_count; ++part) parts_[part] += x.parts_[part];
  }

  [[gnu::always_inline]] void operator-=(const Pack& x) {
    for (int part = 0; part < part_count; ++part) parts_[part] -= x.parts_[part];
  }

  /// Adds conj(x) y, lane by lane.
  [[gnu::always_inline]] void add_inner(const Pack& x, const Pack& y) {
    parts_[0] += x.parts_[0] * y.parts_[0];
    if constexpr (is_complex) {
      parts_[0] += x.parts_[1] * y.parts_[1];
      parts_[1] += x.parts_[0] * y.parts_[1];
      parts_[1] -= x.parts_[1] * y.parts_[0];
    }
  }

  [[nodiscard, gnu::always_inline]] T sum() const {
    if constexpr (lanes == 2) {
      return get(0) + get(1);
    } else {
      Pack<T, Bytes / 2> folded;
      for (int part = 0; part < part_count; ++part) {
        const auto halves = __builtin_bit_cast(Halves, parts_[part]);
        folded.parts_[part] = halves.low + halves.high;
      }
      return folded.sum();
    }
  }

 private:
  template <class, int>
  friend class Pack;

  static constexpr bool is_complex = core::is_complex<T>;
  static constexpr int part_count = is_complex ? 2 : 1;

  using Vector [[gnu::vector_size(Bytes)]] = Real<T>;
  using Unaligned [[gnu::vector_size(Bytes), gnu::aligned(alignof(T))]] = Real<T>;
  using HalfVector [[gnu::vector_size(Bytes / 2)]] = Real<T>;
  struct Halves {
    HalfVector low;
    HalfVector high;
  };

  Vector parts_[part_count]{};
};

}  // namespace batcheig::cpu
