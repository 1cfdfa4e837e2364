// The tensor cores' products. Like hardware.cuh, this header has a stand-in on the host. With g = lane / 4 and
// t = lane % 4, a lane holds C(g, 2t), C(g, 2t + 1), and in 16 rows also C(g + 8, 2t), C(g + 8, 2t + 1).
#pragma once

#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels::hw {

/// C (8 x 8) += A (8 x 4) B (4 x 8). A lane holds A(g, t) and B(t, g).
BATCHEIG_DEVICE void mma_8x8x4(double& c0, double& c1, double a, double b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(c0), "+d"(c1)
               : "d"(a), "d"(b));
}

/// C (16 x 8) += A (16 x 4) B (4 x 8). A lane holds A(g, t), A(g + 8, t) and B(t, g).
BATCHEIG_DEVICE void mma_16x8x4(double& c0, double& c1, double& c2, double& c3, const double (&a)[2], double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
               : "d"(a[0]), "d"(a[1]), "d"(b));
#else
  mma_8x8x4(c0, c1, a[0], b);
  mma_8x8x4(c2, c3, a[1], b);
#endif
}

/// C (16 x 8) += A (16 x 8) B (8 x 8). A lane holds A(g, t), A(g + 8, t), A(g, t + 4), A(g + 8, t + 4), B(t, g) and
/// B(t + 4, g).
BATCHEIG_DEVICE void mma_16x8x8(double& c0, double& c1, double& c2, double& c3, const double (&a)[4],
                                const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  mma_16x8x4(c0, c1, c2, c3, {a[0], a[1]}, b[0]);
  mma_16x8x4(c0, c1, c2, c3, {a[2], a[3]}, b[1]);
#endif
}

/// The bits of a float that TF32 keeps.
inline constexpr std::uint32_t tf32_bits = ~0U << 13;

/// mma_16x8x8 on the TF32 part of A and B. The sums are truncated, not rounded.
BATCHEIG_DEVICE void mma_tf32(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
        "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

}  // namespace batcheig::kernels::hw
