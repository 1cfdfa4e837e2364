#pragma once

#include <complex>
#include <random>
#include <vector>

#include "batcheig/batcheig.hpp"

namespace batcheig::test {

/// Random definite problems in padded arrays. Two with the same sizes hold the same numbers.
struct RandomStack {
  using T = std::complex<double>;
  static constexpr double untouched = -77;

  RandomStack(Index problems, Index order) : count(problems), n(order) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (T& entry : a) entry = {uniform(random), uniform(random)};
    for (T& entry : b) entry = {uniform(random), uniform(random)};
    for (Index k = 0; k < count; ++k) {
      for (Index j = 0; j < n; ++j) b[k * stride + j * ld + j] = 2.0 * static_cast<double>(n);
    }
  }

  Stack<T> stack() {
    return {.count = count,
            .n = n,
            .a = {a.data(), ld, stride},
            .b = {b.data(), ld, stride},
            .values = values.data(),
            .values_stride = ld,
            .vectors = {vectors.data(), ld, stride}};
  }

  /// The leading `order` rows and columns of problem k.
  Problem<T> problem(Index k, Index order) {
    return {.a = {&a[k * stride], order, ld},
            .b = {&b[k * stride], order, ld},
            .values = &values[k * ld],
            .vectors = {&vectors[k * stride], order, ld}};
  }

  [[nodiscard]] bool has_the_outputs_of(const RandomStack& other) const {
    return values == other.values && vectors == other.vectors;
  }

  Index count;
  Index n;
  Index ld = n + 1;
  Index stride = ld * n + 3;
  std::vector<T> a = std::vector<T>(count * stride);
  std::vector<T> b = std::vector<T>(count * stride);
  std::vector<double> values = std::vector<double>(count * ld, untouched);
  std::vector<T> vectors = std::vector<T>(count * stride, untouched);
};

}  // namespace batcheig::test
