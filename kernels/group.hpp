// Problems that advance through the stages together, as the host code that launches the kernels sees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/interval.hpp"
#include "kernels/problem.hpp"
#include "kernels/queue.hpp"
#include "kernels/stack.hpp"

namespace batcheig::kernels {

/// The problems before number `end`, and after those of the last run, have at most this order.
struct OrderRun {
  std::int32_t n = 0;
  std::int32_t end = 0;
};

/// What sizes the launches. These are bounds: kernels read each problem's true sizes from the table.
struct GroupShape {
  int size = 0;
  int largest_n = 0;
  int most_pairs = 0;
  std::span<const OrderRun> orders{};  ///< Descending. If there are none, any problem may have the largest n.
  bool has_a = true;                   ///< All problems agree in this, and in wanting vectors.
  bool wants_vectors = false;
  bool any_has_b = false;
  bool any_must_factor = false;
  bool is_crowded = false;  ///< Whether throughput counts for more than latency.

  /// No later problem of the table is larger than n.
  [[nodiscard]] int problems_larger_than(int n) const {
    if (orders.empty()) return largest_n > n ? size : 0;
    const auto smaller = std::ranges::partition_point(orders, [n](const OrderRun& run) { return run.n > n; });
    return smaller == orders.begin() ? 0 : std::min<int>(smaller[-1].end, size);
  }

  /// No problem from this one on is larger.
  [[nodiscard]] int largest_n_from(int problem) const {
    const auto run = std::ranges::upper_bound(orders, problem, {}, &OrderRun::end);
    return run == orders.end() ? largest_n : run->n;
  }
};

template <class T>
struct Group : GroupShape {
  ProblemDescriptor<T>* table = nullptr;  ///< In device memory.
  Queue queue;
  ProblemType type = ProblemType::ax_bx;
};

/// How well a problem's outputs solve it, as ratios that rounding alone keeps near one.
struct Accuracy {
  float residual = 0;
  float orthogonality = 0;
};

}  // namespace batcheig::kernels
