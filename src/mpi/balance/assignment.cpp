// From a giver's part of the plan, which is in seconds, to whole problems.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "mpi/balance/plan.hpp"

namespace batcheig::mpi {
namespace {

/// One of a giver's routes, as it is being filled with whole problems.
struct Outlet {
  const Route* route = nullptr;
  double room = 0;  ///< In the giver's seconds. Negative once it is overfilled.
  double planned_finish = 0;
  int givers = 0;  ///< Of its taker. Each may overfill its own route.

  [[nodiscard]] double finish_with(const Work& problem) const {
    const double overflow = (problem.seconds - room) * route->slowdown;
    return planned_finish + (overflow > 0 ? overflow * givers : overflow);
  }
};

class Dealer {
 public:
  Dealer(const Plan& plan, int rank, std::span<const Work> problems)
      : rank_(rank), problems_(problems), solvers_(problems.size(), rank), finish_(plan.finishes[rank]) {
    std::vector<int> givers(plan.finishes.size());
    for (const Route& route : plan.routes) ++givers[route.to];
    for (const Route& route : plan.routes) {
      if (route.from != rank) continue;
      outlets_.push_back({&route, route.seconds, plan.finishes[route.to], givers[route.to]});
      finish_ += route.seconds;
    }
  }

  /// Large problems go first, since they save the most time for each byte. Small ones then even out what is left.
  std::vector<int> deal() && {
    if (outlets_.empty()) return std::move(solvers_);
    std::vector<std::size_t> order(problems_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) { return problems_[k].seconds; });

    std::ranges::make_heap(outlets_, {}, &Outlet::room);
    for (const std::size_t k : order) send_if_it_fits(k);
    std::ranges::reverse(order);
    for (const std::size_t k : order) {
      if (solvers_[k] == rank_ && !send_if_it_helps(k)) break;
    }
    return std::move(solvers_);
  }

 private:
  void send_if_it_fits(std::size_t k) {
    if (problems_[k].seconds > outlets_.front().room || !outlets_.front().route->path.pays_for(problems_[k])) return;
    std::ranges::pop_heap(outlets_, {}, &Outlet::room);
    send(k, outlets_.back());
    std::ranges::push_heap(outlets_, {}, &Outlet::room);
  }

  /// False if no larger problem could help either.
  bool send_if_it_helps(std::size_t k) {
    const auto finish_with_it = [&](const Outlet& outlet) { return outlet.finish_with(problems_[k]); };
    Outlet& soonest = *std::ranges::min_element(outlets_, {}, finish_with_it);
    if (finish_with_it(soonest) >= finish_ - least_gain * problems_[k].seconds) return false;
    if (soonest.route->path.pays_for(problems_[k])) send(k, soonest);
    return true;
  }

  void send(std::size_t k, Outlet& outlet) {
    solvers_[k] = outlet.route->to;
    outlet.room -= problems_[k].seconds;
    finish_ -= problems_[k].seconds;
  }

  int rank_;
  std::span<const Work> problems_;
  std::vector<int> solvers_;
  double finish_;
  std::vector<Outlet> outlets_;
};

}  // namespace

std::vector<int> choose_solvers(const Plan& plan, int rank, std::span<const Work> problems) {
  return Dealer(plan, rank, problems).deal();
}

}  // namespace batcheig::mpi
