// The device memory that tasks need.
#pragma once

#include <cstddef>

#include "core/task.hpp"
#include "cuda/lines.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

/// The bytes of each region of a group's arena. A region holds one kind of array for all jobs, without gaps, so that
/// one copy moves them all.
struct Footprint {
  static constexpr std::size_t alignment = kernels::workspace_alignment;
  static constexpr std::size_t regions = 6;

  std::size_t workspace = 0;
  std::size_t table = 0;
  std::size_t tridiagonals = 0;
  std::size_t eigenpairs = 0;
  std::size_t staged_inputs = 0;
  std::size_t staged_outputs = 0;

  /// With room to align every region.
  [[nodiscard]] std::size_t total() const {
    return workspace + table + tridiagonals + eigenpairs + staged_inputs + staged_outputs + regions * alignment;
  }

  Footprint& operator+=(const Footprint& other) {
    workspace += other.workspace;
    table += other.table;
    tridiagonals += other.tridiagonals;
    eigenpairs += other.eigenpairs;
    staged_inputs += other.staged_inputs;
    staged_outputs += other.staged_outputs;
    return *this;
  }
};

/// Measures the tasks of one group, which are sorted and so come in runs of equal n.
template <class T>
class FootprintMeter {
 public:
  explicit FootprintMeter(bool on_chip) : on_chip_(on_chip) {}

  Footprint operator()(const core::Task& task) {
    if (task.n != last_n_) {
      last_n_ = task.n;
      last_workspace_ = kernels::workspace_bytes<T>(task.n, on_chip_);
    }
    constexpr ScalarSize size = scalar_size<T>;
    const auto n = static_cast<std::size_t>(task.n);
    const auto count = static_cast<std::size_t>(task.count);
    const std::size_t matrix = n * n * size.entry;
    return {.workspace = last_workspace_,
            .table = sizeof(kernels::Job<T>),
            .tridiagonals = 2 * n * size.real,
            .eigenpairs = (count + n * count) * size.real,
            .staged_inputs = (is_on_host(task.a) ? matrix : 0) + (is_on_host(task.b) ? matrix : 0),
            .staged_outputs = (task.values_location == core::on_host ? count * size.real : 0) +
                              (is_on_host(task.vectors) ? n * count * size.entry : 0)};
  }

 private:
  bool on_chip_;
  int last_n_ = 0;
  std::size_t last_workspace_ = 0;
};

}  // namespace batcheig::cuda
