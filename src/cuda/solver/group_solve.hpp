// What a worker does around the pipeline: it leases memory, stages arrays, waits, and records the outcomes.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "core/device.hpp"
#include "cuda/memory/arena_pool.hpp"
#include "cuda/solver/findings.hpp"
#include "cuda/solver/host_stedc.hpp"
#include "cuda/solver/pipeline.hpp"
#include "cuda/solver/placement.hpp"
#include "cuda/solver/staged_stack.hpp"

namespace batcheig::cuda {

/// What a worker keeps from group to group, so that a warm call allocates nothing.
struct Resources {
  explicit Resources(core::Location gpu) : staging(stream, gpu) {}

  runtime::Stream stream;
  StageClock clock{&stream};
  Staging staging;
  HostStedc host_stedc{stream};
  FindingBuffers findings;
  PinnedBuffer placed_stacks;
  std::vector<kernels::OrderRun> orders;
  std::vector<core::Stack> b_alone;
  std::vector<core::Stack> full_rank;
  std::vector<core::Stack> deficient;
};

/// One group, from the caller's inputs to its outputs and outcomes.
template <class T>
class GroupSolve {
 public:
  GroupSolve(Resources& own, const runtime::Gpu& gpu, ArenaPool& arenas, FactorStore& factors, core::Outcomes& outcomes)
      : own_(own), gpu_(gpu), arenas_(arenas), factors_(factors), outcomes_(outcomes) {}

  core::GroupStatistics solve(core::StackSpan group, const core::Settings& settings) {
    if (settings.goal == core::Goal::factors) {
      keep_factors(group, settings);
    } else if (settings.cutoff > 0 && group.front().has_b()) {
      solve_with_cutoff(group, settings);
    } else {
      run(group, settings).for_each(recorder());
    }
    return statistics_;
  }

 private:
  auto recorder() {
    return [this](const core::Stack& problems, const ProblemReport& report) {
      outcomes_.add(core::outcome_of(problems, report));
    };
  }

  /// Leases memory, stages the arrays, enqueues the pipeline and waits. `adjust` may change the placed stacks.
  template <class Adjust = std::identity>
  Findings<T> run(core::StackSpan group, const core::Settings& settings, Adjust adjust = {}) {
    const Plan plan = make_plan(group, settings, gpu_, own_.orders);
    std::optional<ArenaPool::Lease> arena;
    if (plan.workspace.total() > 0) arena.emplace(arenas_, plan.workspace.total());
    const Regions regions = plan.workspace.lay_out(arena ? arena->data() : nullptr);
    const std::span stacks = place(group, plan, regions, settings);
    static_cast<void>(adjust(stacks));
    const Findings<T> findings(own_.findings, plan, group, settings);
    const GroupData<T> data{stacks, tables_in<T>(regions), findings.output(),
                            {},     findings.intervals(),  findings.accuracies()};
    Pipeline<T> pipeline(plan, settings, data, {own_.stream.handle(), gpu_.limits}, own_.clock);
    try {
      own_.clock.start(settings.time_stages);
      own_.clock.run(Stage::load, [&] { own_.staging.upload(); });
      if (plan.host_stedc) {
        pipeline.reduce();
        own_.clock.run(Stage::stedc, [&] { own_.host_stedc.solve<T>(plan, regions); });
        pipeline.transform_back();
      } else {
        pipeline.enqueue();
      }
      own_.clock.run(Stage::store, [&] { own_.staging.download(); });
      own_.stream.synchronize();
    } catch (...) {
      // The arena passes to another worker.
      own_.stream.drain();
      throw;
    }
    own_.clock.add_seconds_to(statistics_.stage_seconds);
    statistics_.workspace_bytes = std::max(statistics_.workspace_bytes, arena ? arena->pool_in_use() : 0);
    return findings;
  }

  std::span<kernels::PlacedStack<T>> place(core::StackSpan group, const Plan& plan, const Regions& regions,
                                           const core::Settings& settings) {
    own_.staging.reset({regions[Region::staged_inputs], regions[Region::staged_outputs], regions[Region::copies]});
    const std::span placed = own_.placed_stacks.room_for<kernels::PlacedStack<T>>(group.stack_count());
    Placer<T> placer(plan, regions, settings, gpu_.ordinal);
    kernels::PlacedStack<T>* next = placed.data();
    group.for_each([&](const core::Stack& stack, bool repeats_b) {
      placer.place(stack, repeats_b, *next);
      if (!is_all_in_place(stack, gpu_.ordinal))
        stage(stack, repeats_b ? &next[-1].stack : nullptr, own_.staging, next->stack);
      ++next;
    });
    return placed;
  }

