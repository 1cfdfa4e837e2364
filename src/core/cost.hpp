// The cost model by which work is balanced.
#pragma once

namespace batcheig::core {

/// The work of a problem of order n, in units that only compare with each other.
constexpr double cost(int n) { return static_cast<double>(n) * n * n; }

}  // namespace batcheig::core
