#pragma once

#include <array>

#include "batcheig/problem.hpp"

namespace batcheig::test {

/// A problem of order two whose eigenvalues are 0.25 and 0.75. Its outputs start as zeros.
struct SmallProblem {
  std::array<double, 4> a{2, 1, 1, 2};
  std::array<double, 4> b{4, 0, 0, 4};
  std::array<double, 2> values{};
  std::array<double, 4> vectors{};

  Problem<double> problem() {
    return {.a = {a.data(), 2, 2}, .b = {b.data(), 2, 2}, .values = values.data(), .vectors = {vectors.data(), 2, 2}};
  }
};

}  // namespace batcheig::test
