// Turns tasks into the kernels' jobs, and gives each its place in an arena.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "core/task.hpp"
#include "cuda/footprint.hpp"
#include "cuda/staging.hpp"
#include "kernels/job.hpp"

namespace batcheig::cuda {

template <class T>
class JobTable {
 public:
  JobTable(std::span<const core::Task> tasks, bool on_chip) : tasks_(tasks), measure_(on_chip) {
    for (const core::Task& task : tasks_) footprint_ += measure_(task);
  }

  [[nodiscard]] std::size_t arena_bytes() const { return footprint_.total(); }

  /// Writes a job for each task, and tells `staging` of the host arrays. Returns the table's place in the arena.
  kernels::Job<T>* fill(std::span<kernels::Job<T>> jobs, std::byte* arena, Staging& staging) {
    const auto region = [&](std::size_t bytes) {
      return take(arena, (bytes + Footprint::alignment - 1) / Footprint::alignment * Footprint::alignment);
    };
    std::byte* table = region(footprint_.table);
    std::byte* tridiagonals = region(footprint_.tridiagonals);
    std::byte* eigenpairs = region(footprint_.eigenpairs);
    staging.inputs.reset(region(footprint_.staged_inputs));
    staging.outputs.reset(region(footprint_.staged_outputs));
    std::byte* workspace = region(footprint_.workspace);

    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      const core::Task& task = tasks_[k];
      const Footprint needs = measure_(task);
      jobs[k] = {.a = input(task.a, task.n, staging),
                 .b = input(task.b, task.n, staging),
                 .vectors = vectors(task, staging),
                 .values = values(task, staging),
                 .workspace = take(workspace, needs.workspace),
                 .tridiagonal = reinterpret_cast<R*>(take(tridiagonals, needs.tridiagonals)),
                 .eigenpairs = reinterpret_cast<R*>(take(eigenpairs, needs.eigenpairs)),
                 .n = task.n,
                 .first = task.first,
                 .count = task.count,
                 .verdict = {}};
    }
    return reinterpret_cast<kernels::Job<T>*>(table);
  }

 private:
  using R = kernels::Real<T>;

  static std::byte* take(std::byte*& next, std::size_t bytes) { return std::exchange(next, next + bytes); }

  static kernels::InputTriangle<T> input(const core::HermitianInput& matrix, int n, Staging& staging) {
    const bool staged = is_on_host(matrix);
    const void* data = staged ? staging.inputs.add(input_lines(matrix, n, scalar_size<T>)) : matrix.data;
    return {.data = static_cast<const R*>(data),
            .ld = staged ? n : matrix.ld,
            .transposed = matrix.transposed,
            .conjugated = matrix.conjugated};
  }

  static kernels::OutputMatrix<T> vectors(const core::Task& task, Staging& staging) {
    const core::MatrixOutput& matrix = task.vectors;
    if (!is_on_host(matrix)) {
      return {.data = static_cast<R*>(matrix.data), .ld = matrix.ld, .transposed = matrix.transposed};
    }
    const Lines<std::byte> lines = vector_lines(task, scalar_size<T>);
    return {.data = reinterpret_cast<R*>(staging.outputs.add(lines)),
            .ld = static_cast<std::int64_t>(lines.length),
            .transposed = matrix.transposed};
  }

  static R* values(const core::Task& task, Staging& staging) {
    const bool staged = task.values_location == core::on_host;
    return static_cast<R*>(staged ? staging.outputs.add(value_lines(task, scalar_size<T>)) : task.values);
  }

  std::span<const core::Task> tasks_;
  FootprintMeter<T> measure_;
  Footprint footprint_;
};

}  // namespace batcheig::cuda
