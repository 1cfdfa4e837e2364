// The standard eigenproblems that the problems of a table pose on their way, solved as a table of their own.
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
  using Interval = typename Table<T>::Interval;

  /// `memory` is the region that Footprint::standard_problems measures.
  StandardProblems(Resources& resources, Pipeline<T>& pipeline, std::byte* memory)
      : own_(resources), pipeline_(pipeline), memory_(memory) {}

  /// On behalf of problem number `owner`.
  void pose(std::size_t owner, const kernels::ProblemDescriptor<T>& problem, Interval interval) {
    interval.room = interval.found = problem.pairs;
    posed_.push_back({owner, problem, interval});
  }

  /// Gives each owner the info and the count of its problem, on the host and the device. The stream must be idle.
  void solve_for(const Table<T>& owners) {
    std::ranges::stable_sort(posed_, std::greater{}, [](const Posed& posed) { return posed.problem.n; });
    table_ = lay_out();
    const auto blocked =
        std::ranges::count_if(table_.problems, [&](const auto& problem) { return !pipeline_.is_on_chip(problem.n); });
    solve(table_.part(0, blocked));
    solve(table_.part(blocked, table_.size() - blocked));

    for (std::size_t k = 0; k < posed_.size(); ++k) {
      const std::size_t owner = posed_[k].owner;
      owners.problems[owner].info = table_.infos[k];
      if (table_.infos[k].status == Status::ok) owners.problems[owner].pairs = table_.found(k);
      if (!owners.intervals.empty()) owners.intervals[owner].found = table_.found(k);
    }
    pipeline_.send(owners);
  }

  /// Calls visit(owner, its problem's problem on the device).
  template <class Visit>
  void for_each_solved(Visit visit) const {
    for (std::size_t k = 0; k < table_.size(); ++k) visit(posed_[k].owner, table_.on_device + k);
  }

 private:
  using R = kernels::Real<T>;

  struct Posed {
    std::size_t owner;
    kernels::ProblemDescriptor<T> problem;
    Interval interval;
  };

  /// One kind of array after another, as the host's stedc needs them, and the most aligned first.
  Table<T> lay_out() {
    TableBuffers& buffers = own_.standard_problems;
    Table<T> table{.problems = buffers.problems.room_for<kernels::ProblemDescriptor<T>>(posed_.size()),
                   .infos = buffers.infos.room_for<kernels::Info>(posed_.size())};
    std::ranges::transform(posed_, table.problems.begin(), &Posed::problem);
    if (std::ranges::any_of(posed_, [](const Posed& posed) { return posed.interval.by_value; })) {
      table.intervals = buffers.intervals.room_for<Interval>(posed_.size());
      std::ranges::transform(posed_, table.intervals.begin(), &Posed::interval);
    }

    std::byte* next = memory_;
    for (auto& problem : table.problems)
      problem.workspace = take(next, kernels::workspace_bytes<T>(problem.n, pipeline_.is_on_chip(problem.n)));
    table.on_device = take<kernels::ProblemDescriptor<T>>(next, table.problems.size_bytes());
    for (auto& problem : table.problems) problem.tridiagonal = take<R>(next, tridiagonal_bytes<T>(problem.n));
    for (auto& problem : table.problems) {
      problem.eigenpairs =
          take<R>(next, eigenpair_bytes<T>(problem.vectors.data != nullptr ? problem.n : 0, problem.pairs));
    }
    return table;
  }

  void solve(const Table<T>& table) {
    if (table.problems.empty()) return;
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
