// How fast a row could be at best.
#pragma once

#include "shape.hpp"

namespace bench {

/// The time for the flops of a one-stage solve, at the rate of an H100's GEMM.
double floor_ms(const Shape& shape);

}  // namespace bench
