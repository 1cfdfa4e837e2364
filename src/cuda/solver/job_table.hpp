// Turns tasks into the kernels' jobs, and gives each its place in an arena.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "core/device.hpp"
#include "cuda/memory/kept_factor.hpp"
#include "cuda/memory/staging.hpp"
#include "cuda/solver/footprint.hpp"
#include "cuda/solver/table.hpp"

namespace batcheig::cuda {

template <class T>
struct JobTables {
  Table<T> problems;  ///< A job for each task.
  /// A job for each B that is dealt with ahead of the problems. It borrows the memory of the first that has this B.
  Table<T> bases;
  std::byte* standard_problems = nullptr;

  /// The two tables lie end to end, so that one copy sends them.
  [[nodiscard]] Table<T> both() const {
    return {{problems.jobs.data(), problems.size() + bases.size()}, problems.on_device};
  }

  [[nodiscard]] std::size_t basis_of(std::size_t k) const { return bases.index_of(problems.jobs[k].factored_by); }

  /// What a cutoff has left of problem k.
  [[nodiscard]] int rank(std::size_t k) const {
    if (bases.jobs.empty()) return problems.jobs[k].n;
    const kernels::Job<T>& basis = bases.jobs[basis_of(k)];
    return basis.verdict.status == Status::ok ? basis.count : 0;
  }
};

template <class T>
class JobPlanner {
 public:
  JobPlanner(std::span<const core::Task> tasks, core::Location gpu, bool on_chip, const core::Settings& settings)
      : tasks_(tasks),
        gpu_(gpu),
        measure_(gpu, on_chip, settings),
        b_ahead_(settings.goal == core::Goal::factors || changes_basis(tasks.front(), settings)),
        has_windows_(settings.cutoff > 0 && b_ahead_) {
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      footprint_ += measure_(tasks_[k]);
      b_ahead_ |= repeats_b(k);
      has_windows_ |= tasks_[k].selects_by_value();
    }
  }

  [[nodiscard]] std::size_t arena_bytes() const { return footprint_.total(); }

  /// Writes the jobs into `buffers`, and tells `staging` of the arrays that lie elsewhere.
  JobTables<T> fill(TableBuffers& buffers, std::byte* arena, Staging& staging) {
    const auto region = [&](std::size_t bytes) {
      return take(arena, (bytes + Footprint::alignment - 1) / Footprint::alignment * Footprint::alignment);
    };
    auto* table = reinterpret_cast<kernels::Job<T>*>(region(footprint_.table));
    std::byte* tridiagonals = region(footprint_.tridiagonals);
    std::byte* eigenpairs = region(footprint_.eigenpairs);
    staging.reset({.inputs = region(footprint_.staged_inputs),
                   .outputs = region(footprint_.staged_outputs),
                   .copies = region(footprint_.copies)});
    std::byte* workspace = region(footprint_.workspace);

    const std::size_t size = tasks_.size();
    const std::span jobs = buffers.jobs.room_for<kernels::Job<T>>(b_ahead_ ? 2 * size : size);
    for (std::size_t k = 0; k < size; ++k) {
      const core::Task& task = tasks_[k];
      const Footprint& needs = measure_(task);
      jobs[k] = {.a = in_place(task.a),
                 .b = in_place(task.b),
                 .vectors = {static_cast<R*>(task.vectors.data), task.vectors.ld, task.vectors.transposed},
                 .values = static_cast<R*>(task.values),
                 .factor = task.factor != nullptr ? static_cast<const KeptFactor*>(task.factor)->workspace() : nullptr,
                 .workspace = take(workspace, needs.workspace),
                 .tridiagonal = take<R>(tridiagonals, needs.tridiagonals),
                 .eigenpairs = take<R>(eigenpairs, needs.eigenpairs),
                 .n = task.n,
                 .first = task.first,
                 .count = task.count,
                 .verdict = {}};
      if (!is_all_in_place(task, gpu_)) stage(task, jobs[k], repeats_b(k) ? &jobs[k - 1] : nullptr, staging);
    }
    return {.problems = {.jobs = jobs.first(size),
                         .on_device = table,
                         .verdicts = buffers.verdicts.room_for<kernels::Verdict>(size),
                         .windows = has_windows_ ? windows(buffers.windows) : std::span<Window>{}},
            .bases = {.jobs = jobs.subspan(size, b_ahead_ ? append_bases(jobs, table) : 0), .on_device = table + size},
            .standard_problems = region(footprint_.standard_problems)};
  }

 private:
  using R = kernels::Real<T>;
  using Window = typename Table<T>::Window;

  [[nodiscard]] bool repeats_b(std::size_t k) const { return k > 0 && core::share_b(tasks_[k - 1], tasks_[k]); }

  /// Every B goes ahead if any does, which keeps the launches of potrf to one set. Returns how many there are.
  std::size_t append_bases(std::span<kernels::Job<T>> jobs, const kernels::Job<T>* on_device) const {
    std::size_t end = tasks_.size();
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      kernels::Job<T>& job = jobs[k];
      if (job.b.data == nullptr || job.factor != nullptr) continue;
      if (!repeats_b(k)) {
        jobs[end++] = {.a = {},
                       .b = job.b,
                       .vectors = {},
                       .workspace = job.workspace,
                       .tridiagonal = job.tridiagonal,
                       .n = job.n,
                       .count = job.n,
                       .verdict = {}};
      }
      job.factor = jobs[end - 1].workspace;
      job.factored_by = on_device + (end - 1);
    }
    return end - tasks_.size();
  }

  std::span<Window> windows(PinnedBuffer& buffer) const {
    const std::span all = buffer.room_for<Window>(tasks_.size());
    std::ranges::transform(tasks_, all.begin(), [](const core::Task& task) {
      return Window{.by_value = task.selects_by_value(),
                    .lower = rounded_down<R>(task.interval.lower),
                    .upper = rounded_down<R>(task.interval.upper),
                    .room = task.count,
                    .found = task.count};
    });
    return all;
  }

  static kernels::InputTriangle<T> in_place(const core::HermitianInput& matrix) {
    return {static_cast<const R*>(matrix.data), matrix.ld, matrix.transposed, matrix.conjugated};
  }

  /// Points the job at the images of its arrays.
  static void stage(const core::Task& task, kernels::Job<T>& job, const kernels::Job<T>* with_same_b,
                    Staging& staging) {
    job.a = input(task.a, task.n, staging);
    job.b = with_same_b != nullptr ? with_same_b->b : input(task.b, task.n, staging);
    const Image vectors = staging.add(vector_lines(task, scalar_size<T>));
    job.vectors = {reinterpret_cast<R*>(vectors.data), vectors.ld, task.vectors.transposed};
    job.values = reinterpret_cast<R*>(staging.add(value_lines(task, scalar_size<T>)).data);
  }

  static kernels::InputTriangle<T> input(const core::HermitianInput& matrix, int n, Staging& staging) {
    const Image image = staging.add(input_lines(matrix, n, scalar_size<T>));
    kernels::InputTriangle<T> triangle{reinterpret_cast<const R*>(image.data), image.ld, matrix.transposed,
                                       matrix.conjugated};
    if (image.packed) {
      triangle.ld = matrix.transposed ? 0 : n;
      triangle.ld_growth = matrix.transposed ? 1 : -1;
    }
    return triangle;
  }

  std::span<const core::Task> tasks_;
  core::Location gpu_;
  FootprintMeter<T> measure_;
  Footprint footprint_;
  bool b_ahead_;
  bool has_windows_;
};

}  // namespace batcheig::cuda
