// Scaling by powers of two. Exponents are held as reals, since not every instruction set compares 64-bit integers.
#pragma once

#include "cpu/tiny/triangle.hpp"

namespace batcheig::cpu::tiny {

/// The standard problem's largest entry gets this exponent. Sums of squares then just do not overflow, which leaves
/// the most room for the squares of small entries.
template <class V>
inline constexpr Lane<V> top_exponent = std::numeric_limits<Lane<V>>::max_exponent / 2 - 12;

/// At that scale, an entry with a smaller square counts as zero: it is below 1e-227 of the largest, or 1e-25 in single
/// precision. The product of two greater entries, divided by the largest, does not underflow.
template <class V>
inline constexpr Lane<V> negligible_square = sizeof(Lane<V>) == sizeof(float) ? 0x1p-62 : 0x1p-510;

/// Added to a small whole number, it leaves that number in the lowest bits.
template <class V>
inline constexpr Lane<V> integer_offset = 1 / std::numeric_limits<Lane<V>>::epsilon();

/// std::ilogb, for a finite x >= 0. That of zero is lower than any scaling can make up for.
template <class V>
V exponent_of(V x) {
  using Layout = Encoding<Lane<V>>;
  const Mask<V> subnormal = x < std::numeric_limits<Lane<V>>::min();
  const V normal = x * select(subnormal, broadcast<V>(integer_offset<V>), broadcast<V>(1));
  using Bits = typename VectorOf<typename Layout::Bits, sizeof(V)>::Type;
  const Bits biased = reinterpret_cast<Bits>(normal) >> Layout::fraction_bits;
  const V offset = broadcast<V>(integer_offset<V>);
  const V exponent = reinterpret_cast<V>(biased | reinterpret_cast<Bits>(offset)) - (offset + Layout::bias);
  const V correction = select(subnormal, broadcast<V>(Layout::fraction_bits), V{});
  return select(x > 0, exponent - correction, broadcast<V>(-8 * Layout::bias));
}

/// For an exponent that a normal number can have.
template <class V>
V power_of_two(V exponent) {
  using Layout = Encoding<Lane<V>>;
  using Bits = typename VectorOf<typename Layout::Bits, sizeof(V)>::Type;
  const V biased = exponent + (integer_offset<V> + Layout::bias);
  return reinterpret_cast<V>(reinterpret_cast<Bits>(biased) << Layout::fraction_bits);
}

/// Multiplies by a power of two that need not be representable, with one rounding.
template <class V>
class Scale {
 public:
  explicit Scale(V exponent) {
    const V limit = broadcast<V>(Encoding<Lane<V>>::bias - 1);
    for (V& factor : factors_) {
      const V part = max(min(exponent, limit), -limit);
      factor = power_of_two(part);
      exponent -= part;
    }
  }

  template <class E>
  E operator()(E x) const {
    return x * factors_[2] * factors_[1] * factors_[0];
  }

 private:
  V factors_[3];
};

template <class E, class V = RealOf<E>>
Mask<V> all_finite(std::span<E> entries) {
  Mask<V> finite = ~Mask<V>{};
  for (const E& entry : entries) finite &= is_finite(entry);
  return finite;
}

/// The lanes with a row so much smaller than another that entries which matter to it would count as zero.
template <class E, class Order, class V = RealOf<E>>
Mask<V> rows_exceed_range(LowerTriangle<E, Order> c) {
  constexpr Lane<V> widest_ratio = sizeof(Lane<V>) == sizeof(float) ? 0x1p60 : 0x1p703;
  V sizes[tiny_limit];
  for (int j = c.n - 1; j >= 0; --j) {
    V size = largest_part(c.column(j)[j]);
    for (int i = j + 1; i < c.n; ++i) {
      const V entry = largest_part(c.column(j)[i]);
      sizes[i] = max(sizes[i], entry);
      size = max(size, entry);
    }
    sizes[j] = size;
  }
  V largest{};
  for (int i = 0; i < c.n; ++i) largest = max(largest, sizes[i]);
  V least = largest;
  for (int i = 0; i < c.n; ++i) least = min(least, sizes[i] > 0 ? sizes[i] : largest);
  return least * widest_ratio < largest;
}

/// Takes C to 2^-shift C, whose largest entry has the top exponent, and returns the shift. Lanes that are not `alive`
/// become zero, so that they hold up no iteration.
template <class E, class V = RealOf<E>>
V normalise(std::span<E> c, Mask<V> alive) {
  V largest{};
  for (const E& entry : c) largest = max(largest, largest_part(entry));
  const V shift = exponent_of(largest) - top_exponent<V>;
  const Scale<V> scale(-shift);
  for (E& entry : c) entry = select(alive, scale(entry), E{});
  return shift;
}

/// Takes A to 2^-shift S A S, whose largest entry is near one, and returns the shift. Entry i of the diagonal matrix S
/// is 2^rows[i]. S A S itself might overflow.
template <class E, class V, class Order>
V scale_and_normalise(const V* rows, LowerTriangle<E, Order> a) {
  V shift = broadcast<V>(std::numeric_limits<Lane<V>>::lowest());
  for (int j = 0; j < a.n; ++j) {
    for (int i = j; i < a.n; ++i) shift = max(shift, exponent_of(largest_part(a.column(j)[i])) + rows[i] + rows[j]);
  }
  for (int j = 0; j < a.n; ++j) {
    for (int i = j; i < a.n; ++i) a.column(j)[i] = Scale<V>(rows[j] - shift + rows[i])(a.column(j)[i]);
  }
  return shift;
}

}  // namespace batcheig::cpu::tiny
