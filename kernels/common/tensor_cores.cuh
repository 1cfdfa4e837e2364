// One product on the tensor cores, in either precision.
#pragma once

#include <cstdint>

#include "kernels/common/scalar.cuh"
#include "kernels/hardware/mma.cuh"

namespace batcheig::kernels {

/// A floating-point negation would queue behind the tensor cores' work.
template <class T>
BATCHEIG_DEVICE T negated_if(bool holds, T x) {
  using Bits = typename Limits<Real<T>>::Bits;
  const Bits sign = Bits{holds} << (8 * sizeof(Bits) - 1);
  return map_parts(x, [=](Real<T> part) { return bit_cast<Real<T>>(bit_cast<Bits>(part) ^ sign); });
}

template <class T>
BATCHEIG_DEVICE T negated(T x) {
  return negated_if(true, x);
}

/// Without a branch.
template <class T>
BATCHEIG_DEVICE T conj_if(bool holds, T x) {
  if constexpr (is_complex<T>) x.im = negated_if(holds, x.im);
  return x;
}

/// A lane's entries of a factor of hw::mma_16x8x8, for so many steps of depth 8.
template <class R, int Count, int Steps>
struct MmaOperand {
  R entries[Steps][Count];

  /// Has entry(step, i).
  template <class Entry>
  BATCHEIG_DEVICE void fill(Entry entry) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Steps * Count; ++i) entries[i / Count][i % Count] = entry(i / Count, i % Count);
  }
};

/// In single precision, each entry is the sum of its nearest TF32 number and a remainder.
template <int Count, int Steps>
struct MmaOperand<float, Count, Steps> {
  float high[Steps][Count];
  float low[Steps][Count];

  template <class Entry>
  BATCHEIG_DEVICE void fill(Entry entry) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Steps * Count; ++i) {
      const float x = entry(i / Count, i % Count);
      const auto nearest = bit_cast<float>((bit_cast<std::uint32_t>(x) + (~hw::tf32_bits + 1) / 2) & hw::tf32_bits);
      high[i / Count][i % Count] = nearest;
      low[i / Count][i % Count] = x - nearest;
    }
  }
};

template <class R, int Steps = 1>
using LeftOperand = MmaOperand<R, 4, Steps>;
template <class R, int Steps = 1>
using RightOperand = MmaOperand<R, 2, Steps>;

/// C += A B.
template <int Steps>
BATCHEIG_DEVICE void multiply_add(double& c0, double& c1, double& c2, double& c3, const LeftOperand<double, Steps>& a,
                                  const RightOperand<double, Steps>& b) {
  BATCHEIG_UNROLL
  for (int step = 0; step < Steps; ++step) hw::mma_16x8x8(c0, c1, c2, c3, a.entries[step], b.entries[step]);
}

/// By three TF32 products for each step (Ootomo and Yokota, 2022). The tensor cores truncate their sums, so the small
/// terms go first, and C is added apart.
template <int Steps>
BATCHEIG_DEVICE void multiply_add(float& c0, float& c1, float& c2, float& c3, const LeftOperand<float, Steps>& a,
                                  const RightOperand<float, Steps>& b) {
  float product[4] = {};
  BATCHEIG_UNROLL
  for (int step = 0; step < Steps; ++step) {
    hw::mma_tf32(product, a.low[step], b.high[step]);
    hw::mma_tf32(product, a.high[step], b.low[step]);
  }
  BATCHEIG_UNROLL
  for (int step = 0; step < Steps; ++step) hw::mma_tf32(product, a.high[step], b.high[step]);
  c0 += product[0];
  c1 += product[1];
  c2 += product[2];
  c3 += product[3];
}

/// For one step.
template <class R>
BATCHEIG_DEVICE void multiply_add(R& c0, R& c1, R& c2, R& c3, const Real<R> (&a)[4], const Real<R> (&b)[2]) {
  LeftOperand<R> left;
  RightOperand<R> right;
  left.fill([&](int /*step*/, int i) { return a[i]; });
  right.fill([&](int /*step*/, int i) { return b[i]; });
  multiply_add(c0, c1, c2, c3, left, right);
}

}  // namespace batcheig::kernels
