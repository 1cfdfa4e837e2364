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

/// The fastest variant for each batch.
struct Peer {
  std::string name;  ///< "mixed" if no one variant won them all.
  double ms = 0;
};

struct Row {
  std::string shape;
  double ours_ms = 0;
  double floor_ms = 0;
  Accuracy accuracy;
  std::optional<Peer> peer;
  std::optional<Profile> profile;
  std::vector<std::string> misses;  ///< A sentence for each check that failed.
};

template <class T>
struct Call;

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
  double time_ours(std::vector<Call<T>>& calls);

  template <class T>
  void check_and_compare(const Call<T>& call, const Timing& peer_timing, Row& row);

  template <class T>
  [[nodiscard]] std::vector<Variant> time_peer(const Inputs<T>& inputs, const Timing& timing) const;

  [[nodiscard]] bool on_gpu() const { return solver_.backend() == batcheig::Backend::cuda; }

  Options options_;
  batcheig::Solver solver_;
  std::optional<batcheig::Solver> profiling_solver_;
  Memory memory_;
};

}  // namespace bench
