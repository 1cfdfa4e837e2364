// The solve of one group, from matrices in device memory to eigenpairs in device memory. It only enqueues kernels:
// it never waits, allocates or reads back, so a CUDA graph can capture it.
#pragma once

#include <cmath>
#include <span>

#include "cuda/runtime/stage_clock.hpp"
#include "cuda/solver/plan.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

/// What the kernels of one group work on.
template <class T>
struct GroupData {
  std::span<const kernels::PlacedStack<T>> stacks;
  kernels::Tables<T> tables;
  kernels::InfoOutput output;
  std::span<const kernels::FactorRun> factors{};             ///< Kept factors that the stacks do not name.
  kernels::Interval<kernels::Real<T>>* intervals = nullptr;  ///< One for each problem, if the plan has intervals.
  kernels::Accuracy* accuracies = nullptr;                   ///< One for each problem, if they are verified.
};

template <class T>
class Pipeline {
 public:
  Pipeline(const Plan& plan, const core::Settings& settings, const GroupData<T>& data, const kernels::Queue& queue,
           StageClock& clock)
      : plan_(plan),
        settings_(settings),
        data_(data),
        clock_(clock),
        problems_{plan.shape,
                  data.tables.problems,
                  {queue.stream, queue.limits, plan.launches_early},
                  changes_basis() ? settings.type : ProblemType::ax_bx},
        standard_(changes_basis() ? projections() : problems_) {}

  void enqueue() {
    if (plan_.method.algorithm == Algorithm::tiny) return solve_tiny();
    if (plan_.method.only_factors()) return only_factor();
    reduce();
    diagonalise(standard_);
    transform_back();
  }

  // A worker that solves the tridiagonal problems on the host calls these two instead, and does so in between.

  /// From A and B to T.
  void reduce() {
    describe();
    if (plan_.factors_first) is_canonical() ? orthogonalise() : factor();
    if (changes_basis()) {
      run(Stage::load, kernels::load<T>, problems_);
      run(Stage::hegst, kernels::project<T>, problems_);
      if (is_canonical()) run(Stage::hegst, kernels::sort_projections<T>, problems_);
      run(Stage::hegst, kernels::pose_projections<T>, problems_, standard_.table, data_.intervals);
    }
    tridiagonalise(standard_);
    if (plan_.has_intervals) {
      run(Stage::stedc, kernels::select_intervals<T>, standard_, changes_basis() ? problems_.table : nullptr,
          data_.intervals);
    }
  }

  /// From the eigenpairs of T to the caller's.
  void transform_back() {
    finish(standard_);
    if (changes_basis()) {
      run(Stage::trsm, kernels::take_projected_results<T>, problems_, standard_.table);
      if (problems_.wants_vectors) {
        if (is_canonical()) run(Stage::trsm, kernels::unsort_vectors<T>, problems_);
        run(Stage::trsm, settings_.type == ProblemType::abx_x ? kernels::trsm<T> : kernels::expand<T>, problems_);
      }
      run(Stage::store, kernels::store<T>, problems_);
    }
    run(Stage::store, kernels::conclude<T>, problems_, data_.intervals, data_.output);
    if (settings_.verify) run(Stage::store, kernels::verify<T>, problems_, standard_.table, data_.accuracies);
  }

 private:
  using Group = kernels::Group<T>;

  void solve_tiny() {
    kernels::TinyGroup<T> group{data_.stacks.front().stack, nullptr, settings_.type, data_.output, problems_.queue};
    if (data_.stacks.size() > 1) {
      describe();
      group.table = problems_.table;
      group.stack.count = problems_.size;
      for (const auto& placed : data_.stacks) {
        if (group.stack.b.data == nullptr) group.stack.b = placed.stack.b;
      }
    }
    // A fused kernel is charged to the dearest of its stages.
    run(Stage::stedc, kernels::solve_tiny<T>, group);
  }

  void only_factor() {
    describe();
    factor();
    run(Stage::store, kernels::conclude<T>, problems_, nullptr, data_.output);
  }

  void describe() {
    run(Stage::load, kernels::describe<T>, data_.stacks, problems_.size, data_.tables, problems_.queue);
    if (!data_.factors.empty()) run(Stage::load, kernels::attach_factors<T>, problems_, data_.factors);
  }

