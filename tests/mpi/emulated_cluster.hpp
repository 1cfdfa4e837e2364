// The controls of a cluster of emulated GPUs, one for each rank, with a NCCL that runs on MPI.
#pragma once

namespace batcheig::test {

/// This rank's part of it.
struct EmulatedCluster {
  bool has_nccl = true;
  bool can_join = true;
  int failing_sendrecv = 0;  ///< Counted from one.

  int joins = 0;
  int sendrecvs = 0;
};

/// Null in a program that runs on real GPUs.
[[gnu::weak]] EmulatedCluster& emulated_cluster();

/// While this rank's GPU is broken, every wait for it fails with "an injected failure". Also null on real GPUs.
[[gnu::weak]] void set_gpu_broken(bool broken);

}  // namespace batcheig::test
