// Types 2 and 3, and the cutoff. Each finds a basis X from B, and solves the standard problem of X^H A X.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "core/device.hpp"
#include "cuda/solver/job_table.hpp"
#include "cuda/solver/standard_problems.hpp"

namespace batcheig::cuda {

/// Waits for the stream between its steps, since only the device knows the ranks that the next step is sized by.
template <class T>
class ChangeOfBasis {
 public:
  ChangeOfBasis(Resources& resources, Pipeline<T>& pipeline, const ProblemTables<T>& tables,
                const core::Settings& settings)
      : pipeline_(pipeline),
        tables_(tables),
        settings_(settings),
        overlaps_(resources, pipeline, tables.standard_problems),
        projections_(resources, pipeline, tables.standard_problems) {}

  /// Tells `accuracies`, if there are any, where the spectra are.
  void solve(std::span<kernels::Accuracy<T>> accuracies) {
    if (settings_.cutoff > 0) {
      orthogonalise_canonically();
    } else {
      pipeline_.factor(tables_.bases);
    }
    const kernels::Group<T> group = pipeline_.group_of(tables_.problems, settings_.type);
    pipeline_.run(Stage::load, kernels::load, group);
    pipeline_.run(Stage::hegst, kernels::project, group);
    solve_projections();
    if (group.wants_vectors()) {
      pipeline_.run(Stage::trsm, settings_.type == ProblemType::abx_x ? kernels::trsm<T> : kernels::expand<T>, group);
    }
    pipeline_.run(Stage::store, kernels::store, group);
    if (!group.intervals.empty()) pipeline_.run(Stage::store, kernels::finish_intervals, group);

    if (accuracies.empty()) return;
    projections_.for_each_solved(
        [&](std::size_t k, const kernels::ProblemDescriptor<T>* problem) { accuracies[k].reduced = problem; });
  }

 private:
  using R = kernels::Real<T>;
  using Interval = typename Table<T>::Interval;

  void orthogonalise_canonically() {
    const Table<T>& bases = tables_.bases;
    const kernels::Group<T> group = pipeline_.group_of(bases);
    pipeline_.run(Stage::load, kernels::load, group);
    pipeline_.run(Stage::potrf, kernels::scale_to_unit_diagonal, group);
    pipeline_.fetch(bases);

    const Interval from_cutoff{.by_value = true,
                               .lower = rounded_down<R>(std::nextafter(settings_.cutoff, 0.0)),
                               .upper = std::numeric_limits<R>::infinity()};
    for (std::size_t k = 0; k < bases.size(); ++k) {
      const kernels::ProblemDescriptor<T>& problem = bases.problems[k];
      if (problem.info.status == Status::ok) overlaps_.pose(k, kernels::overlap_problem(problem), from_cutoff);
    }
    overlaps_.solve_for(bases);
    pipeline_.run(Stage::potrf, kernels::weigh_basis, group);
  }

  void solve_projections() {
    const Table<T>& problems = tables_.problems;
    pipeline_.fetch(problems);
    for (std::size_t k = 0; k < problems.size(); ++k) {
      kernels::ProblemDescriptor<T>& problem = problems.problems[k];
      if (problem.info.status != Status::ok) continue;
      kernels::ProblemDescriptor<T> projection = kernels::projected_problem(problem, settings_.type);
      if (settings_.cutoff > 0) projection.n = tables_.rank(k);
      projection.pairs = std::min(problem.pairs, projection.n - problem.first);
      if (projection.pairs <= 0) {
        problem.info = {.status = kernels::nothing_selected};
        continue;
      }
      Interval interval = problems.intervals.empty() ? Interval{} : problems.intervals[k];
      interval.lower = kernels::scaled_end(interval.lower, problem.a_exponent);
      interval.upper = kernels::scaled_end(interval.upper, problem.a_exponent);
      projections_.pose(k, projection, interval);
    }
    projections_.solve_for(problems);
  }

  Pipeline<T>& pipeline_;
  const ProblemTables<T>& tables_;
  const core::Settings& settings_;
  StandardProblems<T> overlaps_;
  StandardProblems<T> projections_;
};

}  // namespace batcheig::cuda
