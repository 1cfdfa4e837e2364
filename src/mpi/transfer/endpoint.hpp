// What a rank needs to move problems over one communicator. It lasts from call to call.
#pragma once

#include <memory>

#include "mpi/transfer/buffer_pool.hpp"
#include "mpi/transfer/communicator.hpp"
#include "mpi/transfer/failure_text.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

struct Endpoint {
  /// Collective.
  explicit Endpoint(MPI_Comm callers) : comm(Communicator::duplicate(callers)) {}

  const Communicator comm;
  BufferPool buffer_pool;
  std::unique_ptr<Nccl> nccl;
  core::Location nccl_gpu = core::on_host;
  FailureText nccl_failure;  ///< Why the automatic transport no longer tries NCCL. The same on every rank.
};

}  // namespace batcheig::mpi
