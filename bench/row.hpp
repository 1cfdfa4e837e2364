// Measuring one shape.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "accuracy.hpp"
#include "batcheig/solver.hpp"
#include "options.hpp"
#include "peer.hpp"

namespace bench {

struct Profile {
  std::array<double, batcheig::stage_count> stage_ms{};
  double workspace_over_a = 0;
};

struct Row {
  std::string shape;
  double ours_ms = 0;
  Accuracy accuracy;
  std::optional<Variant> peer;
  std::optional<Profile> profile;
  std::vector<std::string> misses;  ///< A sentence for each check that failed.
};

/// Keeps its solvers warm from row to row, as a program would.
class Benchmark {
 public:
  explicit Benchmark(Options options);

  /// What runs against what, and on which hardware.
  [[nodiscard]] std::string describe() const;

  Row measure(const Shape& shape);

 private:
  template <class T>
  Row measure_as(const Shape& shape);

  template <class T>
  Solution<T> time_ours(const Batch<T>& batch, Row& row);

  template <class T>
  [[nodiscard]] std::vector<Variant> time_peer(const Batch<T>& batch) const;

  [[nodiscard]] bool on_gpu() const { return solver_.backend() == batcheig::Backend::cuda; }

  Options options_;
  batcheig::Solver solver_;
  std::optional<batcheig::Solver> profiling_solver_;
  Memory memory_;
};

}  // namespace bench
