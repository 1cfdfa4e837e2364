#include "simulation.hpp"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <ctime>
#include <functional>
#include <map>
#include <numbers>
#include <queue>
#include <random>
#include <utility>
#include <vector>

#include "cuda/solver/cost_model.hpp"
#include "kernels/tuning.hpp"
#include "mpi/balance/plan.hpp"
#include "mpi/transfer/chunk_schedule.hpp"

namespace bench {
namespace {

namespace core = batcheig::core;
namespace mpi = batcheig::mpi;

constexpr core::ScalarType scalar = core::ScalarType::complex128;
constexpr double estimate_error = 0.03;
constexpr double sendrecv_latency = 50e-6;
constexpr double first_allgather_seconds = 100e-6;  // The first all-gather.
constexpr double opening_seconds = 300e-6;          // Both all-gathers and the headers.

/// Its pointers are never followed, and say only that the arrays exist.
core::Stack problem_of_order(int n) {
  static std::complex<double> anything;
  core::Stack problem;
  problem.a = problem.b = {.data = &anything, .ld = n, .location = 0};
  problem.vectors = {.data = &anything, .ld = n, .location = 0};
  problem.values.data = &anything;
  problem.values.location = 0;
  problem.n = n;
  problem.pairs = std::max(1, n / 4);
  return problem;
}

core::Cost cost_of(std::span<const core::Stack> problems) {
  const batcheig::cuda::runtime::Gpu h100{.limits = {.multiprocessors = 132}};
  core::Cost total;
  for (const core::Stack& problem : problems) {
    using batcheig::cuda::Algorithm;
    const bool is_on_chip = problem.n <= batcheig::kernels::tuning::on_chip_classes.back();
    const core::Cost cost = batcheig::cuda::cost_on(h100, is_on_chip ? Algorithm::on_chip : Algorithm::one_stage,
                                                    problem, {.scalar = scalar});
    total = {.latency = std::max(total.latency, cost.latency), .each = total.each + cost.each};
  }
  return total;
}

struct Rank {
  std::vector<core::Stack> problems;
  double slowness = 1;
  double gpu_free = 0;
  double link_free = 0;
  std::size_t slices = 1;
  std::vector<double> slices_solved;  ///< When each slice submitted so far ends.

  /// When a job that arrives then will have ended. Its latency overlaps the jobs before it.
  double solve(std::span<const core::Stack> job, double arrival) {
    const core::Cost cost = cost_of(job);
    return gpu_free = std::max(arrival + cost.latency, gpu_free) + cost.each * slowness;
  }

  /// Submits the slices that the rank would have queued by this time.
  void start_local_slices(double until) {
    for (std::size_t next = slices_solved.size(); next < slices; ++next) {
      const double start =
          next < mpi::local_slices_at_once ? opening_seconds : slices_solved[next - mpi::local_slices_at_once];
      if (start > until) return;
      const std::size_t begin = problems.size() * next / slices;
      slices_solved.push_back(
          solve(std::span(problems).subspan(begin, problems.size() * (next + 1) / slices - begin), start));
    }
  }
};

std::vector<Rank> distribute_k_points(const Scenario& scenario) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  const int size = scenario.nodes * scenario.gpus_per_node;
  const int block = scenario.owners == Owners::pools  ? 1
                    : scenario.owners == Owners::root ? size
                                                      : scenario.gpus_per_node;

  std::vector<Rank> ranks(size);
  for (Rank& rank : ranks) rank.slowness = 1 + estimate_error * (2 * uniform() - 1);
  for (int k = 0; k < scenario.k_points; ++k) {
    const double along = static_cast<double>(k) / scenario.k_points;
    const double swell = (1 + std::sin(10 * std::numbers::pi * along)) / 2;
    const double part = 0.25 * swell + 0.75 * uniform();
    const auto n = static_cast<int>(std::lerp(scenario.least_order, scenario.greatest_order, part));
    ranks[static_cast<int>(along * size) / block * block].problems.push_back(problem_of_order(n));
  }
  return ranks;
}

/// The processor time and the heap that a step of the planning takes.
struct PlanningCost {
  double seconds = 0;
  std::size_t bytes = 0;

  template <class Step>
  auto add(const Step& step) {
    const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    const std::size_t heap_before = heap();
    const std::clock_t start = std::clock();
    auto result = step();
    seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    bytes += std::max(heap(), heap_before) - heap_before;
    return result;
  }
};

struct MigrationInProgress {
  const mpi::Migration* migration;
  mpi::ChunkSchedule schedule;
  std::vector<double> solved{};  ///< When each chunk sent so far is solved.
};

class Cluster {
 public:
  explicit Cluster(const Scenario& scenario)
      : gpus_per_node_(scenario.gpus_per_node), ranks_(distribute_k_points(scenario)), planning_costs_(ranks_.size()) {}

