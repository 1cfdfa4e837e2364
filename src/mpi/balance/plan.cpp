#include "mpi/balance/plan.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

namespace batcheig::mpi {
namespace {

/// The fraction of the time for which a network link can be kept busy.
constexpr double link_use = 0.8;

/// Halvings of the interval in which the best finishing time lies.
constexpr int bisections = 16;

bool is_gain(double sooner, double later, double cost) { return later - sooner > std::max(least_gain * later, cost); }

/// Ranks that share a GPU count as one. The busiest takes on their whole load, and the others neither send nor receive.
void merge_sharers(std::vector<RankLoad>& loads) {
  std::map<std::pair<int, std::uint64_t>, std::vector<RankLoad*>> sharers;
  for (RankLoad& load : loads) {
    if (load.gpu != 0) sharers[{load.node, load.gpu}].push_back(&load);
  }
  for (const auto& [gpu, ranks] : sharers) {
    RankLoad* const busiest = std::ranges::max(ranks, {}, &RankLoad::seconds);
    for (RankLoad* const other : ranks) {
      if (other != busiest) busiest->seconds += std::exchange(*other, {}).seconds;
    }
  }
}

Path path_between(const RankLoad& sender, const RankLoad& receiver, const Network& network) {
  if (sender.node == receiver.node) return network.within_node;
  Path path = network.between_nodes;
  const auto [less, more] = std::minmax(sender.bandwidth, receiver.bandwidth);
  if (const double known = less > 0 ? less : more; known > 0) path.bandwidth = {known, known};
  return path;
}

/// The time that each step of a migration takes, for one second of the sender's work.
struct Rates {
  Rates(const RankLoad& sender, const RankLoad& receiver, const Path& path)
      : transfer(path.seconds(sender.movable) / sender.movable.seconds),
        solving(receiver.speed.each / sender.speed.each) {
    const double bytes = (sender.movable.bytes.host + sender.movable.bytes.device) / sender.movable.seconds;
    refilling = 2 * bytes / static_cast<double>(receiver.buffer_limit) * receiver.speed.latency;
  }

  /// The steps overlap, so the slowest sets the pace. Only one chunk's worth of overlap is lost.
  [[nodiscard]] double flow() const {
    return std::max({transfer, solving, refilling}) + std::min(transfer, solving) / chunks_per_migration;
  }

  double transfer;
  double solving;
  double refilling;  ///< The receiver pays its solver's latency each time that its buffers are refilled.
};

/// Matches senders with receivers, so that every rank ends by a deadline if that is possible.
class Matching {
 public:
  Matching(std::span<const RankLoad> loads, const Network& network, double deadline)
      : loads_(loads), network_(network), deadline_(deadline), flowing_(loads.size()) {
    for (const RankLoad& load : loads) solved_.push_back(std::max(load.seconds, load.speed.latency));
    for (const RankLoad& load : loads) plan_.finishes.push_back(load.seconds);
  }

  /// `ranks` is sorted busiest first, and the busiest send to the idlest. Each migration either takes all of its
  /// sender's excess or fills its receiver, so the migrations cannot form a cycle.
  void match_ranks(std::span<const int> ranks) {
    auto receiver = ranks.rbegin();
    for (const int sender : ranks) {
      while (excess(sender) > 0 && receiver != ranks.rend()) {
        if (!has_room(*receiver)) {
          ++receiver;
        } else if (!open_migration(sender, *receiver)) {
          break;
        }
      }
    }
  }

  [[nodiscard]] bool meets_deadline() const { return feasible_ && std::ranges::max(plan_.finishes) <= deadline_; }
  [[nodiscard]] BalancePlan take_plan() { return std::move(plan_); }

 private:
  [[nodiscard]] double excess(int rank) const { return plan_.finishes[rank] - deadline_; }

  [[nodiscard]] double solving_room(int rank) const { return deadline_ - network_.latency - solved_[rank]; }
  [[nodiscard]] double flowing_room(int rank) const {
    return deadline_ - network_.latency - loads_[rank].speed.latency - flowing_[rank];
  }

