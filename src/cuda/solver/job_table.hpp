// Turns tasks into the kernels' problems, and gives each its place in an arena.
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
struct ProblemTables {
  Table<T> problems;  ///< A problem for each task.
  /// A problem for each B that is dealt with ahead of the problems. It borrows the memory of the first that has this B.
  Table<T> bases;
  std::byte* standard_problems = nullptr;

  /// The two tables lie end to end, so that one copy sends them.
  [[nodiscard]] Table<T> both() const {
    return {{problems.problems.data(), problems.size() + bases.size()}, problems.on_device};
  }

  [[nodiscard]] std::size_t basis_of(std::size_t k) const { return bases.index_of(problems.problems[k].factored_by); }

  /// What a cutoff has left of problem k.
  [[nodiscard]] int rank(std::size_t k) const {
    if (bases.problems.empty()) return problems.problems[k].n;
    const kernels::ProblemDescriptor<T>& basis = bases.problems[basis_of(k)];
    return basis.info.status == Status::ok ? basis.pairs : 0;
  }
};

template <class T>
class TableBuilder {
 public:
  TableBuilder(std::span<const core::Task> tasks, core::Location gpu, bool on_chip, const core::Settings& settings)
      : tasks_(tasks),
        gpu_(gpu),
        measure_(gpu, on_chip, settings),
        b_ahead_(settings.goal == core::Goal::factors || changes_basis(tasks.front(), settings)),
        has_intervals_(settings.cutoff > 0 && b_ahead_) {
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      footprint_ += measure_(tasks_[k]);
      b_ahead_ |= repeats_b(k);
      has_intervals_ |= tasks_[k].selects_by_value();
    }
  }

  [[nodiscard]] std::size_t arena_bytes() const { return footprint_.total(); }

  /// Writes the problems into `buffers`, and tells `staging` of the arrays that lie elsewhere.
  ProblemTables<T> fill(TableBuffers& buffers, std::byte* arena, Staging& staging) {
    const auto region = [&](std::size_t bytes) {
      return take(arena, (bytes + Footprint::alignment - 1) / Footprint::alignment * Footprint::alignment);
    };
    auto* table = reinterpret_cast<kernels::ProblemDescriptor<T>*>(region(footprint_.table));
    std::byte* tridiagonals = region(footprint_.tridiagonals);
    std::byte* eigenpairs = region(footprint_.eigenpairs);
    staging.reset({.inputs = region(footprint_.staged_inputs),
                   .outputs = region(footprint_.staged_outputs),
                   .copies = region(footprint_.copies)});
    std::byte* workspace = region(footprint_.workspace);

    const std::size_t size = tasks_.size();
    const std::span problems = buffers.problems.room_for<kernels::ProblemDescriptor<T>>(b_ahead_ ? 2 * size : size);
    for (std::size_t k = 0; k < size; ++k) {
      const core::Task& task = tasks_[k];
      const Footprint& needs = measure_(task);
      problems[k] = {
          .a = in_place(task.a),
          .b = in_place(task.b),
          .vectors = {static_cast<R*>(task.vectors.data), task.vectors.ld, task.vectors.transposed},
          .values = static_cast<R*>(task.values),
          .factor = task.factor != nullptr ? static_cast<const KeptFactor*>(task.factor)->workspace() : nullptr,
          .workspace = take(workspace, needs.workspace),
          .tridiagonal = take<R>(tridiagonals, needs.tridiagonals),
          .eigenpairs = take<R>(eigenpairs, needs.eigenpairs),
          .n = task.n,
          .first = task.first,
          .pairs = task.count,
          .info = {}};
      if (!is_all_in_place(task, gpu_)) stage(task, problems[k], repeats_b(k) ? &problems[k - 1] : nullptr, staging);
    }
    return {.problems = {.problems = problems.first(size),
                         .on_device = table,
                         .infos = buffers.infos.room_for<kernels::Info>(size),
                         .intervals = has_intervals_ ? intervals(buffers.intervals) : std::span<Interval>{}},
            .bases = {.problems = problems.subspan(size, b_ahead_ ? append_bases(problems, table) : 0),
                      .on_device = table + size},
            .standard_problems = region(footprint_.standard_problems)};
  }

 private:
  using R = kernels::Real<T>;
  using Interval = typename Table<T>::Interval;

  [[nodiscard]] bool repeats_b(std::size_t k) const { return k > 0 && core::share_b(tasks_[k - 1], tasks_[k]); }

  /// Every B goes ahead if any does, which keeps the launches of potrf to one set. Returns how many there are.
  std::size_t append_bases(std::span<kernels::ProblemDescriptor<T>> problems,
                           const kernels::ProblemDescriptor<T>* on_device) const {
    std::size_t end = tasks_.size();
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      kernels::ProblemDescriptor<T>& problem = problems[k];
      if (problem.b.data == nullptr || problem.factor != nullptr) continue;
      if (!repeats_b(k)) {
        problems[end++] = {.a = {},
                           .b = problem.b,
                           .vectors = {},
                           .workspace = problem.workspace,
                           .tridiagonal = problem.tridiagonal,
                           .n = problem.n,
                           .pairs = problem.n,
                           .info = {}};
      }
      problem.factor = problems[end - 1].workspace;
      problem.factored_by = on_device + (end - 1);
    }
    return end - tasks_.size();
  }

  std::span<Interval> intervals(PinnedBuffer& buffer) const {
    const std::span all = buffer.room_for<Interval>(tasks_.size());
    std::ranges::transform(tasks_, all.begin(), [](const core::Task& task) {
      return Interval{.by_value = task.selects_by_value(),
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

  /// Points the problem at the images of its arrays.
  static void stage(const core::Task& task, kernels::ProblemDescriptor<T>& problem,
                    const kernels::ProblemDescriptor<T>* with_same_b, Staging& staging) {
    problem.a = input(task.a, task.n, staging);
    problem.b = with_same_b != nullptr ? with_same_b->b : input(task.b, task.n, staging);
    const Image vectors = staging.add(vector_lines(task, scalar_size<T>));
    problem.vectors = {reinterpret_cast<R*>(vectors.data), vectors.ld, task.vectors.transposed};
    problem.values = reinterpret_cast<R*>(staging.add(value_lines(task, scalar_size<T>)).data);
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
  bool has_intervals_;
};

}  // namespace batcheig::cuda
