#include "mpi/api/context.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "cpu/threading/cores.hpp"
#include "mpi/api/node_sharing.hpp"

namespace batcheig::mpi {
namespace {

/// Each context is an attribute of its communicator, and is destroyed when that is freed. MPI_Finalize deletes only the
/// attributes of MPI_COMM_SELF, so an extra one there destroys the remaining contexts while MPI and CUDA still work.
class Registry {
 public:
  static Registry& of_process() {
    static auto* const registry = new Registry;
    return *registry;
  }

  Context& context_of(MPI_Comm comm) {
    Context* context = nullptr;
    int found = 0;
    require_success(MPI_Comm_get_attr(comm, key_, &context, &found));
    if (found != 0) return *context;

    std::list<Context> made;
    context = &made.emplace_back(comm);
    require_success(MPI_Comm_set_attr(comm, key_, context));
    const std::lock_guard lock(mutex_);
    contexts_.splice(contexts_.end(), made);
    return *context;
  }

 private:
  Registry() {
    const auto end_one = [](MPI_Comm, int, void* context, void*) { return of_process().end(context); };
    const auto end_all = [](MPI_Comm, int, void*, void*) { return of_process().end(nullptr); };
    int last_key = 0;
    require_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_one, &key_, nullptr));
    require_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_all, &last_key, nullptr));
    require_success(MPI_Comm_set_attr(MPI_COMM_SELF, last_key, nullptr));
  }

  /// Destroys a context, unless it is gone already. Null destroys all in order of creation, on which the ranks agree.
  int end(const void* context) {
    std::list<Context> ending;
    std::unique_lock lock(mutex_);
    for (auto next = contexts_.begin(); next != contexts_.end();) {
      const auto candidate = next++;
      if (context == nullptr || context == &*candidate) ending.splice(ending.end(), contexts_, candidate);
    }
    lock.unlock();
    while (!ending.empty()) ending.pop_front();
    return MPI_SUCCESS;
  }

  int key_ = MPI_KEYVAL_INVALID;
  std::mutex mutex_;
  std::list<Context> contexts_;
};

/// These errors are thrown on this rank only, since there is no communicator to share them over.
void require_usable(MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0) throw std::invalid_argument("MPI_Init has not been called");
  if (ended != 0) throw std::invalid_argument("MPI_Finalize has been called");
  if (comm == MPI_COMM_NULL) throw std::invalid_argument("the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  require_success(MPI_Comm_test_inter(comm, &joins_two_groups));
  if (joins_two_groups != 0) throw std::invalid_argument("the communicator is an inter-communicator");
}

const char* to_string(CallKind kind) {
  return std::array{"solve_batch", "place", "make_solver", "allgather_values"}[static_cast<std::size_t>(kind)];
}

template <class Field>
void require_same(const std::vector<CallHeader>& headers, Field CallHeader::*field, const std::string& name) {
  const Field first = headers.front().*field;
  const auto other = std::ranges::find_if(headers, [&](const CallHeader& each) { return each.*field != first; });
  if (other == headers.end()) return;
  throw InvalidCall(static_cast<int>(other - headers.begin()),
                    name + " is " + to_string((*other).*field) + ", but on rank 0 it is " + to_string(first));
}

RankResources resources_of_this_rank() {
  RankResources resources;
  for (const GpuInfo& info : gpu_infos()) resources.infos.at(resources.gpu_count++) = info;
  sched_getaffinity(0, sizeof(resources.mask), &resources.mask);
  resources.cores = cpu::core_count();
  resources.most_threads = cpu::team_limit();
  return resources;
}

}  // namespace

const std::vector<GpuInfo>& gpu_infos() {
  static const std::vector<GpuInfo> infos = visible_gpus();
  return infos;
}

Context& Context::of(MPI_Comm comm) {
  require_usable(comm);
  return Registry::of_process().context_of(comm);
}

Context::Context(MPI_Comm callers) : Endpoint(callers), node_comm_(comm.on_this_node()) {
  node = node_comm_.allgather(comm.rank()).front();
}

std::vector<CallHeader> Context::start_call(const std::function<CallHeader()>& header) const {
  std::vector<CallHeader> headers = comm.ask(header);
  require_same(headers, &CallHeader::kind, "the call");
  require_same(headers, &CallHeader::transport, "transport");
  require_same(headers, &CallHeader::balance, "balance");
  return headers;
}

const Placement& Context::place() {
  if (placement_) return *placement_;
  RankResources mine;
  comm.agree_on([&] { mine = resources_of_this_rank(); });
  const std::vector<RankResources> all = node_comm_.allgather(mine);
  return placement_.emplace(std::make_shared<const Placement::Contents>(share_of(node_comm_.rank(), all)));
}

Solver Context::make_solver(batcheig::Options options) const {
  if (options.threads == 0) options.threads = placement_->threads();
  if (options.backend != Backend::cpu && options.device_count == 0) {
    options.devices = placement_->devices().data();
    options.device_count = placement_->devices().size();
    if (options.workspace_limit == 0) options.workspace_limit = placement_->workspace_limit();
  }
  return Solver(options);
}

Solver& Context::own_solver() { return solver_ ? *solver_ : solver_.emplace(make_solver({})); }

void Context::join_nccl(const std::vector<core::Location>& gpus) {
  nccl.reset();
  std::unique_ptr<Nccl> joining;
  const auto on_every_rank = [&](const auto& step) {
    return comm.ask([&] {
      try {
        return step();
      } catch (const std::exception& error) {
        throw BackendUnavailable(std::string("NCCL cannot start: ") + error.what());
      }
    });
  };

  const auto open = [&] {
    if (gpus.size() != 1)
      throw std::runtime_error("it needs one GPU, but the solver has " + std::to_string(gpus.size()));
    joining = open_nccl(gpus.front());
    return comm.rank() == 0 ? joining->make_unique_id() : Nccl::UniqueId{};
  };
  const Nccl::UniqueId id = on_every_rank(open).front();

  // NCCL would wait for ever for a rank that has failed, so the ranks poll each other through MPI.
  bool started = false;
  const auto has_joined = [&] {
    if (!std::exchange(started, true)) joining->start_joining(id, comm.rank(), comm.size());
    return static_cast<int>(joining->is_idle());
  };
  while (std::ranges::min(on_every_rank(has_joined)) == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  nccl = std::move(joining);
  nccl_gpu = gpus.front();
}

}  // namespace batcheig::mpi
