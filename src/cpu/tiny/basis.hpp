// All that depends on B: the scaling D of cpu/stages.hpp, the factor L of D B D = L L^H, and the change of basis.
// The algorithms are LAPACK's unblocked ones, potf2 and hegs2.
#pragma once

#include "cpu/tiny/scaling.hpp"

namespace batcheig::cpu::tiny {

template <class E, class Order>
class Basis {
  using V = RealOf<E>;
  using Triangle = LowerTriangle<E, Order>;

 public:
  Basis() = default;
  Basis(BumpAllocator& allocator, Order n, ProblemType type)
      : l_(Triangle::take(allocator, n)),
        exponents_(allocator.take<V>(n)),
        pivots_(allocator.take<V>(n)),
        reciprocals_(allocator.take<V>(n)),
        n_(n),
        type_(type) {}

  /// To be filled with B, before all else.
  [[nodiscard]] Triangle b() const { return l_; }

  /// Returns the order of the first leading minor that is not positive, or zero.
  V potrf() {
    equilibrate();
    V minor{};
    for (int j = 0; j < n_; ++j) {
      E* const column = l_.column(j);
      for (int k = 0; k < j; ++k) {
        const E* const left = l_.column(k);
        const E multiplier = -conj(left[j]);
        for (int i = j; i < n_; ++i) column[i] = multiply_add(left[i], multiplier, column[i]);
      }
      pivots_[j] = real(column[j]);
      minor = select((pivots_[j] > 0) | (minor > 0), minor, broadcast<V>(j + 1));
      const V root = sqrt(pivots_[j]);
      const V reciprocal = reciprocals_[j] = 1 / root;
      column[j] = from_real<E>(root);
      for (int i = j + 1; i < n_; ++i) column[i] = column[i] * reciprocal;
    }
    return minor;
  }

  /// Replaces A by 2^-shift times the matrix of the standard problem, and returns the shift.
  V hegst(Triangle a) const {
    V rows[tiny_limit];
    for (int i = 0; i < n_; ++i) rows[i] = type_ == ProblemType::ax_bx ? exponents_[i] : -exponents_[i];
    const V shift = scale_and_normalise(rows, a);
    if (type_ == ProblemType::ax_bx) {
      divide_on_both_sides(a);
    } else {
      multiply_on_both_sides(a);
    }
    return shift;
  }

  /// Replaces eigenvectors of the standard problem by those of the generalized one.
  void expand(Panel<E>& y) const {
    if (type_ == ProblemType::bax_x) {
      trmm(y);
    } else {
      trsm(y);
    }
    for (int i = 0; i < n_; ++i) {
      const V scale = power_of_two(type_ == ProblemType::bax_x ? -exponents_[i] : exponents_[i]);
      for (E& entry : y.rows[i]) entry = entry * scale;
    }
  }

 private:
  static constexpr int width = Panel<E>::width;

  /// B = D B D, with a diagonal in [1, 4).
  void equilibrate() {
    V scales[tiny_limit];
    for (int i = 0; i < n_; ++i) {
      const V diagonal = real(l_.column(i)[i]);
      exponents_[i] = select(diagonal > 0, -half_rounded_down(exponent_of(diagonal)), V{});
      scales[i] = power_of_two(exponents_[i]);
    }
    for (int j = 0; j < n_; ++j) {
      for (int i = j; i < n_; ++i) l_.column(j)[i] = l_.column(j)[i] * scales[i] * scales[j];
    }
  }

  static V half_rounded_down(V whole) {
    constexpr Lane<V> offset = 1.5 * integer_offset<V>;
    return (whole - Lane<V>{0.5}) / 2 + offset - offset;
  }

  /// A = L^-1 A L^-H.
  void divide_on_both_sides(Triangle a) const {
    for (int k = 0; k < n_; ++k) {
      E* const column = a.column(k);
      const E* const l = l_.column(k);
      const V diagonal = real(column[k]) / pivots_[k];
      const V half = diagonal / -2;
      column[k] = from_real<E>(diagonal);
      for (int i = k + 1; i < n_; ++i) column[i] = column[i] * reciprocals_[k] + l[i] * half;
      her2(k + 1, column, l, a);
      for (int i = k + 1; i < n_; ++i) column[i] = column[i] + l[i] * half;
      trsv(k + 1, column);
    }
  }

  /// x = L^-1 x, on the rows and columns from `first` on.
  void trsv(int first, E* x) const {
    for (int j = first; j < n_; ++j) {
      const E* const l = l_.column(j);
      x[j] = x[j] * reciprocals_[j];
      const E multiplier = -x[j];
      for (int i = j + 1; i < n_; ++i) x[i] = multiply_add(l[i], multiplier, x[i]);
    }
  }

  /// A = L^H A L. Column k of the result needs only the columns of A from k on.
  void multiply_on_both_sides(Triangle a) const {
    for (int k = 0; k < n_; ++k) {
      E product[tiny_limit];
      hemv(k, a, l_.column(k), product);
      for (int j = k; j < n_; ++j) {
        const E* const l = l_.column(j);
        E sum{};
        for (int i = j; i < n_; ++i) sum = multiply_add(conj(l[i]), product[i], sum);
        a.column(k)[j] = j == k ? from_real<E>(real(sum)) : sum;
      }
    }
  }

  /// Y = L^-H Y.
  void trsm(Panel<E>& y) const {
    for (int j = n_ - 1; j >= 0; --j) {
      const E* const l = l_.column(j);
      E sums[width];
      for (int c = 0; c < width; ++c) sums[c] = y.rows[j][c];
      for (int i = n_ - 1; i > j; --i) {
        for (int c = 0; c < width; ++c) sums[c] = multiply_add(-conj(l[i]), y.rows[i][c], sums[c]);
      }
      for (int c = 0; c < width; ++c) y.rows[j][c] = sums[c] * reciprocals_[j];
    }
  }

  /// Y = L Y.
  void trmm(Panel<E>& y) const {
    for (int i = n_ - 1; i >= 0; --i) {
      E sums[width]{};
      for (int j = 0; j <= i; ++j) {
        for (int c = 0; c < width; ++c) sums[c] = multiply_add(l_.column(j)[i], y.rows[j][c], sums[c]);
      }
      for (int c = 0; c < width; ++c) y.rows[i][c] = sums[c];
    }
  }

  Triangle l_;
  V* exponents_;    ///< Of D.
  V* pivots_;       ///< The squares of L's diagonal.
  V* reciprocals_;  ///< Of L's diagonal.
  Order n_;
  ProblemType type_;
};

}  // namespace batcheig::cpu::tiny
