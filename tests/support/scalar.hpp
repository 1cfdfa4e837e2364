// A scalar type as a run-time value, so that a test of all four is compiled once.
#pragma once

#include <cstddef>
#include <limits>

#include "core/scalar.hpp"

namespace batcheig::test {

struct Scalar {
  const char* name;
  core::ScalarType type;
  bool is_complex;
  std::size_t real_bytes;
  double epsilon;
  int max_exponent;

  template <class T>
  static constexpr Scalar of(const char* type_name) {
    using Limits = std::numeric_limits<Real<T>>;
    return {type_name,       core::scalar_type_of<T>, core::is_complex<T>,
            sizeof(Real<T>), Limits::epsilon(),       Limits::max_exponent};
  }

  [[nodiscard]] bool is_single() const { return real_bytes == sizeof(float); }

  /// The type of the eigenvalues.
  [[nodiscard]] Scalar real() const { return is_single() ? of<float>("float32") : of<double>("float64"); }
};

}  // namespace batcheig::test
