#include "mpi/balance/plan.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

namespace batcheig::mpi {
namespace {

/// The part of the time for which a link can be kept busy.
constexpr double link_use = 0.8;

/// Halvings of the interval in which the best finishing time lies.
constexpr int bisections = 16;

bool is_gain(double sooner, double later, double cost) { return later - sooner > std::max(least_gain * later, cost); }

/// Ranks that share a GPU wait for each other, so only the busiest of them gives or takes, for them all.
void merge_sharers(std::vector<Load>& loads) {
  std::map<std::pair<int, std::uint64_t>, std::vector<Load*>> sharers;
  for (Load& load : loads) {
    if (load.gpu != 0) sharers[{load.node, load.gpu}].push_back(&load);
  }
  for (const auto& [gpu, ranks] : sharers) {
    Load* const busiest = std::ranges::max(ranks, {}, &Load::seconds);
    for (Load* const other : ranks) {
      if (other != busiest) busiest->seconds += std::exchange(*other, {}).seconds;
    }
  }
}

Path path_between(const Load& giver, const Load& taker, const Network& network) {
  if (giver.node == taker.node) return network.within_node;
  Path path = network.between_nodes;
  const auto [less, more] = std::minmax(giver.bandwidth, taker.bandwidth);
  if (const double known = less > 0 ? less : more; known > 0) path.bandwidth = {known, known};
  return path;
}

/// What each second of a giver's work takes on a route.
struct Rates {
  Rates(const Load& giver, const Load& taker, const Path& path)
      : transfer(path.seconds(giver.movable) / giver.movable.seconds), solving(taker.speed.each / giver.speed.each) {
    const double bytes = (giver.movable.bytes.host + giver.movable.bytes.device) / giver.movable.seconds;
    refilling = 2 * bytes / static_cast<double>(taker.buffer_limit) * taker.speed.latency;
  }

  /// The slowest hides the others, but for one parcel.
  [[nodiscard]] double flow() const {
    return std::max({transfer, solving, refilling}) + std::min(transfer, solving) / parcels_per_route;
  }

  double transfer;
  double solving;
  double refilling;  ///< Each time that the taker's buffers turn over, it waits out a latency.
};

/// Tries to have every rank end by a deadline.
class Matching {
 public:
  Matching(std::span<const Load> loads, const Network& network, double deadline)
      : loads_(loads), network_(network), deadline_(deadline), flowing_(loads.size()) {
    for (const Load& load : loads) solved_.push_back(std::max(load.seconds, load.speed.latency));
    for (const Load& load : loads) plan_.finishes.push_back(load.seconds);
  }

  /// The busiest of `ranks`, which come first, fill up the idlest. Each route uses up one of its ends, so that no later
  /// one can close a cycle.
  void pair_off(std::span<const int> ranks) {
    auto taker = ranks.rbegin();
    for (const int giver : ranks) {
      while (excess(giver) > 0 && taker != ranks.rend()) {
        if (!has_room(*taker)) {
          ++taker;
        } else if (!open_route(giver, *taker)) {
          break;
        }
      }
    }
  }

  [[nodiscard]] bool meets_deadline() const { return feasible_ && std::ranges::max(plan_.finishes) <= deadline_; }
  [[nodiscard]] Plan take_plan() { return std::move(plan_); }

 private:
  [[nodiscard]] double excess(int rank) const { return plan_.finishes[rank] - deadline_; }

  [[nodiscard]] double solving_room(int rank) const { return deadline_ - network_.latency - solved_[rank]; }
  [[nodiscard]] double flowing_room(int rank) const {
    return deadline_ - network_.latency - loads_[rank].speed.latency - flowing_[rank];
  }

  [[nodiscard]] bool has_room(int rank) const {
    return loads_[rank].speed.each > 0 && excess(rank) < 0 && solving_room(rank) > 0 && flowing_room(rank) > 0;
  }

