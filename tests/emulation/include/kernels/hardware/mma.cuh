// Stands in for kernels/hardware/mma.cuh, which documents these functions.
#pragma once

#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels::hw {

inline void mma_16x8x8(double& c0, double& c1, double& c2, double& c3, const double (&a)[4], const double (&b)[2],
                       Site site = Site::here()) {
  const std::array<double, 6> own{a[0], a[1], a[2], a[3], b[0], b[1]};
  const emulation::Offers& offers = emulation::meet_warp(std::bit_cast<emulation::Offer>(own), site);
  const auto held = [&](int lane, int index) { return std::bit_cast<double>(offers[lane][index]); };
  const auto a_at = [&](int i, int k) { return held(4 * (i % 8) + k % 4, i / 8 + k / 4 * 2); };
  const auto b_at = [&](int k, int j) { return held(4 * j + k % 4, 4 + k / 4); };
  const int g = emulation::lane() / 4;
  const int t = emulation::lane() % 4;
  for (int k = 0; k < 8; ++k) {
    c0 += a_at(g, k) * b_at(k, 2 * t);
    c1 += a_at(g, k) * b_at(k, 2 * t + 1);
    c2 += a_at(g + 8, k) * b_at(k, 2 * t);
    c3 += a_at(g + 8, k) * b_at(k, 2 * t + 1);
  }
}

inline void mma_16x8x4(double& c0, double& c1, double& c2, double& c3, const double (&a)[2], double b,
                       Site site = Site::here()) {
  mma_16x8x8(c0, c1, c2, c3, {a[0], a[1], 0, 0}, {b, 0}, site);
}

inline void mma_8x8x4(double& c0, double& c1, double a, double b, Site site = Site::here()) {
  double unused[2] = {};
  mma_16x8x4(c0, c1, unused[0], unused[1], {a, 0}, b, site);
}

inline constexpr std::uint32_t tf32_bits = ~0U << 13;

inline void mma_tf32(float (&c)[4], const float (&a)[4], const float (&b)[2], Site site = Site::here()) {
  const auto kept = [](float x) -> double { return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & tf32_bits); };
  double sums[] = {c[0], c[1], c[2], c[3]};
  mma_16x8x8(sums[0], sums[1], sums[2], sums[3], {kept(a[0]), kept(a[1]), kept(a[2]), kept(a[3])},
             {kept(b[0]), kept(b[1])}, site);
  for (int i = 0; i < 4; ++i) {
    const auto nearest = static_cast<float>(sums[i]);
    c[i] = std::abs(nearest) > std::abs(sums[i]) && std::isfinite(nearest) ? std::nextafter(nearest, 0.0F) : nearest;
  }
}

}  // namespace batcheig::kernels::hw
