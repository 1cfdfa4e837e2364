// The solve of one group, from matrices in device memory to eigenpairs in device memory.
#pragma once

#include <algorithm>
#include <span>

#include "batcheig/types.hpp"
#include "cuda/solver/resources.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

/// Only enqueues its work, unless it says that it waits. Other workers keep the GPU busy meanwhile.
template <class T>
class Pipeline {
 public:
  Pipeline(Resources& resources, const kernels::DeviceLimits& limits, Tridiagonal tridiagonal)
      : own_(resources), queue_{.stream = resources.stream.handle(), .limits = limits}, tridiagonal_(tridiagonal) {}

  [[nodiscard]] bool is_on_chip(int n) const { return n <= kernels::on_chip_limit<T>(queue_.limits); }

  /// Solves A x = lambda B x. Waits for the stream if stedc is on the host.
  void solve(const Table<T>& table) {
    const kernels::Group<T> group = group_of(table);
    reduce(group);
    if (!table.intervals.empty()) run(Stage::stedc, kernels::select_intervals, group);
    own_.clock.run(Stage::stedc, [&] { diagonalise(table, group); });
    if (group.wants_vectors()) {
      back_transform(group);
    } else {
      run(Stage::store, kernels::store, group);
    }
    if (!table.intervals.empty()) run(Stage::store, kernels::finish_intervals, group);
  }

  /// For problems without an A, of which there may be none.
  void factor(const Table<T>& table) {
    if (table.problems.empty()) return;
    const kernels::Group<T> group = group_of(table);
    if (is_on_chip(group.largest_n())) return run(Stage::potrf, kernels::reduce_on_chip, group);
    run(Stage::load, kernels::load, group);
    run(Stage::potrf, kernels::potrf, group);
  }

  [[nodiscard]] kernels::Group<T> group_of(const Table<T>& table, ProblemType type = ProblemType::ax_bx) const {
    return {.problems = table.problems,
            .table = table.on_device,
            .infos = table.infos.data(),
            .queue = queue_,
            .intervals = table.intervals,
            .type = type};
  }

  void run(Stage stage, void (*enqueue)(const kernels::Group<T>&), const kernels::Group<T>& group) {
    own_.clock.run(stage, [&] { enqueue(group); });
  }

  void send(const Table<T>& table) {
    own_.stream.upload(table.on_device, table.problems.data(), table.problems.size_bytes());
  }

  /// Waits for the stream, and brings the host's copy of the problems up to date with what the kernels have found.
  void fetch(const Table<T>& table) {
    const std::span fetched = own_.fetched_problems.room_for<kernels::ProblemDescriptor<T>>(table.size());
    own_.stream.download(fetched.data(), table.on_device, fetched.size_bytes());
    own_.stream.synchronize();
    std::ranges::copy(fetched, table.problems.begin());
  }

 private:
  void reduce(const kernels::Group<T>& group) {
    // A fused kernel is charged to the dearest of its stages.
    if (is_on_chip(group.largest_n())) return run(Stage::hetrd, kernels::reduce_on_chip, group);
    run(Stage::load, kernels::load, group);
    run(Stage::potrf, kernels::potrf, group);
    run(Stage::hegst, kernels::hegst, group);
    run(Stage::hetrd, kernels::hetrd, group);
  }

  void diagonalise(const Table<T>& table, const kernels::Group<T>& group) {
    if (tridiagonal_ != Tridiagonal::host)
      return group.wants_vectors() ? kernels::stedc(group) : kernels::bisect(group);
    if (!table.intervals.empty()) fetch(table);
    own_.host_stedc.solve<T>(table.problems);
  }

  void back_transform(const kernels::Group<T>& group) {
    if (is_on_chip(group.largest_n())) return run(Stage::unmtr, kernels::finish_on_chip, group);
    run(Stage::unmtr, kernels::unmtr, group);
    run(Stage::trsm, kernels::trsm, group);
    run(Stage::store, kernels::store, group);
  }

  Resources& own_;
  kernels::Queue queue_;
  Tridiagonal tridiagonal_;
};

}  // namespace batcheig::cuda
