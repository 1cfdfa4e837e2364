#include "mpi/transfer/exchange.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include "cuda/devices.hpp"
#include "mpi/transfer/local_work.hpp"
#include "mpi/transfer/receiver.hpp"
#include "mpi/transfer/sender.hpp"

namespace batcheig::mpi {
namespace {

/// The rank may have one core only, which the solver needs. So a wait sleeps for a small part of the time that it has
/// lasted. A transfer, though, moves only while both its ends keep calling MPI.
class Patience {
 public:
  void bide(Activity activity) {
    using namespace std::chrono_literals;
    const Clock::time_point now = Clock::now();
    if (activity == Activity::stepped) last_step_ = now;
    const Clock::duration waited = now - last_step_;
    if (waited < (activity == Activity::transferring ? 10ms : 50us)) return;
    const Clock::duration longest = activity == Activity::transferring ? 50us : 1000us;
    std::this_thread::sleep_for(std::min(waited / 16, longest));
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_step_ = Clock::now();
};

class Exchange {
 public:
  Exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Orders& orders)
      : endpoint_(endpoint),
        solver_(solver),
        batch_(batch),
        orders_(orders),
        rank_(endpoint.comm.rank()),
        link_(endpoint.comm, orders.uses_nccl ? std::move(endpoint.nccl) : nullptr, orders.plan.partners_of(rank_)),
        traffic_{.transport = orders.uses_nccl ? Transport::nccl : Transport::mpi,
                 .rank = rank_,
                 .solvers = std::vector(batch.size(), rank_)} {
    outcomes_.problems.resize(batch.size());
  }

  Report run() {
    choose_what_to_give();
    OwnWork own = start_own_work();
    await_manifests();
    open_routes();
    follow_routes(own);
    link_.take_leave();
    collect_outcomes(own.finish());
    endpoint_.depot.trim(orders_.loads[rank_].buffer_limit);
    if (orders_.uses_nccl) hand_back_nccl();
    solve_what_is_left();
    return finish();
  }

 private:
  void choose_what_to_give() {
    const Movables& movables = orders_.movables;
    const std::vector<int> solvers = choose_solvers(orders_.plan, rank_, movables.work);
    std::map<int, std::vector<core::Task>> given;
    for (std::size_t k = 0; k < solvers.size(); ++k) {
      if (solvers[k] == rank_) continue;
      given[solvers[k]].push_back(movables.tasks[k]);
      traffic_.solvers[movables.tasks[k].index] = solvers[k];
      packing_gpu_ = std::max(packing_gpu_, core::home_of_arrays(movables.tasks[k]));
    }
    for (const Route& route : orders_.plan.routes) {
      if (route.from != rank_) continue;
      std::vector<core::Task>& tasks = given[route.to];
      std::ranges::stable_sort(tasks, std::less{}, [](const core::Task& task) { return task.b.data; });
      const Manifest manifest{.request = batch_.request,
                              .scalar = batch_.scalar(),
                              .allowance = allowance_of(route, orders_.plan, orders_.loads)};
      givers_.emplace_back(route.to, manifest, std::move(tasks));
    }
  }

  OwnWork start_own_work() {
    const bool takes = std::ranges::count(orders_.plan.routes, rank_, &Route::to) > 0;
    OwnWork own(solver_, batch_, problems_of(rank_), takes ? own_slice_count(orders_.loads[rank_]) : 1);
    own.advance();
    return own;
  }

  [[nodiscard]] std::vector<std::size_t> problems_of(int solver) const {
    std::vector<std::size_t> problems;
    for (std::size_t k = 0; k < batch_.size(); ++k) {
      if (traffic_.solvers[k] == solver) problems.push_back(k);
    }
    return problems;
  }

  void await_manifests() {
    for (const Route& route : orders_.plan.routes) {
      if (route.to != rank_) continue;
      takers_.emplace_back(endpoint_.comm, route.from, link_.uses_nccl() ? endpoint_.nccl_gpu : core::on_host);
    }
  }

  void open_routes() {
    const bool has_buffers = try_to_prepare();
    Requests sending;
    for (Giver& giver : givers_) giver.open(link_, has_buffers, sending);
    for (Taker& taker : takers_) taker.open(link_, has_buffers, sending);
    sending.wait();
  }

