// Like the real one, this NCCL takes only device memory, and waits for ever unless its partner makes the matching call.
#include "emulated_cluster.hpp"

#include <mpi.h>

#include <cstdlib>
#include <list>
#include <stdexcept>
#include <vector>

#include "batcheig/errors.hpp"
#include "cuda/runtime/runtime.hpp"
#include "emulation/controls.h"
#include "mpi/transfer/cuda/identity.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig {

test::EmulatedCluster& test::emulated_cluster() {
  static EmulatedCluster cluster;
  return cluster;
}

void test::set_gpu_broken(bool broken) { batcheig_emulated_set_broken(broken ? 1 : 0); }

namespace mpi {
namespace {

using test::emulated_cluster;

/// Aborts, since the front end would take an exception for a failure of NCCL and recover from it.
void require(bool holds) {
  if (!holds) std::abort();
}

bool is_on_device(std::span<const std::byte> bytes) {
  if (bytes.empty()) return true;
  const cuda::runtime::Allocation allocation = cuda::runtime::allocation_at(bytes.data());
  return allocation.location != core::on_host && allocation.contains(&bytes.back());
}

class EmulatedNccl final : public Nccl {
 public:
  ~EmulatedNccl() override {
    if (receiving_ == MPI_REQUEST_NULL) return;
    MPI_Cancel(&receiving_);
    MPI_Wait(&receiving_, MPI_STATUS_IGNORE);
  }

  /// The id is a new MPI tag, so that no message of an aborted communicator is received later.
  UniqueId make_unique_id() override {
    static char ids = 0;
    return {++ids};
  }

  void start_joining(const UniqueId& id, int /*rank*/, int /*ranks*/) override {
    ++emulated_cluster().joins;
    tag_ = static_cast<unsigned char>(id[0]);
    broken_ = !emulated_cluster().can_join;
  }

  void start_sendrecv(int partner, std::span<const std::byte> out, std::span<std::byte> in) override {
    require(receiving_ == MPI_REQUEST_NULL && is_on_device(out) && is_on_device(in));
    broken_ = ++emulated_cluster().sendrecvs == emulated_cluster().failing_sendrecv;
    if (broken_) return;

    // A send cannot be cancelled, so its buffer is never freed.
    static std::list<std::vector<std::byte>> sent;
    MPI_Request sending = MPI_REQUEST_NULL;
    MPI_Isend(sent.emplace_back(out.begin(), out.end()).data(), static_cast<int>(out.size()), MPI_BYTE, partner, tag_,
              MPI_COMM_WORLD, &sending);
    MPI_Request_free(&sending);
    expected_bytes_ = static_cast<int>(in.size());
    MPI_Irecv(in.data(), expected_bytes_, MPI_BYTE, partner, tag_, MPI_COMM_WORLD, &receiving_);
  }

  bool is_idle() override {
    if (broken_) throw std::runtime_error("an injected failure");
    if (receiving_ == MPI_REQUEST_NULL) return true;
    int ended = 0;
    int bytes = 0;
    MPI_Status status;
    MPI_Test(&receiving_, &ended, &status);
    if (ended == 0) return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    require(bytes == expected_bytes_);
    return true;
  }

 private:
  int tag_ = 0;
  bool broken_ = false;
  int expected_bytes_ = 0;
  MPI_Request receiving_ = MPI_REQUEST_NULL;
};

}  // namespace

std::unique_ptr<Nccl> open_nccl(core::Location /*ordinal*/) {
  if (!emulated_cluster().has_nccl) throw BackendUnavailable("there is no libnccl");
  return std::make_unique<EmulatedNccl>();
}

std::uint64_t identity_of_gpu(int ordinal) {
  int rank = 0;
  if (std::getenv("BATCHEIG_EMULATION_SHARED_GPUS") == nullptr) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return 1 + ordinal + 100 * rank;
}

}  // namespace mpi
}  // namespace batcheig
