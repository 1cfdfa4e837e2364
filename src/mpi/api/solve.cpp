// The collective solve: the ranks compare their loads, and if those are uneven, plan and exchange.
#include <algorithm>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "mpi/api/collective.hpp"
#include "mpi/api/context.hpp"
#include "mpi/transfer/exchange.hpp"

namespace batcheig::mpi {
namespace {

Transport transport_from_environment() {
  const char* name = std::getenv("BATCHEIG_TRANSPORT");
  if (name == nullptr || *name == '\0') return Transport::automatic;
  for (const Transport transport : {Transport::automatic, Transport::mpi, Transport::nccl}) {
    if (std::string_view(name) == to_string(transport)) return transport;
  }
  throw std::invalid_argument("BATCHEIG_TRANSPORT is \"" + std::string(name) + "\", but must be auto, mpi or nccl");
}

template <class Enum>
void check_option(const std::string& field, Enum value, Enum last) {
  if (value >= Enum::automatic && value <= last) return;
  throw std::invalid_argument("option " + field + " has the unknown value " + std::to_string(static_cast<int>(value)));
}

Options with_defaults(Options options) {
  check_option("transport", options.transport, Transport::nccl);
  check_option("balance", options.balance, Balance::always);
  if (!(options.bandwidth >= 0)) throw std::invalid_argument("option bandwidth is negative or NaN");
  if (static_cast<std::ptrdiff_t>(options.buffer_limit) < 0)
    throw std::invalid_argument("option buffer_limit is negative");
  if (options.transport == Transport::automatic) options.transport = transport_from_environment();
  if (options.buffer_limit == 0) options.buffer_limit = default_buffer_limit;
  return options;
}

/// What each rank sends once the loads are known to be uneven.
struct RankInfo {
  RankLoad load;
  std::size_t gpus = 0;
};

bool each_has_own_gpu(const std::vector<RankInfo>& ranks) {
  std::set<std::pair<int, std::uint64_t>> taken;
  return std::ranges::all_of(ranks, [&](const RankInfo& rank) {
    return rank.gpus == 1 && taken.emplace(rank.load.node, rank.load.gpu).second;
  });
}

class CollectiveSolve {
 public:
  CollectiveSolve(Context& context, Solver* solver) : context_(context), solver_(solver) {}

  Report run(const std::function<Arguments()>& arguments) {
    start_call(arguments);
    if (options_.transport == Transport::nccl) join_nccl();
    if (!needs_plan()) return solve_locally();

    const Sample sample = std::ranges::max(headers_, {}, &CallHeader::seconds).sample;
    ranks_ = context_.comm.ask([&] { return describe_rank(sample); });
    choose_transport_and_plan();
    return decision_.plan.migrations.empty() ? solve_locally() : exchange(context_, *solver_, batch_, decision_);
  }

 private:
  void start_call(const std::function<Arguments()>& arguments) {
    const auto header = [&]() -> CallHeader {
      const Arguments given = arguments();
      batch_ = given.batch;
      options_ = with_defaults(given.options);
      CallHeader mine{.transport = options_.transport, .balance = options_.balance};
      if (solver_ == nullptr && context_.is_placed()) solver_ = &context_.own_solver();
      mine.lacks_placement = solver_ == nullptr;
      if (mine.lacks_placement) return mine;

      mine.seconds = batch_.estimate(*solver_);
      batch_.check_outputs();
      mine.sample = batch_.sample();
      mine.has_nccl = context_.nccl != nullptr && gpus_of(*solver_) == std::vector{context_.nccl_gpu};
      return mine;
    };
    headers_ = context_.start_call(header);
    if (std::ranges::none_of(headers_, &CallHeader::lacks_placement)) return;
    context_.place();
    headers_ = context_.start_call(header);
  }

  void join_nccl() {
    if (!std::ranges::all_of(headers_, &CallHeader::has_nccl)) context_.join_nccl(gpus_of(*solver_));
    decision_.uses_nccl = true;
    decision_.needs_nccl = options_.transport == Transport::nccl;
  }

  /// NCCL is not tried again once it has failed, but each call that has to do without it says why.
  bool try_to_join_nccl() {
    try {
      if (context_.nccl_failure.empty()) join_nccl();
    } catch (const BackendUnavailable& error) {
      context_.nccl_failure.keep(error.what());
    }
    decision_.nccl_failure = context_.nccl_failure;
    return decision_.uses_nccl;
  }

  [[nodiscard]] bool needs_plan() const {
    const auto [idlest, busiest] = std::ranges::minmax(headers_, {}, &CallHeader::seconds);
    return options_.balance != Balance::never &&
           is_worth_planning(idlest.seconds, busiest.seconds, headers_.size(), network(mpi_network));
  }

  [[nodiscard]] const Network& network(const Network& real) const {
    return options_.balance == Balance::always ? free_network : real;
  }

  RankInfo describe_rank(const Sample& sample) {
    const std::vector<core::Location> gpus = gpus_of(*solver_);
    const core::Location gpu = gpus.empty() ? core::on_host : gpus.front();
    RankLoad load{.seconds = headers_[context_.comm.rank()].seconds,
                  .speed = speed_of(*solver_, sample),
                  .bandwidth = options_.bandwidth,
                  .node = context_.node,
                  .buffer_limit = options_.buffer_limit};
    if (!gpus.empty()) load.gpu = std::ranges::find(gpu_infos(), gpu, &GpuInfo::ordinal)->identity;
    if (options_.balance == Balance::always) load.speed.latency = load.bandwidth = 0;

    decision_.movables =
        find_movables(batch_.locate(gpu), batch_.scalar(), std::max(load.seconds - load.speed.latency, 0.0));
    load.movable = sum(decision_.movables.work);
    return {.load = load, .gpus = gpus.size()};
  }

  /// NCCL takes seconds to start, so it is started only when a plan sends device arrays.
  void choose_transport_and_plan() {
    if (options_.transport == Transport::automatic && each_has_own_gpu(ranks_)) {
      plan(nccl_network);
      const auto sends_device_arrays = [&](const Migration& migration) {
        return ranks_[migration.from].load.movable.bytes.device > 0;
      };
      if (std::ranges::any_of(decision_.plan.migrations, sends_device_arrays) && try_to_join_nccl()) return;
    }
    plan(decision_.uses_nccl ? nccl_network : mpi_network);
  }

  void plan(const Network& real) {
    const bool ignores_sharing = options_.balance == Balance::always || options_.transport == Transport::nccl;
    decision_.loads.clear();
    for (const RankInfo& each : ranks_) {
      decision_.loads.push_back(each.load);
      if (ignores_sharing) decision_.loads.back().gpu = 0;
    }
    decision_.plan = make_plan(decision_.loads, network(real));
  }

  Report solve_locally() {
    const Report::Traffic none{decision_.uses_nccl ? Transport::nccl : Transport::mpi, context_.comm.rank()};
    batcheig::Report report = batch_.solve(*solver_);
    if (!decision_.nccl_failure.empty()) report = with_cause(report, decision_.nccl_failure.c_str());
    return {std::move(report), std::make_shared<const Report::Traffic>(none)};
  }

  Context& context_;
  Solver* solver_;
  Batch batch_;
  Options options_;
  std::vector<CallHeader> headers_;
  std::vector<RankInfo> ranks_;
  Decision decision_;
};

}  // namespace

Report solve(Solver* solver, MPI_Comm comm, const std::function<Arguments()>& arguments) {
  return CollectiveSolve(Context::of(comm), solver).run(arguments);
}

}  // namespace batcheig::mpi