  /// The bases are factored in one allocation, which lives as long as any of its factors.
  void keep_factors(core::StackSpan group, const core::Settings& settings) {
    std::shared_ptr<std::byte> memory;
    std::span<const kernels::PlacedStack<T>> placed;
    Findings<T> findings = run(group, settings, [&](std::span<kernels::PlacedStack<T>> stacks) {
      placed = stacks;
      memory = give_lasting_memory(stacks);
    });
    std::size_t stack = 0;
    int member = 0;
    findings.for_each([&](const core::Stack& problems, const ProblemReport& report) {
      for (std::size_t k = 0; k < problems.count; ++k, ++member) {
        if (member == placed[stack].stack.count) std::tie(stack, member) = std::pair(stack + 1, 0);
        if (report.status != Status::ok) continue;
        std::byte* const factor = placed[stack].factor + member * placed[stack].memory.workspace_stride;
        settings.factors[problems.index + k] = std::make_shared<KeptFactor>(
            core::Factor::Description{settings.scalar, Backend::cuda, gpu_.ordinal, problems.n},
            std::shared_ptr<std::byte>(memory, factor), factors_);
      }
      recorder()(problems, report);
    });
  }

  std::shared_ptr<std::byte> give_lasting_memory(std::span<kernels::PlacedStack<T>> stacks) {
    using kernels::Bases;
    const auto bytes_of = [](const kernels::PlacedStack<T>& placed) {
      const std::size_t bases = placed.bases == Bases::each ? placed.stack.count : placed.bases == Bases::one ? 1 : 0;
      return bases * kernels::factor_bytes<T>(placed.stack.n);
    };
    std::size_t bytes = 0;
    for (const kernels::PlacedStack<T>& placed : stacks) bytes += bytes_of(placed);
    std::shared_ptr<std::byte> memory = factors_.allocate(bytes);
    std::byte* last = nullptr;
    for (std::byte* next = memory.get(); kernels::PlacedStack<T> & placed : stacks) {
      if (placed.bases != Bases::previous) last = std::exchange(next, next + bytes_of(placed));
      placed.factor = placed.memory.workspace = last;
      if (placed.bases == Bases::each) placed.memory.workspace_stride = kernels::factor_bytes<T>(placed.stack.n);
    }
    return memory;
  }

  /// Only the problems that lose something to the cutoff get a canonical basis.
  void solve_with_cutoff(core::StackSpan group, const core::Settings& settings) {
    split_by_rank(group, settings);
    if (!own_.full_rank.empty()) {
      core::Settings plain = settings;
      plain.cutoff = 0;
      run(core::StackSpan(own_.full_rank), plain)
          .for_each([&](const core::Stack& problem, const ProblemReport& report) {
            // A cutoff near epsilon may pass the test by rounding errors alone.
            report.status == Status::not_positive_definite ? own_.deficient.push_back(problem)
                                                           : recorder()(problem, report);
          });
    }
    if (own_.deficient.empty()) return;
    std::ranges::stable_sort(own_.deficient, std::greater{}, &core::Stack::n);
    run(core::StackSpan(own_.deficient), settings).for_each(recorder());
  }

  void split_by_rank(core::StackSpan group, const core::Settings& settings) {
    own_.b_alone.clear();
    own_.full_rank.clear();
    own_.deficient.clear();
    for (const core::Stack& stack : group) {
      own_.b_alone.push_back({.a = {},
                              .b = stack.b,
                              .vectors = {},
                              .values = {},
                              .interval = {},
                              .n = stack.n,
                              .pairs = stack.n,
                              .count = stack.count});
    }
    core::Settings test = settings;
    test.goal = core::Goal::factors;
    test.verify = false;
    run(core::StackSpan(own_.b_alone), test).for_each([&](const core::Stack& tested, const ProblemReport& report) {
      (report.status == Status::ok ? own_.full_rank : own_.deficient).push_back(group.take_front(tested.count).front());
    });
  }

  Resources& own_;
  runtime::Gpu gpu_;
  ArenaPool& arenas_;
  FactorStore& factors_;
  core::Outcomes& outcomes_;
  core::GroupStatistics statistics_;
};

}  // namespace batcheig::cuda
