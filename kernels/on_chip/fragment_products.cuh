// Products of Fragments on the tensor cores, in all four types.
#pragma once

#include "kernels/on_chip/fragment.cuh"

namespace batcheig::kernels {

/// C += X Y^T, or X Y^H. The imaginary parts of a complex C are rows 8 to 15 of the accumulator.
template <bool Conjugate, class T>
BATCHEIG_DEVICE void add_product_with_rows(Fragment<T>& c, const Fragment<T>& x, const Fragment<T>& y) {
  auto& [c0, c1] = c.entries;
  if constexpr (is_complex<T>) {
    BATCHEIG_UNROLL
    for (int i = 0; i < 2; ++i) {
      const auto [re, im] = x.entries[i];
      const T turned = Conjugate ? T{im, negated(re)} : T{negated(im), re};
      multiply_add(c0.re, c1.re, c0.im, c1.im, {re, im, turned.re, turned.im}, {y.entries[i].re, y.entries[i].im});
    }
  } else if constexpr (std::is_same_v<T, double>) {
    hw::mma_8x8x4(c0, c1, x.entries[0], y.entries[0]);
    hw::mma_8x8x4(c0, c1, x.entries[1], y.entries[1]);
  } else {
    T unused[2] = {};
    multiply_add(c0, c1, unused[0], unused[1], {x.entries[0], 0, x.entries[1], 0}, y.entries);
  }
}

template <class T>
BATCHEIG_DEVICE void add_product_with_adjoint(Fragment<T>& c, const Fragment<T>& x, const Fragment<T>& y) {
  add_product_with_rows<true>(c, x, y);
}

template <class T>
BATCHEIG_DEVICE void add_product_with_transpose(Fragment<T>& c, const Fragment<T>& x, const Fragment<T>& y) {
  add_product_with_rows<false>(c, x, y);
}

/// A long sum of products X Y^H. Its two halves do not wait for each other, and need no X with its parts exchanged.
template <class T>
class SumOfProducts {
 public:
  BATCHEIG_DEVICE void add(const Fragment<T>& x, const Fragment<T>& y) {
    const auto& [x0, x1] = x.entries;
    const auto& [y0, y1] = y.entries;
    if constexpr (is_complex<T>) {
      multiply_add(a_[0].re, a_[1].re, a_[0].im, a_[1].im, {x0.re, x0.im, x1.re, x1.im}, {y0.re, y1.re});
      multiply_add(b_[0].re, b_[1].re, b_[0].im, b_[1].im, {x0.re, x0.im, x1.re, x1.im}, {y0.im, y1.im});
    } else if constexpr (std::is_same_v<T, double>) {
      hw::mma_8x8x4(a_[0], a_[1], x0, y0);
      hw::mma_8x8x4(b_[0], b_[1], x1, y1);
    } else {
      multiply_add(a_[0], a_[1], b_[0], b_[1], {x0, 0, x1, 0}, y.entries);
    }
  }

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> total() const { return {{total(0), total(1)}}; }

 private:
  [[nodiscard]] BATCHEIG_DEVICE T total(int i) const {
    if constexpr (is_complex<T>)
      return {a_[i].re + b_[i].im, a_[i].im - b_[i].re};
    else
      return a_[i] + b_[i];
  }

  // With the real and the imaginary parts of Y, or with its two entries.
  T a_[2] = {};
  T b_[2] = {};
};

}  // namespace batcheig::kernels
