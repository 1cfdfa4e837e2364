// The selection of a problem whose number of pairs is not known in advance.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/complex.hpp"

namespace batcheig::kernels {

template <class R>
struct Interval {
  bool by_value = false;  ///< Whether it selects the eigenvalues w with lower < w <= upper.
  R lower = 0;
  R upper = 0;
  std::int32_t room = 0;   ///< The pairs that the outputs hold.
  std::int32_t found = 0;  ///< The pairs selected, which may be more.
  std::int32_t rank = 0;   ///< The dimension that a cutoff has left.
};

/// As an end of an interval, this selects the same numbers of type R as `end` does.
template <class R>
R rounded_down(double end) {
  const auto nearest = static_cast<R>(end);
  return nearest > end ? std::nextafter(nearest, -std::numeric_limits<R>::infinity()) : nearest;
}

/// An end of an interval, divided by two to a power. Underflow must not lift it from below a zero eigenvalue onto it.
template <class R>
BATCHEIG_HOST_DEVICE R scaled_end(R end, int exponent) {
  const R scaled = std::ldexp(end, -exponent);
  return scaled == 0 && end < 0 ? -R(sizeof(R) == sizeof(float) ? FLT_MIN : DBL_MIN) : scaled;
}

}  // namespace batcheig::kernels
