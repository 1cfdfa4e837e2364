// How fast a row could be at best.
#pragma once

#include "shape.hpp"

namespace bench {

/// On an H100, for half of the pairs: the larger of the time for the flops at the rate of GEMM, and the time for a
/// one-stage tridiagonalisation to read the matrices that fit neither on chip nor in L2.
double floor_ms(const Shape& shape);

}  // namespace bench
