// One group of tasks, from the caller's inputs to its outputs and outcomes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/device.hpp"
#include "cuda/memory/kept_factor.hpp"
#include "cuda/solver/change_of_basis.hpp"
#include "cuda/solver/job_table.hpp"
#include "cuda/solver/pipeline.hpp"

namespace batcheig::cuda {

template <class T>
class GroupSolve {
 public:
  GroupSolve(Resources& resources, const runtime::Gpu& gpu, std::span<core::Task> tasks, const ProblemTables<T>& tables,
             const core::Settings& settings)
      : own_(resources),
        gpu_(gpu.ordinal),
        tasks_(tasks),
        tables_(tables),
        settings_(settings),
        pipeline_(resources, gpu.limits, settings.tridiagonal) {}

  /// Leaves the stream idle, unless it throws.
  void run() {
    own_.clock.start(settings_.time_stages);
    if (settings_.goal == core::Goal::factors) return keep_factors();
    upload();
    if (settings_.verify) prepare_accuracies();
    if (changes_basis(tasks_.front(), settings_)) {
      ChangeOfBasis<T>(own_, pipeline_, tables_, settings_).solve(accuracies_);
      verify(settings_.type);
    } else {
      pipeline_.factor(tables_.bases);
      pipeline_.solve(tables_.problems);
      verify(ProblemType::ax_bx);
    }
    own_.clock.run(Stage::store, [&] { own_.staging.download(); });
    own_.stream.synchronize();
    for (std::size_t k = 0; k < tasks_.size(); ++k) tasks_[k].outcome = outcome(k);
  }

 private:
  void upload() {
    own_.clock.run(Stage::load, [&] {
      own_.staging.upload();
      pipeline_.send(tables_.both());
    });
  }

  void prepare_accuracies() {
    accuracies_ = own_.accuracies.room_for<kernels::Accuracy<T>>(tasks_.size());
    for (std::size_t k = 0; k < tasks_.size(); ++k) accuracies_[k] = {.reduced = tables_.problems.on_device + k};
  }

  void verify(ProblemType type) {
    if (accuracies_.empty()) return;
    own_.clock.run(Stage::store,
                   [&] { kernels::verify(pipeline_.group_of(tables_.problems, type), accuracies_.data()); });
  }

  [[nodiscard]] core::Outcome outcome(std::size_t k) const {
    const kernels::Info info = tables_.problems.infos[k];
    core::Outcome result = info.status == kernels::nothing_selected ? core::Outcome{} : outcome_of(info);
    if (info.status == Status::ok || info.status == Status::output_too_small) result.found = tables_.problems.found(k);
    if (settings_.cutoff > 0) result.rank = tables_.rank(k);
    if (settings_.verify) {
      result.residual = accuracies_[k].residual;
      result.orthogonality = accuracies_[k].orthogonality;
    }
    return result;
  }

  static core::Outcome outcome_of(const kernels::Info& info) {
    return {.status = info.status, .stage = info.stage, .minor = info.minor};
  }

  /// The bases are factored in one allocation, which lives as long as any of its factors.
  void keep_factors() {
    const Table<T>& bases = tables_.bases;
    std::size_t bytes = 0;
    for (const kernels::ProblemDescriptor<T>& problem : bases.problems) bytes += kernels::factor_bytes<T>(problem.n);
    const std::shared_ptr<std::byte> memory = own_.factors.allocate(bytes);
    std::byte* next = memory.get();
    for (kernels::ProblemDescriptor<T>& problem : bases.problems)
      problem.workspace = take(next, kernels::factor_bytes<T>(problem.n));

    upload();
    pipeline_.factor(bases);
    pipeline_.fetch(bases);
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      const kernels::ProblemDescriptor<T>& problem = bases.problems[tables_.basis_of(k)];
      tasks_[k].outcome = outcome_of(problem.info);
      if (problem.info.status != Status::ok) continue;
      settings_.factors[tasks_[k].index] = std::make_shared<KeptFactor>(
          core::Factor::Description{
              .scalar = settings_.scalar, .backend = Backend::cuda, .location = gpu_, .n = problem.n},
          std::shared_ptr<std::byte>(memory, problem.workspace), own_.factors);
    }
  }

  Resources& own_;
  core::Location gpu_;
  std::span<core::Task> tasks_;
  ProblemTables<T> tables_;
  const core::Settings& settings_;
  Pipeline<T> pipeline_;
  std::span<kernels::Accuracy<T>> accuracies_;
};

}  // namespace batcheig::cuda
