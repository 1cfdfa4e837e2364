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

/// Polling must not take the rank's only core from the solver, so each pause sleeps for a sixteenth of the wait so far.
/// Pauses are shorter during a transfer, which progresses only while both ends call MPI.
class Backoff {
 public:
  void pause(Activity activity) {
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
  Exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Decision& decision)
      : endpoint_(endpoint),
        solver_(solver),
        batch_(batch),
        decision_(decision),
        rank_(endpoint.comm.rank()),
        channel_(endpoint.comm, decision.uses_nccl ? std::move(endpoint.nccl) : nullptr,
                 decision.plan.partners_of(rank_)),
        traffic_{.transport = decision.uses_nccl ? Transport::nccl : Transport::mpi,
                 .rank = rank_,
                 .solved_by = std::vector(batch.size(), rank_)},
        failure_(decision.nccl_failure) {
    outcomes_->size = batch.size();
  }

  Report run() {
    create_senders();
    LocalWork local = start_local_work();
    receive_headers();
    open_migrations();
    run_migrations(local);
    channel_.announce_done();
    close_migrations();
    collect_outcomes(local.finish());
    failure_.keep(local.failure().c_str());
    endpoint_.buffer_pool.trim(decision_.loads[rank_].buffer_limit);
    if (decision_.uses_nccl) release_nccl();
    solve_what_is_left();
    return finish();
  }

 private:
  void create_senders() {
    const MovableProblems& movables = decision_.movables;
    const std::vector<int> solved_by = assign_ranks(decision_.plan, rank_, movables.work);
    std::map<int, std::vector<core::Stack>> problems_for;
    for (std::size_t k = 0; k < solved_by.size(); ++k) {
      if (solved_by[k] == rank_) continue;
      problems_for[solved_by[k]].push_back(movables.problems[k]);
      traffic_.solved_by[movables.problems[k].index] = solved_by[k];
      packing_gpu_ = std::max(packing_gpu_, core::home_of_arrays(movables.problems[k]));
    }
    for (const Migration& migration : decision_.plan.migrations) {
      if (migration.from != rank_) continue;
      std::vector<core::Stack>& problems = problems_for[migration.to];
      std::ranges::stable_sort(problems, std::less{}, [](const core::Stack& problem) { return problem.b.data; });
      const MigrationHeader header{.request = batch_.request,
                                   .scalar = batch_.scalar(),
                                   .quota = quota_of(migration, decision_.plan, decision_.loads)};
      senders_.emplace_back(migration.to, header, std::move(problems));
    }
  }

  LocalWork start_local_work() {
    const bool receives = std::ranges::count(decision_.plan.migrations, rank_, &Migration::to) > 0;
    LocalWork local(solver_, batch_, problems_of(rank_), receives ? local_slice_count(decision_.loads[rank_]) : 1);
    local.advance();
    return local;
  }

  [[nodiscard]] std::vector<std::size_t> problems_of(int rank) const {
    std::vector<std::size_t> problems;
    for (std::size_t k = 0; k < batch_.size(); ++k) {
      if (traffic_.solved_by[k] == rank) problems.push_back(k);
    }
    return problems;
  }

  void receive_headers() {
    for (const Migration& migration : decision_.plan.migrations) {
      if (migration.to != rank_) continue;
      receivers_.emplace_back(endpoint_.comm, migration.from,
                              channel_.uses_nccl() ? endpoint_.nccl_gpu : core::on_host);
    }
  }

  void open_migrations() {
    const FailureText preparation = try_to_prepare();
    failure_.keep(preparation.c_str());
    Requests sending;
    for (Sender& sender : senders_) sender.open(channel_, preparation.empty(), sending);
    for (Receiver& receiver : receivers_) receiver.open(channel_, preparation, sending);
    sending.wait();
  }

  void close_migrations() {
    for (Sender& sender : senders_) failure_.keep(sender.close().c_str());
    for (Receiver& receiver : receivers_) failure_.keep(receiver.close().c_str());
  }

