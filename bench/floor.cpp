#include "floor.hpp"

namespace bench {
namespace {

// cuBLAS's zgemm on an H100 80GB HBM3. Its peak in true single precision is about the same.
constexpr double flops_per_ms = 58e9;

/// Of LAPACK's stages, with no deflation in stedc.
double flops(Size size, Flags flags, bool is_complex) {
  const double n = size.n;
  const double cube = n * n * n;
  const double with_vectors = flags.wants_vectors ? n * n * size.m : 0;
  const double hetrd_and_unmtr = 4 * cube / 3 + 2 * with_vectors;
  const double potrf_hegst_and_trsm = flags.has_b ? cube / 3 + cube + with_vectors : 0;
  const double stedc = flags.wants_vectors ? cube / 3 + with_vectors : 0;
  return (is_complex ? 4 : 1) * (hetrd_and_unmtr + potrf_hegst_and_trsm) + stedc;
}

}  // namespace

double floor_ms(const Shape& shape) {
  double total = 0;
  for (const std::vector<Size>& sizes : shape.batches) {
    for (const Size& size : sizes) total += flops(size, shape.flags, shape.type == 'c' || shape.type == 'z');
  }
  return total / flops_per_ms;
}

}  // namespace bench
