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
      : n_(block.n), diagonal_(block.diagonal), squares_(block.subdiagonal), is_graded_(block.is_graded()) {}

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
    for (int first = 0, sweeps_here = 0; first + 1 < n_;) {
      const int last = end_of_block(first);
      squares_[last] = 0;
      if (last == first) {
        ++first;
        sweeps_here = 0;
      } else if (--sweeps_left < 0) {
        return false;
      } else if (!is_graded_ && last - first >= least_rows_for_pairs && ++sweeps_here <= most_pairs_for_each_row) {
        sweep_twice(first, last);
      } else {
        sweep(first, last);
      }
    }
    return true;
  }

 private:
  static constexpr R epsilon = std::numeric_limits<R>::epsilon() / 2;
  static constexpr R least_normal = std::numeric_limits<R>::min();

  // Only single sweeps are sure to converge, and to keep the small eigenvalues of a graded matrix.
  static constexpr int least_rows_for_pairs = 8;
  static constexpr int most_pairs_for_each_row = 5;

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

  /// One QL step on rows `first` to `last`, from the bottom up. c, s and p are the squares of the cosine, the sine and
  /// the pivot, and gamma is the cosine times the pivot.
  class Sweep {
   public:
    Sweep(const RootFreeQr& qr, int last, R shift)
        : diagonal_(qr.diagonal_),
          squares_(qr.squares_),
          shift_(shift),
          gamma_(diagonal_[last] - shift),
          p_(gamma_ * gamma_) {}

    /// Rotates rows i and i + 1, which finishes the second.
    void rotate(int i) {
      const R square = squares_[i];
      const R entry = diagonal_[i];
      const R r = p_ + square;
      squares_[i + 1] = s_ * r;
      const R previous_gamma = gamma_;
      if (p_ > least_normal * std::max(r, R{1})) {
        c_ = p_ / r;
        s_ = square / r;
        gamma_ = c_ * (entry - shift_) - s_ * previous_gamma;
        p_ = gamma_ * (gamma_ * (r / p_));
      } else {
        p_ = c_ * square;
        c_ = 0;
        s_ = 1;
        gamma_ = -previous_gamma;
      }
      diagonal_[i + 1] = previous_gamma + (entry - gamma_);
    }

    void finish(int first) const {
      squares_[first] = s_ * p_;
      diagonal_[first] = shift_ + gamma_;
    }

   private:
    R* diagonal_;
    R* squares_;
    R shift_;
    R gamma_;
    R p_;
    R c_ = 1;
    R s_ = 0;
  };

  void sweep(int first, int last) {
    Sweep only(*this, last, wilkinson_shift(first));
    for (int i = last - 1; i >= first; --i) only.rotate(i);
    only.finish(first);
  }

  /// With both eigenvalues of the first 2 x 2 block. Each rotation waits for a quotient of the one before, so a second
  /// sweep that follows a row behind takes little more time.
  void sweep_twice(int first, int last) {
    const R nearer = wilkinson_shift(first);
    const R farther = diagonal_[first + 1] + (diagonal_[first] - nearer);
    Sweep ahead(*this, last, nearer);
    ahead.rotate(last - 1);
    Sweep behind(*this, last, farther);
    for (int i = last - 1; i > first; --i) {
      ahead.rotate(i - 1);
      behind.rotate(i);
    }
    ahead.finish(first);
    behind.rotate(first);
    behind.finish(first);
  }

  int n_;
  R* diagonal_;
  R* squares_;  ///< Of the couplings.
  bool is_graded_;
};

}  // namespace batcheig::cpu