  /// False if it would not pay.
  bool open_route(int from, int to) {
    const Load& giver = loads_[from];
    if (giver.seconds - deadline_ > giver.movable.seconds || giver.speed.each <= 0) return false;
    const Path path = path_between(giver, loads_[to], network_);
    if (!path.pays_for(giver.movable)) return false;

    const Rates rates(giver, loads_[to], path);
    const double room = std::min(solving_room(to) / rates.solving, flowing_room(to) / rates.flow());
    const bool relieved = excess(from) < room;
    const double seconds = relieved ? excess(from) : room;
    plan_.routes.push_back({.from = from, .to = to, .seconds = seconds, .slowdown = rates.flow(), .path = path});

    solved_[to] += network_.latency + seconds * rates.solving;
    flowing_[to] += network_.latency + seconds * rates.flow();
    const double taker_finish = std::max(solved_[to], loads_[to].speed.latency + flowing_[to]);
    plan_.finishes[to] = relieved ? std::min(taker_finish, deadline_) : deadline_;
    plan_.finishes[from] = relieved ? deadline_ : plan_.finishes[from] - seconds;

    // All of a giver's routes share its one link.
    flowing_[from] += seconds * rates.transfer / link_use;
    feasible_ = feasible_ && flowing_[from] + loads_[to].speed.latency <= deadline_;
    return true;
  }

  std::span<const Load> loads_;
  const Network& network_;
  double deadline_;
  std::vector<double> solved_;   ///< When each rank's solver would end if it never had to wait.
  std::vector<double> flowing_;  ///< How long the work of its routes takes to leave it, or to get through it.
  bool feasible_ = true;
  Plan plan_;
};

/// The ranks of each node and then all of them, busiest first: work leaves a node only when that is full.
std::vector<std::vector<int>> neighbourhoods(std::span<const Load> loads) {
  std::vector<int> ranks(loads.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, std::greater{}, [&](int rank) { return loads[rank].seconds; });

  std::map<int, std::vector<int>> by_node;
  for (const int rank : ranks) by_node[loads[rank].node].push_back(rank);
  std::vector<std::vector<int>> groups;
  for (auto& [node, neighbours] : by_node) groups.push_back(std::move(neighbours));
  groups.push_back(std::move(ranks));
  return groups;
}

}  // namespace

std::vector<int> Plan::partners_of(int rank) const {
  std::vector<int> partners;
  for (const Route& route : routes) {
    if (route.from == rank || route.to == rank) partners.push_back(route.from == rank ? route.to : route.from);
  }
  return partners;
}

std::size_t own_slice_count(const Load& taker) {
  // A slice hides the latency of the next only if it lasts as long, and slices differ.
  constexpr double shortest = 1e-3;
  constexpr double most = 32;
  return static_cast<std::size_t>(std::clamp(taker.seconds / std::max(2 * taker.speed.latency, shortest), 1.0, most));
}

Work sum(std::span<const Work> problems) {
  Work total{.bytes = {}, .problems = 0};
  for (const Work& each : problems) {
    total = {total.seconds + each.seconds,
             {total.bytes.host + each.bytes.host, total.bytes.device + each.bytes.device},
             total.problems + each.problems};
  }
  return total;
}

bool is_worth_planning(double earliest, double latest, std::size_t ranks, const Network& network) {
  // Ranks that are equally fast meet half way.
  return is_gain(earliest, latest, 2 * (network.latency + network.planning * static_cast<double>(ranks)));
}

Plan make_plan(std::vector<Load> loads, const Network& network) {
  merge_sharers(loads);
  const std::vector<std::vector<int>> groups = neighbourhoods(loads);
  const double unaided = loads[groups.back().front()].seconds;

  Plan best = Matching(loads, network, unaided).take_plan();
  double missed = 0;
  double met = unaided;
  for (int step = 0; step < bisections; ++step) {
    const double deadline = (missed + met) / 2;
    Matching matching(loads, network, deadline);
    for (const std::vector<int>& group : groups) matching.pair_off(group);
    (matching.meets_deadline() ? met : missed) = deadline;
    if (matching.meets_deadline() && is_gain(deadline, unaided, network.latency)) best = matching.take_plan();
  }
  return best;
}

}  // namespace batcheig::mpi
