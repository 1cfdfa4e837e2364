// The eigenvalues alone, by the QL iteration of Pal, Walker and Kahan (Parlett, The Symmetric Eigenvalue
// Problem, 8.15).
//
// It takes no root in its inner loop, since it works on squares: of the couplings, of the cosine and sine of each
// rotation, and of the pivot. LAPACK's sterf lets these become subnormal, and their lost digits then spoil eigenvalues
// of any size. Here such a square counts as zero.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/tridiagonal/tridiagonal.hpp"

namespace batcheig::cpu {

template <class R>
class RootFreeQr {
 public:
  /// For an unreduced block, whose entries are far enough from overflow to be squared.
  explicit RootFreeQr(TridiagonalMatrix<R> block)
      : n_(block.n), diagonal_(block.diagonal), squares_(block.subdiagonal) {}

  /// Leaves the eigenvalues in the diagonal, in any order, and uses up the subdiagonal. Returns whether it converged.
  [[nodiscard]] bool run() {
    for (int i = 0; i + 1 < n_; ++i) squares_[i] *= squares_[i];
    // Eigenvalues appear at the top. The small ones of a graded matrix are accurate only if they come first.
    if (std::abs(diagonal_[n_ - 1]) < std::abs(diagonal_[0])) {
      std::reverse(diagonal_, diagonal_ + n_);
      std::reverse(squares_, squares_ + n_ - 1);
    }
    constexpr long most_sweeps_for_each_row = 30;
    long sweeps_left = most_sweeps_for_each_row * n_;
    for (int first = 0; first + 1 < n_;) {
      const int last = end_of_block(first);
      squares_[last] = 0;
      if (last == first) {
        ++first;
      } else {
        if (--sweeps_left < 0) return false;
        sweep(first, last, wilkinson_shift(first));
      }
    }
    return true;
  }

 private:
  static constexpr R epsilon = std::numeric_limits<R>::epsilon() / 2;
  static constexpr R least_normal = std::numeric_limits<R>::min();

  /// The first row from `row` on that is the last, or whose coupling to the next is negligible.
  [[nodiscard]] int end_of_block(int row) const {
    for (; row + 1 < n_; ++row) {
      const R beside = std::abs(diagonal_[row] * diagonal_[row + 1]);
      if (squares_[row] <= epsilon * epsilon * beside + least_normal / epsilon) break;
    }
    return row;
  }

  /// The eigenvalue of the 2 x 2 block at `row` that is nearer to its first entry.
  [[nodiscard]] R wilkinson_shift(int row) const {
    const R half_gap = (diagonal_[row + 1] - diagonal_[row]) / 2;
    const R radius = std::sqrt(half_gap * half_gap + squares_[row]);
    return diagonal_[row] - squares_[row] / (half_gap + std::copysign(radius, half_gap));
  }

  /// One QL step on rows `first` to `last`. c, s and p are the squares of the cosine, the sine and the pivot, and gamma
  /// is the cosine times the pivot.
  void sweep(int first, int last, R shift) {
    R c = 1;
    R s = 0;
    R gamma = diagonal_[last] - shift;
    R p = gamma * gamma;
    for (int i = last - 1; i >= first; --i) {
      const R r = p + squares_[i];
      if (i + 1 < last) squares_[i + 1] = s * r;
      const R previous_gamma = gamma;
      if (p > least_normal * std::max(r, R{1})) {
        c = p / r;
        s = squares_[i] / r;
        gamma = c * (diagonal_[i] - shift) - s * previous_gamma;
        p = gamma * (gamma * (r / p));
      } else {
        p = c * squares_[i];
        c = 0;
        s = 1;
        gamma = -previous_gamma;
      }
      diagonal_[i + 1] = previous_gamma + (diagonal_[i] - gamma);
    }
    squares_[first] = s * p;
    diagonal_[first] = shift + gamma;
  }

  int n_;
  R* diagonal_;
  R* squares_;  ///< Of the couplings.
};

}  // namespace batcheig::cpu