  /// Reserves the buffers, and waits for the caller's stream and the legacy one. Returns why that failed, or an empty
  /// text.
  FailureText try_to_prepare() try {
    const auto hand_out = [&](BumpAllocator allocator) {
      for (Sender& sender : senders_) sender.take_buffers(allocator);
      for (Receiver& receiver : receivers_) receiver.take_buffers(allocator);
      return allocator.used();
    };
    hand_out(BumpAllocator(endpoint_.buffer_pool.reserve(hand_out(BumpAllocator()), location_of_device_arrays())));
    if (senders_.empty()) return {};
    const auto fence = cuda::make_fence(batch_.request.stream, decision_.movables.problems, /*may_move=*/true);
    if (fence != nullptr) fence->wait();
    return {};
  } catch (const std::exception& error) {
    FailureText failure;
    failure.keep("cannot prepare to exchange problems", error);
    return failure;
  }

  /// Without NCCL, the sender's GPU packs device arrays into pinned memory, and the receiver gets them in host memory.
  [[nodiscard]] BufferLocation location_of_device_arrays() const {
    if (channel_.uses_nccl()) return {BufferLocation::Kind::device, endpoint_.nccl_gpu};
    return packing_gpu_ != core::on_host ? BufferLocation{BufferLocation::Kind::pinned, packing_gpu_}
                                         : BufferLocation{};
  }

  void run_migrations(LocalWork& local) {
    Backoff backoff;
    while (true) {
      channel_.advance();
      Activity busiest = Activity::finished;
      for (Sender& sender : senders_) busiest = std::max(busiest, sender.advance(channel_, endpoint_.buffer_pool));
      for (Receiver& receiver : receivers_)
        busiest = std::max(busiest, receiver.advance(channel_, endpoint_.buffer_pool, solver_));
      if (busiest == Activity::finished) return;
      backoff.pause(local.advance() ? Activity::stepped : busiest);
    }
  }

  void collect_outcomes(std::vector<LocalWork::Slice>& slices) {
    traffic_.solved_by.assign(batch_.size(), unsolved);
    for (LocalWork::Slice& slice : slices) record(slice.problems, slice.job.wait());
    for (const Sender& sender : senders_) {
      for (const auto& [index, report] : sender.outcomes()) record(index, report, sender.receiver());
    }
    for (const Receiver& receiver : receivers_) {
      for (const batcheig::Report& report : receiver.reports()) {
        add_statistics(report, *outcomes_);
        traffic_.received += report.size();
      }
    }
  }

  void record(std::span<const std::size_t> indices, const batcheig::Report& report) {
    add_statistics(report, *outcomes_);
    failure_.keep(report.cause());
    for (std::size_t k = 0; k < indices.size(); ++k) record(indices[k], report[k], rank_);
  }

  void record(std::size_t index, const ProblemReport& report, int solved_by) {
    outcomes_->add({.index = static_cast<std::uint32_t>(index), .count = 1, .report = report});
    traffic_.solved_by[index] = solved_by;
  }

  /// If NCCL has failed on any rank, all ranks stop using it.
  void release_nccl() try {
    endpoint_.nccl = channel_.close();
    endpoint_.comm.agree_on([&] {
      if (!channel_.failure().empty()) throw std::runtime_error("NCCL has failed: " + channel_.failure());
    });
  } catch (const std::runtime_error& error) {
    endpoint_.nccl.reset();
    endpoint_.nccl_failure.keep(error.what());
    failure_.keep(error.what());
    if (decision_.needs_nccl) throw;
  }

  void solve_what_is_left() {
    const std::vector<std::size_t> left = problems_of(unsolved);
    if (!left.empty()) record(left, batch_.submit(solver_, left).wait());
  }

  Report finish() {
    outcomes_->cause = failure_.c_str();
    traffic_.bytes_sent = channel_.bytes_sent();
    return {batcheig::Report(outcomes_), std::make_shared<const Report::Traffic>(std::move(traffic_))};
  }

  static constexpr int unsolved = -1;

  Endpoint& endpoint_;
  Solver& solver_;
  const Batch& batch_;
  const Decision& decision_;
  int rank_;
  Channel channel_;
  std::deque<Sender> senders_;
  std::deque<Receiver> receivers_;
  core::Location packing_gpu_ = core::on_host;
  std::shared_ptr<batcheig::Report::Contents> outcomes_ = std::make_shared<batcheig::Report::Contents>();
  Report::Traffic traffic_;
  FailureText failure_;
};

}  // namespace

Report exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Decision& decision) {
  return Exchange(endpoint, solver, batch, decision).run();
}

}  // namespace batcheig::mpi
