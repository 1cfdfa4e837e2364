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
#include "mpi/balance/plan.hpp"
#include "mpi/transfer/chunk_schedule.hpp"

namespace bench {
namespace {

namespace core = batcheig::core;
namespace mpi = batcheig::mpi;

constexpr core::ScalarType scalar = core::ScalarType::complex128;
constexpr double misjudgement = 0.03;
constexpr double swap_latency = 50e-6;
constexpr double greeting_seconds = 100e-6;  // The first all-gather.
constexpr double opening_seconds = 300e-6;   // Both all-gathers and the manifests.

/// Its pointers are never followed, and say only that the arrays exist.
core::Task task_of_order(int n) {
  static std::complex<double> anything;
  core::Task task;
  task.a = task.b = {.data = &anything, .ld = n, .location = 0};
  task.vectors = {.data = &anything, .ld = n, .location = 0};
  task.values = &anything;
  task.values_location = 0;
  task.n = n;
  task.count = std::max(1, n / 4);
  return task;
}

core::Cost cost_of(std::span<const core::Task> tasks) {
  const batcheig::cuda::runtime::Gpu h100{.limits = {.multiprocessors = 132}};
  core::Cost total;
  for (const core::Task& task : tasks) {
    const core::Cost cost = batcheig::cuda::cost_on(h100, task, {.scalar = scalar});
    total = {.latency = std::max(total.latency, cost.latency), .own = total.own + cost.own};
  }
  return total;
}

struct Rank {
  std::vector<core::Task> tasks;
  double slowness = 1;
  double gpu_free = 0;
  double link_free = 0;
  std::size_t slices = 1;
  std::vector<double> slices_solved;  ///< When each of its own so far has been.

  /// When a job that arrives then will have ended. Its latency overlaps the jobs before it.
  double solve(std::span<const core::Task> job, double arrival) {
    const core::Cost cost = cost_of(job);
    return gpu_free = std::max(arrival + cost.latency, gpu_free) + cost.own * slowness;
  }

  /// Those that it would have queued by this time.
  void start_own_slices(double until) {
    for (std::size_t next = slices_solved.size(); next < slices; ++next) {
      const double start =
          next < mpi::own_slices_at_once ? opening_seconds : slices_solved[next - mpi::own_slices_at_once];
      if (start > until) return;
      const std::size_t begin = tasks.size() * next / slices;
      slices_solved.push_back(
          solve(std::span(tasks).subspan(begin, tasks.size() * (next + 1) / slices - begin), start));
    }
  }
};

std::vector<Rank> deal_k_points(const Scenario& scenario) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  const int size = scenario.nodes * scenario.gpus_per_node;
  const int block = scenario.owners == Owners::pools  ? 1
                    : scenario.owners == Owners::root ? size
                                                      : scenario.gpus_per_node;

  std::vector<Rank> ranks(size);
  for (Rank& rank : ranks) rank.slowness = 1 + misjudgement * (2 * uniform() - 1);
  for (int k = 0; k < scenario.k_points; ++k) {
    const double along = static_cast<double>(k) / scenario.k_points;
    const double swell = (1 + std::sin(10 * std::numbers::pi * along)) / 2;
    const double part = 0.25 * swell + 0.75 * uniform();
    const auto n = static_cast<int>(std::lerp(scenario.least_order, scenario.greatest_order, part));
    ranks[static_cast<int>(along * size) / block * block].tasks.push_back(task_of_order(n));
  }
  return ranks;
}

/// The processor time and the heap that a step of the planning takes.
struct Expense {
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

struct RouteInProgress {
  const mpi::Route* route;
  mpi::Shipment shipment;
  std::vector<double> solved{};  ///< When each parcel so far has been.
};

class Cluster {
 public:
  explicit Cluster(const Scenario& scenario)
      : gpus_per_node_(scenario.gpus_per_node), ranks_(deal_k_points(scenario)), expenses_(ranks_.size()) {}

  Simulated run() {
    std::vector<double> estimates;
    for (const Rank& rank : ranks_) {
      const core::Cost cost = cost_of(rank.tasks);
      estimates.push_back(cost.latency + cost.own);
      result_.ideal_seconds += cost.own * rank.slowness / static_cast<double>(ranks_.size());
      result_.unaided_seconds = std::max(result_.unaided_seconds, cost.latency + cost.own * rank.slowness);
    }
    const auto [earliest, latest] = std::ranges::minmax(estimates);
    if (!mpi::is_worth_planning(earliest, latest, ranks_.size(), mpi::mpi_network)) {
      result_.balanced_seconds = greeting_seconds + result_.unaided_seconds;
      return result_;
    }
    plan();
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) give_and_start(rank);
    follow_routes();

