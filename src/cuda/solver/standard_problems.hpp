// The standard eigenproblems that the jobs of a table pose on their way, solved as a table of their own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

#include "cuda/solver/footprint.hpp"
#include "cuda/solver/pipeline.hpp"

namespace batcheig::cuda {

template <class T>
class StandardProblems {
 public:
  using Window = typename Table<T>::Window;

  /// `memory` is the region that Footprint::standard_problems measures.
  StandardProblems(Resources& resources, Pipeline<T>& pipeline, std::byte* memory)
      : own_(resources), pipeline_(pipeline), memory_(memory) {}

  /// On behalf of job number `owner`.
  void pose(std::size_t owner, const kernels::Job<T>& job, Window window) {
    window.room = window.found = job.count;
    posed_.push_back({owner, job, window});
  }

  /// Gives each owner the verdict and the count of its problem, on the host and the device. The stream must be idle.
  void solve_for(const Table<T>& owners) {
    std::ranges::stable_sort(posed_, std::greater{}, [](const Posed& posed) { return posed.job.n; });
    table_ = lay_out();
    const auto blocked =
        std::ranges::count_if(table_.jobs, [&](const auto& job) { return !pipeline_.is_on_chip(job.n); });
    solve(table_.part(0, blocked));
    solve(table_.part(blocked, table_.size() - blocked));

    for (std::size_t k = 0; k < posed_.size(); ++k) {
      const std::size_t owner = posed_[k].owner;
      owners.jobs[owner].verdict = table_.verdicts[k];
      if (table_.verdicts[k].status == Status::ok) owners.jobs[owner].count = table_.found(k);
      if (!owners.windows.empty()) owners.windows[owner].found = table_.found(k);
    }
    pipeline_.send(owners);
  }

  /// Calls visit(owner, its problem's job on the device).
  template <class Visit>
  void for_each_solved(Visit visit) const {
    for (std::size_t k = 0; k < table_.size(); ++k) visit(posed_[k].owner, table_.on_device + k);
  }

 private:
  using R = kernels::Real<T>;

  struct Posed {
    std::size_t owner;
    kernels::Job<T> job;
    Window window;
  };

  /// One kind of array after another, as the host's stedc needs them, and the most aligned first.
  Table<T> lay_out() {
    TableBuffers& buffers = own_.standard_problems;
    Table<T> table{.jobs = buffers.jobs.room_for<kernels::Job<T>>(posed_.size()),
                   .verdicts = buffers.verdicts.room_for<kernels::Verdict>(posed_.size())};
    std::ranges::transform(posed_, table.jobs.begin(), &Posed::job);
    if (std::ranges::any_of(posed_, [](const Posed& posed) { return posed.window.by_value; })) {
      table.windows = buffers.windows.room_for<Window>(posed_.size());
      std::ranges::transform(posed_, table.windows.begin(), &Posed::window);
    }

    std::byte* next = memory_;
    for (auto& job : table.jobs)
      job.workspace = take(next, kernels::workspace_bytes<T>(job.n, pipeline_.is_on_chip(job.n)));
    table.on_device = take<kernels::Job<T>>(next, table.jobs.size_bytes());
    for (auto& job : table.jobs) job.tridiagonal = take<R>(next, tridiagonal_bytes<T>(job.n));
    for (auto& job : table.jobs) {
      job.eigenpairs = take<R>(next, eigenpair_bytes<T>(job.vectors.data != nullptr ? job.n : 0, job.count));
    }
    return table;
  }

  void solve(const Table<T>& table) {
    if (table.jobs.empty()) return;
    pipeline_.send(table);
    pipeline_.solve(table);
    own_.stream.synchronize();
  }

  Resources& own_;
  Pipeline<T>& pipeline_;
  std::byte* memory_;
  std::vector<Posed> posed_;
  Table<T> table_;
};

}  // namespace batcheig::cuda
