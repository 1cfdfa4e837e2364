// The factors of a product of 16 x 8 entries, real or complex, in the registers of a warp. It takes two steps of the
// tensor cores: for two halves of its depth, or for the real and the imaginary parts of the left factor.
#pragma once

#include "kernels/common/tensor_cores.cuh"

namespace batcheig::kernels {

/// Which product of a left and a right factor is added.
struct Product {
  bool subtract = false;
  bool conjugate_left = false;
  bool conjugate_right = false;
};

template <class T>
inline constexpr int product_depth = is_complex<T> ? 8 : 16;

template <class T>
struct LeftFactor {
  LeftOperand<Real<T>, 2> operand;

  /// entry(half, k) is that of row lane / 4 + 8 half, at depth lane % 4 + k.
  template <class Entry>
  BATCHEIG_DEVICE void read(Entry entry) {
    operand.fill([&](int step, int i) {
      if constexpr (is_complex<T>) {
        const T x = entry(i % 2, i / 2 * 4);
        return step == 0 ? x.re : x.im;
      } else {
        return entry(i % 2, 8 * step + i / 2 * 4);
      }
    });
  }
};

/// It bears the signs of the whole product.
template <class T>
class RightFactor {
 public:
  /// entry(k) is that of column lane / 4, at depth lane % 4 + k.
  template <class Entry>
  BATCHEIG_DEVICE RightFactor(Product form, Entry entry) {
    if constexpr (is_complex<T>) {
      const T b[] = {entry(0), entry(4)};
      const bool negates_re = form.subtract;
      const bool negates_im = form.subtract != form.conjugate_right;
      for_part_[0].fill([&](int step, int i) {
        return step == 0 ? negated_if(negates_re, b[i].re) : negated_if(negates_im == form.conjugate_left, b[i].im);
      });
      for_part_[1].fill([&](int step, int i) {
        return step == 0 ? negated_if(negates_im, b[i].im) : negated_if(negates_re != form.conjugate_left, b[i].re);
      });
    } else {
      for_part_[0].fill([&](int step, int i) { return negated_if(form.subtract, entry(8 * step + 4 * i)); });
    }
  }

  /// To the lane's entries of an accumulator.
  BATCHEIG_DEVICE void add_product(T& c0, T& c1, T& c2, T& c3, const LeftFactor<T>& a) const {
    if constexpr (is_complex<T>) {
      multiply_add(c0.re, c1.re, c2.re, c3.re, a.operand, for_part_[0]);
      multiply_add(c0.im, c1.im, c2.im, c3.im, a.operand, for_part_[1]);
    } else {
      multiply_add(c0, c1, c2, c3, a.operand, for_part_[0]);
    }
  }

 private:
  RightOperand<Real<T>, 2> for_part_[is_complex<T> ? 2 : 1];
};

}  // namespace batcheig::kernels