    for (Rank& rank : ranks_) {
      rank.start_own_slices(mpi::unlimited);
      result_.balanced_seconds = std::max({result_.balanced_seconds, rank.gpu_free, rank.link_free});
    }
    result_.planning_seconds = shared_.seconds + std::ranges::max(expenses_, {}, &Expense::seconds).seconds;
    result_.planning_bytes = shared_.bytes + std::ranges::max(expenses_, {}, &Expense::bytes).bytes;
    return result_;
  }

 private:
  void plan() {
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      const std::vector<core::Task>& tasks = ranks_[rank].tasks;
      const core::Cost cost = cost_of(tasks);
      movables_.push_back(expenses_[rank].add([&] { return mpi::find_movables(tasks, scalar, cost.own); }));
      loads_.push_back({.seconds = cost.latency + cost.own,
                        .movable = mpi::sum(movables_.back().work),
                        .speed = {.latency = cost_of(ranks_[0].tasks).latency, .each = 1},
                        .node = rank / gpus_per_node_});
    }
    plan_ = shared_.add([&] { return mpi::make_plan(loads_, mpi::nccl_network); });
    shared_.bytes += loads_.size() * sizeof(mpi::Load);
  }

  void give_and_start(int rank) {
    const mpi::Movables& movables = movables_[rank];
    const std::vector<int> solvers =
        expenses_[rank].add([&] { return mpi::choose_solvers(plan_, rank, movables.work); });
    std::map<int, std::vector<core::Task>> dealt;
    for (std::size_t k = 0; k < solvers.size(); ++k) dealt[solvers[k]].push_back(movables.tasks[k]);
    const bool takes = std::ranges::count(plan_.routes, rank, &mpi::Route::to) > 0;
    ranks_[rank].tasks = dealt[rank];
    ranks_[rank].slices = takes ? mpi::own_slice_count(loads_[rank]) : 1;

    for (const mpi::Route& route : plan_.routes) {
      if (route.from != rank || dealt[route.to].empty()) continue;
      result_.moved += dealt[route.to].size();
      routes_.push_back(
          {&route, {dealt[route.to], batcheig::cuda::size_of(scalar), allowance_of(route, plan_, loads_)}});
    }
  }

  /// Whichever route is ready first takes its next step first.
  void follow_routes() {
    using Ready = std::pair<double, RouteInProgress*>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> queue;
    for (RouteInProgress& route : routes_) queue.emplace(opening_seconds, &route);
    while (!queue.empty()) {
      const auto [time, route] = queue.top();
      queue.pop();
      const double ended = take_step(*route, time);
      const std::size_t next = route->solved.size();
      const std::size_t depth = route->shipment.depth();
      if (next == route->shipment.steps()) continue;
      queue.emplace(next < depth ? ended : std::max(ended, route->solved[next - depth]), route);
    }
  }

  double take_step(RouteInProgress& progress, double ready) {
    const mpi::Shipment& shipment = progress.shipment;
    const std::span<const core::Task> going = shipment.going(progress.solved.size());
    const std::span<const core::Task> returning = shipment.returning(progress.solved.size());
    // The tasks seem to share their B, so it is counted for each one apart.
    double bytes = static_cast<double>(mpi::outputs_of(returning, shipment.scalar_size()).bytes.device);
    for (const core::Task& task : going)
      bytes += static_cast<double>(mpi::inputs_of({&task, 1}, shipment.scalar_size()).bytes.device);
    const mpi::Work swap{.bytes = {.device = bytes}, .problems = static_cast<double>(going.size())};

    Rank& giver = ranks_[progress.route->from];
    Rank& taker = ranks_[progress.route->to];
    const double ended =
        std::max({ready, giver.link_free, taker.link_free}) + swap_latency + progress.route->path.seconds(swap);
    giver.link_free = taker.link_free = ended;
    taker.start_own_slices(ended);
    progress.solved.push_back(going.empty() ? ended : taker.solve(going, ended));
    return ended;
  }

  int gpus_per_node_;
  std::vector<Rank> ranks_;
  std::vector<Expense> expenses_;
  Expense shared_;  ///< What every rank repeats.
  std::vector<mpi::Movables> movables_;
  std::vector<mpi::Load> loads_;
  mpi::Plan plan_;
  std::vector<RouteInProgress> routes_;
  Simulated result_;
};

}  // namespace

Simulated simulate(const Scenario& scenario) { return Cluster(scenario).run(); }

}  // namespace bench
