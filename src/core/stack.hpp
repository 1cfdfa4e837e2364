// Checked problems, in the one form that the dispatcher and every backend take.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "batcheig/types.hpp"

namespace batcheig::core {

enum class ScalarType : std::uint8_t { float32, float64, complex64, complex128 };

/// The CUDA ordinal of the device whose memory holds an array, or `on_host`.
using Location = std::int16_t;
inline constexpr Location on_host = -1;

// Each array below is that of a stack's first problem. The next one lies `stride` bytes further on.

/// The lower triangle of a Hermitian matrix, whatever triangle and layout the caller stored:
/// entry (i, j), i >= j, is data[transposed ? j + i * ld : i + j * ld], conjugated if `conjugated`.
struct HermitianInput {
  const void* data = nullptr;
  Index ld = 0;
  bool transposed = false;
  bool conjugated = false;
  Location location = on_host;
  bool pinned = false;  ///< On the host, where a GPU's copy engine can reach it.
  Index stride = 0;
};

/// Entry (i, j) is data[transposed ? j + i * ld : i + j * ld].
struct MatrixOutput {
  void* data = nullptr;
  Index ld = 0;
  bool transposed = false;
  Location location = on_host;
  bool pinned = false;
  Index stride = 0;
};

struct ValuesOutput {
  void* data = nullptr;
  Location location = on_host;
  bool pinned = false;
  Index stride = 0;
};

/// Moves one of those on by this many problems. An array that is left out stays null.
template <class Array>
void advance(Array& array, std::size_t problems) {
  using Byte = std::conditional_t<std::is_same_v<Array, HermitianInput>, const std::byte, std::byte>;
  if (array.data != nullptr) array.data = static_cast<Byte*>(array.data) + static_cast<Index>(problems) * array.stride;
}

class Factor;

/// The eigenvalues w with lower < w <= upper, as in LAPACK. Either end may be infinite, and neither is NaN.
struct Interval {
  double lower = 0;
  double upper = 0;

  bool operator==(const Interval&) const = default;
};

/// `count` problems of one order, evenly spaced in memory and consecutive in the caller's batch. A lone problem is a
/// stack of one. Each asks for pairs [first, first + pairs), or for those in an interval, with n >= pairs >= 1.
///
/// The outputs have room for `pairs` pairs, and a worker writes all of that room: first the pairs that it found, then
/// NaN. It finds fewer in an interval, or where the range reaches past the rank that a cutoff leaves. Neither is a
/// failure, even if it finds none. More than `pairs` in an interval is output_too_small, in stedc.
struct Stack {
  HermitianInput a;      ///< Its data is null for Goal::factors, as is that of the outputs.
  HermitianInput b;      ///< B = I if its data and `factor` are both null.
  MatrixOutput vectors;  ///< Its data is null unless the goal is Goal::eigenpairs.
  ValuesOutput values;
  /// Stands in for every B, on the device that made it. Then `b` is null, unless verification needs it.
  const Factor* factor = nullptr;
  /// If it is not empty, `first` is zero and the interval selects. Every value returned lies in it. An eigenvalue that
  /// is computed exactly, as those of a diagonal matrix are, falls on the correct side of an end that it equals.
  Interval interval;
  std::int32_t n = 0;
  std::int32_t first = 0;
  std::int32_t pairs = 0;
  std::uint32_t index = 0;  ///< The first problem's place in the caller's batch.
  std::uint32_t count = 1;
  std::uint32_t caller = 0;  ///< In a group that merges several calls, which of them it belongs to.

  [[nodiscard]] bool selects_by_value() const { return interval.lower < interval.upper; }
  [[nodiscard]] bool has_b() const { return b.data != nullptr || factor != nullptr; }
  [[nodiscard]] bool must_factor() const { return b.data != nullptr && factor == nullptr; }

  /// Whether one factorisation serves all its problems.
  [[nodiscard]] bool has_one_b() const { return must_factor() && (count == 1 || b.stride == 0); }

  /// The problems [begin, begin + size).
  [[nodiscard]] Stack part(std::size_t begin, std::size_t size) const {
    Stack some = *this;
    advance(some.a, begin);
    advance(some.b, begin);
    advance(some.vectors, begin);
    advance(some.values, begin);
    some.index += static_cast<std::uint32_t>(begin);
    some.count = static_cast<std::uint32_t>(size);
    return some;
  }

  [[nodiscard]] Stack member(std::size_t k) const { return part(k, 1); }
};

/// The GPU that holds any of a stack's arrays, or on_host.
inline Location home_of_arrays(const Stack& stack) {
  return std::max({stack.a.location, stack.b.location, stack.values.location, stack.vectors.location});
}

/// Whether one factorisation serves both stacks. Such stacks are sorted side by side, so a worker need only compare
/// each with the one before it. A bad A fails its own problem alone, and a bad B all that share it.
inline bool share_b(const Stack& x, const Stack& y) {
  return x.b.data == y.b.data && x.has_one_b() && y.has_one_b() && x.n == y.n && x.b.ld == y.b.ld &&
         x.b.transposed == y.b.transposed && x.b.conjugated == y.b.conjugated;
}

}  // namespace batcheig::core