  Simulated run() {
    std::vector<double> estimates;
    for (const Rank& rank : ranks_) {
      const core::Cost cost = cost_of(rank.problems);
      estimates.push_back(cost.latency + cost.each);
      result_.ideal_seconds += cost.each * rank.slowness / static_cast<double>(ranks_.size());
      result_.unbalanced_seconds = std::max(result_.unbalanced_seconds, cost.latency + cost.each * rank.slowness);
    }
    const auto [earliest, latest] = std::ranges::minmax(estimates);
    if (!mpi::is_worth_planning(earliest, latest, ranks_.size(), mpi::mpi_network)) {
      result_.balanced_seconds = first_allgather_seconds + result_.unbalanced_seconds;
      return result_;
    }
    plan();
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) assign_and_start(rank);
    run_migrations();

    for (Rank& rank : ranks_) {
      rank.start_local_slices(mpi::unlimited);
      result_.balanced_seconds = std::max({result_.balanced_seconds, rank.gpu_free, rank.link_free});
    }
    result_.planning_seconds = shared_.seconds + std::ranges::max(planning_costs_, {}, &PlanningCost::seconds).seconds;
    result_.planning_bytes = shared_.bytes + std::ranges::max(planning_costs_, {}, &PlanningCost::bytes).bytes;
    return result_;
  }

 private:
  void plan() {
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      const std::vector<core::Stack>& problems = ranks_[rank].problems;
      const core::Cost cost = cost_of(problems);
      movables_.push_back(planning_costs_[rank].add([&] { return mpi::find_movables(problems, scalar, cost.each); }));
      loads_.push_back({.seconds = cost.latency + cost.each,
                        .movable = mpi::sum(movables_.back().work),
                        .speed = {.latency = cost_of(ranks_[0].problems).latency, .each = 1},
                        .node = rank / gpus_per_node_});
    }
    plan_ = shared_.add([&] { return mpi::make_plan(loads_, mpi::nccl_network); });
    shared_.bytes += loads_.size() * sizeof(mpi::RankLoad);
  }

  void assign_and_start(int rank) {
    const mpi::MovableProblems& movables = movables_[rank];
    const std::vector<int> solved_by =
        planning_costs_[rank].add([&] { return mpi::assign_ranks(plan_, rank, movables.work); });
    std::map<int, std::vector<core::Stack>> assigned;
    for (std::size_t k = 0; k < solved_by.size(); ++k) assigned[solved_by[k]].push_back(movables.problems[k]);
    const bool receives = std::ranges::count(plan_.migrations, rank, &mpi::Migration::to) > 0;
    ranks_[rank].problems = assigned[rank];
    ranks_[rank].slices = receives ? mpi::local_slice_count(loads_[rank]) : 1;

    for (const mpi::Migration& migration : plan_.migrations) {
      if (migration.from != rank || assigned[migration.to].empty()) continue;
      result_.moved += assigned[migration.to].size();
      migrations_.push_back(
          {&migration, {assigned[migration.to], batcheig::core::size_of(scalar), quota_of(migration, plan_, loads_)}});
    }
  }

  /// Whichever migration is ready first takes its next step first.
  void run_migrations() {
    using Ready = std::pair<double, MigrationInProgress*>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> queue;
    for (MigrationInProgress& migration : migrations_) queue.emplace(opening_seconds, &migration);
    while (!queue.empty()) {
      const auto [time, migration] = queue.top();
      queue.pop();
      const double ended = take_step(*migration, time);
      const std::size_t next = migration->solved.size();
      const std::size_t depth = migration->schedule.depth();
      if (next == migration->schedule.steps()) continue;
      queue.emplace(next < depth ? ended : std::max(ended, migration->solved[next - depth]), migration);
    }
  }

  double take_step(MigrationInProgress& progress, double ready) {
    const mpi::ChunkSchedule& schedule = progress.schedule;
    const std::span<const core::Stack> outgoing = schedule.outgoing(progress.solved.size());
    const std::span<const core::Stack> returning = schedule.returning(progress.solved.size());
    // All problems have the same dummy B. Counting them one by one keeps it from being taken as shared.
    double bytes = static_cast<double>(mpi::outputs_of(returning, schedule.scalar_size()).bytes.device);
    for (const core::Stack& problem : outgoing)
      bytes += static_cast<double>(mpi::inputs_of({&problem, 1}, schedule.scalar_size()).bytes.device);
    const mpi::Work sendrecv{.bytes = {.device = bytes}, .problems = static_cast<double>(outgoing.size())};

    Rank& sender = ranks_[progress.migration->from];
    Rank& receiver = ranks_[progress.migration->to];
    const double ended = std::max({ready, sender.link_free, receiver.link_free}) + sendrecv_latency +
                         progress.migration->path.seconds(sendrecv);
    sender.link_free = receiver.link_free = ended;
    receiver.start_local_slices(ended);
    progress.solved.push_back(outgoing.empty() ? ended : receiver.solve(outgoing, ended));
    return ended;
  }

  int gpus_per_node_;
  std::vector<Rank> ranks_;
  std::vector<PlanningCost> planning_costs_;
  PlanningCost shared_;  ///< What every rank repeats.
  std::vector<mpi::MovableProblems> movables_;
  std::vector<mpi::RankLoad> loads_;
  mpi::BalancePlan plan_;
  std::vector<MigrationInProgress> migrations_;
  Simulated result_;
};

}  // namespace

Simulated simulate(const Scenario& scenario) { return Cluster(scenario).run(); }

}  // namespace bench
