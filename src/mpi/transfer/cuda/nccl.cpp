// NCCL, loaded on first use so that the front end runs where it is missing.
#include <dlfcn.h>
#include <nccl.h>

#include <bit>
#include <stdexcept>
#include <string>

#include "batcheig/errors.hpp"
#include "cuda/runtime/runtime.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {
namespace {

using cuda::runtime::DeviceGuard;

void check(cudaError_t error, const char* call) {
  if (error != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(error));
}

template <class Pointer>
Pointer load(const char* name) {
  // If the program has a NCCL of its own, as PyTorch does, this finds that one.
  void* const library = dlopen("libnccl.so.2", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw BackendUnavailable(dlerror());
  return reinterpret_cast<Pointer>(function);
}

struct Library {
  decltype(&ncclGetErrorString) describe = load<decltype(describe)>("ncclGetErrorString");
  decltype(&ncclGetLastError) last_error = load<decltype(last_error)>("ncclGetLastError");
  decltype(&ncclGetUniqueId) make_id = load<decltype(make_id)>("ncclGetUniqueId");
  decltype(&ncclCommInitRankConfig) join = load<decltype(join)>("ncclCommInitRankConfig");
  decltype(&ncclCommGetAsyncError) get_state = load<decltype(get_state)>("ncclCommGetAsyncError");
  decltype(&ncclCommAbort) abort = load<decltype(abort)>("ncclCommAbort");
  decltype(&ncclGroupStart) start_group = load<decltype(start_group)>("ncclGroupStart");
  decltype(&ncclGroupEnd) end_group = load<decltype(end_group)>("ncclGroupEnd");
  decltype(&ncclSend) send = load<decltype(send)>("ncclSend");
  decltype(&ncclRecv) receive = load<decltype(receive)>("ncclRecv");
};

class RealNccl final : public Nccl {
 public:
  explicit RealNccl(int ordinal) : ordinal_(ordinal) {
    const DeviceGuard guard(ordinal_);
    // NCCL's kernels wait for other ranks, so nothing on the default stream may wait for them.
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  }

  RealNccl(const RealNccl&) = delete;
  RealNccl& operator=(const RealNccl&) = delete;

  /// Unlike ncclCommDestroy, an abort needs no answer from other ranks.
  ~RealNccl() override {
    const DeviceGuard guard(ordinal_, std::nothrow);
    if (comm_ != nullptr) nccl_.abort(comm_);
    cudaStreamDestroy(stream_);
  }

  UniqueId make_unique_id() override {
    const DeviceGuard guard(ordinal_);
    ncclUniqueId id{};
    require(nccl_.make_id(&id));
    return std::bit_cast<UniqueId>(id);
  }

  void start_joining(const UniqueId& id, int rank, int ranks) override {
    const DeviceGuard guard(ordinal_);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    require(nccl_.join(&comm_, ranks, std::bit_cast<ncclUniqueId>(id), rank, &config));
  }

  void start_sendrecv(int partner, std::span<const std::byte> out, std::span<std::byte> in) override {
    const DeviceGuard guard(ordinal_);
    require(nccl_.start_group());
    const ncclResult_t sent =
        out.empty() ? ncclSuccess : nccl_.send(out.data(), out.size(), ncclUint8, partner, comm_, stream_);
    const ncclResult_t received =
        in.empty() ? ncclSuccess : nccl_.receive(in.data(), in.size(), ncclUint8, partner, comm_, stream_);
    // The group is the thread's, so it must be closed even after a failure.
    for (const ncclResult_t result : {sent, received, nccl_.end_group()}) require(result);
  }

  bool is_idle() override {
    // A group is in the stream only once the communicator has stopped being in progress.
    if (state() == ncclInProgress) return false;
    const DeviceGuard guard(ordinal_);
    const cudaError_t stream_state = cudaStreamQuery(stream_);
    if (stream_state == cudaErrorNotReady) return false;
    check(stream_state, "cudaStreamQuery");
    // Its kernel may have ended because it failed.
    return state() == ncclSuccess;
  }

 private:
  /// Throws unless it is ncclSuccess or ncclInProgress.
  [[nodiscard]] ncclResult_t state() const {
    ncclResult_t result = ncclSuccess;
    require(nccl_.get_state(comm_, &result));
    require(result);
    return result;
  }

  void require(ncclResult_t result) const {
    if (result == ncclSuccess || result == ncclInProgress) return;
    throw std::runtime_error(std::string(nccl_.describe(result)) + ": " + nccl_.last_error(nullptr));
  }

  Library nccl_;
  int ordinal_;
  cudaStream_t stream_ = nullptr;
  ncclComm_t comm_ = nullptr;
};

}  // namespace

std::unique_ptr<Nccl> open_nccl(core::Location ordinal) { return std::make_unique<RealNccl>(ordinal); }

}  // namespace batcheig::mpi