  [[nodiscard]] bool has_room(int rank) const {
    return loads_[rank].speed.each > 0 && excess(rank) < 0 && solving_room(rank) > 0 && flowing_room(rank) > 0;
  }

  /// Returns false, and adds nothing, if the migration would not save time.
  bool open_migration(int from, int to) {
    const RankLoad& sender = loads_[from];
    if (sender.seconds - deadline_ > sender.movable.seconds || sender.speed.each <= 0) return false;
    const Path path = path_between(sender, loads_[to], network_);
    if (!path.pays_for(sender.movable)) return false;

    const Rates rates(sender, loads_[to], path);
    const double room = std::min(solving_room(to) / rates.solving, flowing_room(to) / rates.flow());
    const bool covers_excess = excess(from) < room;
    const double seconds = covers_excess ? excess(from) : room;
    plan_.migrations.push_back({.from = from, .to = to, .seconds = seconds, .slowdown = rates.flow(), .path = path});

    solved_[to] += network_.latency + seconds * rates.solving;
    flowing_[to] += network_.latency + seconds * rates.flow();
    const double receiver_finish = std::max(solved_[to], loads_[to].speed.latency + flowing_[to]);
    plan_.finishes[to] = covers_excess ? std::min(receiver_finish, deadline_) : deadline_;
    plan_.finishes[from] = covers_excess ? deadline_ : plan_.finishes[from] - seconds;

    // All of a sender's migrations share its network link.
    flowing_[from] += seconds * rates.transfer / link_use;
    feasible_ = feasible_ && flowing_[from] + loads_[to].speed.latency <= deadline_;
    return true;
  }

  std::span<const RankLoad> loads_;
  const Network& network_;
  double deadline_;
  std::vector<double> solved_;   ///< When each rank's solver would end if it never had to wait.
  std::vector<double> flowing_;  ///< How long each rank is busy with its migrations.
  bool feasible_ = true;
  BalancePlan plan_;
};

/// The ranks of each node and then all of them, busiest first: work leaves a node only when that is full.
std::vector<std::vector<int>> rank_groups(std::span<const RankLoad> loads) {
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

std::vector<int> BalancePlan::partners_of(int rank) const {
  std::vector<int> partners;
  for (const Migration& migration : migrations) {
    if (migration.from == rank || migration.to == rank)
      partners.push_back(migration.from == rank ? migration.to : migration.from);
  }
  return partners;
}

std::size_t local_slice_count(const RankLoad& receiver) {
  // A slice must last long enough to hide the latency of the next. The factor of two allows for uneven slices.
  constexpr double shortest = 1e-3;
  constexpr double most = 32;
  return static_cast<std::size_t>(
      std::clamp(receiver.seconds / std::max(2 * receiver.speed.latency, shortest), 1.0, most));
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
  // Two equally fast ranks save only half of their difference, so that must be twice the cost.
  return is_gain(earliest, latest, 2 * (network.latency + network.planning * static_cast<double>(ranks)));
}

BalancePlan make_plan(std::vector<RankLoad> loads, const Network& network) {
  merge_sharers(loads);
  const std::vector<std::vector<int>> groups = rank_groups(loads);
  const double unbalanced = loads[groups.back().front()].seconds;

  BalancePlan best = Matching(loads, network, unbalanced).take_plan();
  double missed = 0;
  double met = unbalanced;
  for (int step = 0; step < bisections; ++step) {
    const double deadline = (missed + met) / 2;
    Matching matching(loads, network, deadline);
    for (const std::vector<int>& group : groups) matching.match_ranks(group);
    (matching.meets_deadline() ? met : missed) = deadline;
    if (matching.meets_deadline() && is_gain(deadline, unbalanced, network.latency)) best = matching.take_plan();
  }
  return best;
}

}  // namespace batcheig::mpi
