#include "floor.hpp"

#include <algorithm>

namespace bench {
namespace {

// Measured on an H100 80GB HBM3, whose peak in single precision is that of its tensor cores in double.
constexpr double flops_per_ms = 58e9;
constexpr double bytes_per_ms = 3.1e9;

constexpr double l2_bytes = 50e6;
constexpr int largest_n_on_chip = 128;

double batch_floor_ms(const std::vector<Size>& sizes, char type) {
  const bool complex = type == 'c' || type == 'z';
  const double entry_bytes = (type == 's' || type == 'c' ? 4 : 8) * (complex ? 2 : 1);
  double flops = 0;
  double bytes_held = 0;
  double bytes_read = 0;
  for (const Size& size : sizes) {
    const double n = size.n;
    flops += (complex ? 18 : 5.5) * n * n * n;
    bytes_held += entry_bytes * n * n;
    // Each column reads one triangle of what is left of the matrix.
    if (size.n > largest_n_on_chip) bytes_read += entry_bytes * n * n * n / 6;
  }
  return std::max(flops / flops_per_ms, bytes_held > l2_bytes ? bytes_read / bytes_per_ms : 0);
}

}  // namespace

double floor_ms(const Shape& shape) {
  double ms = 0;
  for (const std::vector<Size>& sizes : shape.batches) ms += batch_floor_ms(sizes, shape.type);
  return ms;
}

}  // namespace bench
