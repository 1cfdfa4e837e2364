// The plan says how many seconds of work a sender migrates. This file picks the problems that make up those seconds.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "mpi/balance/plan.hpp"

namespace batcheig::mpi {
namespace {

/// One of a sender's migrations, as it is being filled with whole problems.
struct Destination {
  const Migration* migration = nullptr;
  double room = 0;  ///< In the sender's seconds. Negative once it is overfilled.
  double planned_finish = 0;
  int senders = 0;  ///< How many senders its receiver has. Each may overfill its migration.

  [[nodiscard]] double finish_with(const Work& problem) const {
    const double overflow = (problem.seconds - room) * migration->slowdown;
    return planned_finish + (overflow > 0 ? overflow * senders : overflow);
  }
};

class Assigner {
 public:
  Assigner(const BalancePlan& plan, int rank, std::span<const Work> problems)
      : rank_(rank), problems_(problems), solved_by_(problems.size(), rank), finish_(plan.finishes[rank]) {
    std::vector<int> senders(plan.finishes.size());
    for (const Migration& migration : plan.migrations) ++senders[migration.to];
    for (const Migration& migration : plan.migrations) {
      if (migration.from != rank) continue;
      destinations_.push_back({&migration, migration.seconds, plan.finishes[migration.to], senders[migration.to]});
      finish_ += migration.seconds;
    }
  }

  /// Large problems go first, since they save the most time for each byte. Small ones then even out what is left.
  std::vector<int> assign() && {
    if (destinations_.empty()) return std::move(solved_by_);
    std::vector<std::size_t> order(problems_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) { return problems_[k].seconds; });

    std::ranges::make_heap(destinations_, {}, &Destination::room);
    for (const std::size_t k : order) send_if_it_fits(k);
    std::ranges::reverse(order);
    for (const std::size_t k : order) {
      if (solved_by_[k] == rank_ && !send_if_it_helps(k)) break;
    }
    return std::move(solved_by_);
  }

 private:
  void send_if_it_fits(std::size_t k) {
    if (problems_[k].seconds > destinations_.front().room ||
        !destinations_.front().migration->path.pays_for(problems_[k]))
      return;
    std::ranges::pop_heap(destinations_, {}, &Destination::room);
    send(k, destinations_.back());
    std::ranges::push_heap(destinations_, {}, &Destination::room);
  }

  /// Returns false if moving this problem, or any larger one, would not end the call sooner.
  bool send_if_it_helps(std::size_t k) {
    const auto finish_with_it = [&](const Destination& destination) { return destination.finish_with(problems_[k]); };
    Destination& soonest = *std::ranges::min_element(destinations_, {}, finish_with_it);
    if (finish_with_it(soonest) >= finish_ - least_gain * problems_[k].seconds) return false;
    if (soonest.migration->path.pays_for(problems_[k])) send(k, soonest);
    return true;
  }

  void send(std::size_t k, Destination& destination) {
    solved_by_[k] = destination.migration->to;
    destination.room -= problems_[k].seconds;
    finish_ -= problems_[k].seconds;
  }

  int rank_;
  std::span<const Work> problems_;
  std::vector<int> solved_by_;
  double finish_;
  std::vector<Destination> destinations_;
};

}  // namespace

std::vector<int> assign_ranks(const BalancePlan& plan, int rank, std::span<const Work> problems) {
  return Assigner(plan, rank, problems).assign();
}

}  // namespace batcheig::mpi
