// The eigenvalues alone, by bisection on Sturm counts. It is slower than QR iteration, but each count is exact for a
// matrix whose entries differ in their own last bits only, so huge entries anywhere cost the small eigenvalues nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "cpu/linalg/elements.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tridiagonal/tridiagonal.hpp"

namespace batcheig::cpu {

template <class R>
class Bisection {
 public:
  /// The entries must be far enough from overflow to be squared.
  explicit Bisection(TridiagonalMatrix<R> matrix)
      : n_(matrix.n), diagonal_(matrix.diagonal), subdiagonal_(matrix.subdiagonal) {}

  /// Writes all the eigenvalues, ascending.
  void run(R* values) const {
    share_out((n_ + together - 1) / together, [&](int group) { find(group * together, values); });
  }

 private:
  /// The eigenvalues that are sought at once, to hide the latency of the divisions.
  static constexpr int together = 8;

  /// Numbers the floating-point numbers between -1 / least_normal and 1 / least_normal in ascending order, so that a
  /// bisection takes one step for each bit, however small the eigenvalue.
  using Ordinal = typename Encoding<R>::Bits;
  static constexpr R least_normal = std::numeric_limits<R>::min();
  static constexpr Ordinal zero = Ordinal{1} << (8 * sizeof(R) - 1);

  static R value_of(Ordinal ordinal) {
    const R size = std::bit_cast<R>(
        std::min(ordinal < zero ? zero - ordinal : ordinal - zero, std::bit_cast<Ordinal>(1 / least_normal)));
    return ordinal < zero ? -size : size;
  }

  /// Each is the least shift that has more eigenvalues up to it than its index.
  void find(int first, R* values) const {
    std::array<Ordinal, together> below{};
    for (Ordinal step = zero; step > 0; step /= 2) {
      std::array<R, together> shifts;
      for (int k = 0; k < together; ++k) shifts[k] = value_of(below[k] + step);
      const std::array<int, together> counts = count_up_to(shifts);
      for (int k = 0; k < together; ++k) below[k] += counts[k] <= first + k ? step : 0;
    }
    for (int k = 0; k < std::min(together, n_ - first); ++k) values[first + k] = value_of(below[k] + 1);
  }

  /// The eigenvalues that are at most each shift: as many as T - shift I has pivots that are not positive.
  [[nodiscard]] std::array<int, together> count_up_to(const std::array<R, together>& shifts) const {
    std::array<int, together> counts{};
    std::array<R, together> eliminated{};
    for (int i = 0; i < n_; ++i) {
      const R square = subdiagonal_[i] * subdiagonal_[i];
      const R least_pivot = std::max(square, R{1}) * least_normal;
      for (int k = 0; k < together; ++k) {
        const R pivot = (diagonal_[i] - shifts[k]) - eliminated[k];
        const bool counted = pivot <= 0;
        counts[k] += counted;
        eliminated[k] = square / std::max(std::abs(pivot), least_pivot) * static_cast<R>(1 - 2 * counted);
      }
    }
    return counts;
  }

  int n_;
  const R* diagonal_;
  const R* subdiagonal_;
};

}  // namespace batcheig::cpu