  bool try_to_prepare() try {
    const auto hand_out = [&](Shelves shelves) {
      for (Giver& giver : givers_) giver.take_buffers(shelves);
      for (Taker& taker : takers_) taker.take_buffers(shelves);
      return shelves.used();
    };
    hand_out(Shelves(endpoint_.depot.reserve(hand_out(Shelves()), site_of_device_arrays())));
    if (packing_gpu_ != core::on_host && batch_.request.stream != nullptr) {
      cuda::make_fence(batch_.request.stream, orders_.movables.tasks)->wait();
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }

  /// Without NCCL, the giver's GPU writes them straight to pinned memory, and the taker solves them from the host's.
  [[nodiscard]] Site site_of_device_arrays() const {
    if (link_.uses_nccl()) return {Site::Kind::device, endpoint_.nccl_gpu};
    return packing_gpu_ != core::on_host ? Site{Site::Kind::pinned, packing_gpu_} : Site{};
  }

  void follow_routes(OwnWork& own) {
    Patience patience;
    while (true) {
      link_.advance();
      Activity busiest = Activity::finished;
      for (Giver& giver : givers_) busiest = std::max(busiest, giver.advance(link_, endpoint_.depot));
      for (Taker& taker : takers_) busiest = std::max(busiest, taker.advance(link_, endpoint_.depot, solver_));
      if (busiest == Activity::finished) return;
      patience.bide(own.advance() ? Activity::stepped : busiest);
    }
  }

  void collect_outcomes(std::vector<OwnWork::Slice>& slices) {
    traffic_.solvers.assign(batch_.size(), nobody);
    for (OwnWork::Slice& slice : slices) record(slice.problems, slice.job.wait());
    for (const Giver& giver : givers_) {
      for (const auto& [index, report] : giver.outcomes()) {
        outcomes_.problems[index] = report;
        traffic_.solvers[index] = giver.taker();
      }
    }
    for (const Taker& taker : takers_) {
      for (const batcheig::Report& report : taker.reports()) {
        add_effort(report, outcomes_);
        traffic_.received += report.size();
      }
    }
  }

  void record(std::span<const std::size_t> indices, const batcheig::Report& report) {
    add_effort(report, outcomes_);
    for (std::size_t k = 0; k < indices.size(); ++k) {
      outcomes_.problems[indices[k]] = report[k];
      traffic_.solvers[indices[k]] = rank_;
    }
  }

  /// One rank's failure ends the use of NCCL on all.
  void hand_back_nccl() try {
    endpoint_.nccl = link_.close();
    endpoint_.comm.agree_on([&] {
      if (!link_.failure().empty()) throw std::runtime_error("NCCL has failed: " + link_.failure());
    });
  } catch (const std::runtime_error&) {
    endpoint_.nccl.reset();
    endpoint_.nccl_has_failed = true;
    if (orders_.needs_nccl) throw;
  }

  void solve_what_is_left() {
    const std::vector<std::size_t> left = problems_of(nobody);
    if (!left.empty()) record(left, batch_.submit(solver_, left).wait());
  }

  Report finish() {
    outcomes_.failures = batch_.size() - std::ranges::count(outcomes_.problems, Status::ok, &ProblemReport::status);
    traffic_.bytes_sent = link_.bytes_sent();
    return {batcheig::Report(std::make_shared<const batcheig::Report::Contents>(std::move(outcomes_))),
            std::make_shared<const Report::Traffic>(std::move(traffic_))};
  }

  static constexpr int nobody = -1;

  Endpoint& endpoint_;
  Solver& solver_;
  const Batch& batch_;
  const Orders& orders_;
  int rank_;
  Link link_;
  std::deque<Giver> givers_;
  std::deque<Taker> takers_;
  core::Location packing_gpu_ = core::on_host;
  batcheig::Report::Contents outcomes_;
  Report::Traffic traffic_;
};

}  // namespace

Report exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Orders& orders) {
  return Exchange(endpoint, solver, batch, orders).run();
}

}  // namespace batcheig::mpi
