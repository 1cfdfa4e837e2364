// A symmetric tridiagonal matrix, and what is done to it before any method of solving it starts.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/linalg/elements.hpp"

namespace batcheig::cpu {

/// Refers to its entries. The subdiagonal has n of them, of which the last is zero.
template <class R>
struct TridiagonalMatrix {
  int n;
  R* diagonal;
  R* subdiagonal;

  void copy_to(TridiagonalMatrix to) const {
    std::copy_n(diagonal, n, to.diagonal);
    std::copy_n(subdiagonal, n, to.subdiagonal);
  }

  /// Scales the matrix, calls `solve` to leave its eigenvalues in the diagonal, and scales those back. QR iteration and
  /// bisection lose entries whose squares underflow, so the largest entry is put high, with room for its square.
  template <class Solve>
  void solve_scaled(Solve solve) const {
    R largest = Limits::min();
    for (int i = 0; i < n; ++i) largest = std::max({largest, std::abs(diagonal[i]), std::abs(subdiagonal[i])});
    const int shift = Limits::max_exponent * 3 / 8 - binary_exponent(largest);
    scale(diagonal, shift);
    scale(subdiagonal, shift);
    solve();
    scale(diagonal, -shift);
  }

  /// A coupling that is negligible beside a huge entry may still be far larger than its other neighbour.
  void drop_negligible_couplings() const {
    const auto root_of = [&](int i) { return std::sqrt(std::abs(diagonal[i])); };
    for (int i = 0; i + 1 < n; ++i) {
      if (std::abs(subdiagonal[i]) <= Limits::epsilon() / 2 * root_of(i) * root_of(i + 1)) subdiagonal[i] = 0;
    }
  }

  /// Calls visit(block) for each unreduced block: those between the couplings that are zero.
  template <class Visit>
  void for_each_block(Visit visit) const {
    for (int begin = 0, end = 1; end <= n; ++end) {
      if (subdiagonal[end - 1] != 0) continue;
      visit(TridiagonalMatrix{end - begin, diagonal + begin, subdiagonal + begin});
      begin = end;
    }
  }

  /// For an unreduced block. A sweep that runs from small rows into a much larger one leaves them with the rounding
  /// errors of that one, so there must be an end from which the rows do not grow much: a matrix with a penalty at both
  /// ends has none. The smallest rows must also be far enough from underflow to converge.
  [[nodiscard]] bool suits_qr_iteration() const {
    bool grows = false;
    bool shrinks = false;
    R least = Limits::max();
    R greatest = 0;
    for (int i = 0; i < n; ++i) {
      const R size = size_of_row(i);
      grows |= size / harmless_growth > least;
      shrinks |= greatest / harmless_growth > size;
      least = std::min(least, size);
      greatest = std::max(greatest, size);
    }
    return !(grows && shrinks) && least >= greatest * std::sqrt(Limits::min());
  }

  /// Whether some rows are much larger than others.
  [[nodiscard]] bool is_graded() const {
    R least = Limits::max();
    R greatest = 0;
    for (int i = 0; i < n; ++i) {
      least = std::min(least, size_of_row(i));
      greatest = std::max(greatest, size_of_row(i));
    }
    return greatest / harmless_growth > least;
  }

 private:
  using Limits = std::numeric_limits<R>;
  static constexpr R harmless_growth = 256;

  [[nodiscard]] R size_of_row(int i) const {
    return std::max(
        {std::abs(diagonal[i]), i + 1 < n ? std::abs(subdiagonal[i]) : 0, i > 0 ? std::abs(subdiagonal[i - 1]) : 0});
  }

  void scale(R* entries, int exponent) const {
    for (int i = 0; i < n; ++i) entries[i] = times_power_of_two(entries[i], exponent);
  }
};

}  // namespace batcheig::cpu