  /// B = L L^H.
  void factor() {
    const Group group = bases();
    if (is_on_chip()) return run(Stage::potrf, kernels::reduce_on_chip<T>, group);
    run(Stage::load, kernels::load<T>, group);
    if (plan_.method.reduction == Reduction::rank_test)
      run(Stage::potrf, kernels::lower_diagonal<T>, group, settings_.cutoff);
    run(Stage::potrf, kernels::potrf<T>, group);
  }

  /// X^H B X = I, for the directions that the cutoff keeps.
  void orthogonalise() {
    const Group group = bases();
    Group overlaps = standard_;
    overlaps.size = group.size;
    overlaps.most_pairs = group.largest_n;
    overlaps.wants_vectors = true;
    const auto below_cutoff = kernels::rounded_down<kernels::Real<T>>(std::nextafter(settings_.cutoff, 0.0));

    run(Stage::load, kernels::load<T>, group);
    run(Stage::potrf, kernels::pose_overlap_problems<T>, group, overlaps.table);
    tridiagonalise(overlaps);
    run(Stage::stedc, kernels::select_above<T>, overlaps, below_cutoff);
    diagonalise(overlaps);
    finish(overlaps);
    run(Stage::potrf, kernels::form_canonical_bases<T>, group, overlaps.table);
  }

  /// B = L L^H, C = L^-1 A L^-H and C = Q T Q^H.
  void tridiagonalise(const Group& group) {
    if (is_on_chip()) return run(Stage::hetrd, kernels::reduce_on_chip<T>, group);
    run(Stage::load, kernels::load<T>, group);
    run(Stage::potrf, kernels::potrf<T>, group);
    run(Stage::hegst, kernels::hegst<T>, group);
    if (!has_two_stages()) return run(Stage::hetrd, kernels::hetrd<T>, group);
    run(Stage::hetrd, kernels::he2hb<T>, group);
    run(Stage::hetrd, kernels::hb2st<T>, group);
  }

  /// T = S W S^T.
  void diagonalise(const Group& group) {
    run(Stage::stedc, group.wants_vectors ? kernels::stedc<T> : kernels::bisect<T>, group);
  }

  /// Z = L^-H Q S.
  void finish(const Group& group) {
    if (group.wants_vectors) {
      if (is_on_chip()) return run(Stage::unmtr, kernels::finish_on_chip<T>, group);
      if (has_two_stages()) run(Stage::unmtr, kernels::unmtr_hb2st<T>, group);
      run(Stage::unmtr, has_two_stages() ? kernels::unmtr_he2hb<T> : kernels::unmtr<T>, group);
      run(Stage::trsm, kernels::trsm<T>, group);
    }
    run(Stage::store, kernels::store<T>, group);
  }

  /// The orders of the problems bound those of the bases, each of which comes no later in its table.
  [[nodiscard]] Group bases() const {
    Group group = problems_;
    group.table = data_.tables.bases;
    group.size = plan_.bases;
    group.has_a = false;
    group.any_must_factor = true;
    return group;
  }

  [[nodiscard]] Group projections() const {
    Group group = problems_;
    group.table = data_.tables.projections;
    group.any_has_b = false;
    group.type = ProblemType::ax_bx;
    return group;
  }

  [[nodiscard]] bool changes_basis() const { return plan_.method.changes_basis(); }
  [[nodiscard]] bool is_canonical() const { return plan_.method.reduction == Reduction::canonical; }
  [[nodiscard]] bool is_on_chip() const { return plan_.method.algorithm == Algorithm::on_chip; }
  [[nodiscard]] bool has_two_stages() const { return plan_.method.algorithm == Algorithm::two_stage; }

  template <class Enqueue, class... Arguments>
  void run(Stage stage, Enqueue enqueue_stage, const Arguments&... arguments) {
    clock_.run(stage, [&] { enqueue_stage(arguments...); });
  }

  const Plan& plan_;
  const core::Settings& settings_;
  GroupData<T> data_;
  StageClock& clock_;
  Group problems_;
  Group standard_;  ///< What the algorithm solves: the problems themselves, or their projections.
};

}  // namespace batcheig::cuda
