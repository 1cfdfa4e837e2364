// Carries out a plan: this rank sends or receives problems while it solves its own.
#pragma once

#include <cstddef>
#include <vector>

#include "batcheig/mpi.hpp"
#include "mpi/balance/plan.hpp"
#include "mpi/transfer/batch.hpp"
#include "mpi/transfer/chunk_schedule.hpp"
#include "mpi/transfer/endpoint.hpp"

namespace batcheig::mpi {

struct Report::Traffic {
  Transport transport = Transport::mpi;
  int rank = 0;
  std::vector<int> solved_by{};  ///< The rank that solved each problem. Empty if no rank migrated any.
  std::size_t received = 0;
  std::size_t bytes_sent = 0;
};

/// What the ranks have agreed on for one call, and the problems that this rank could send.
struct Decision {
  std::vector<RankLoad> loads;
  BalancePlan plan;
  MovableProblems movables;
  bool uses_nccl = false;
  bool needs_nccl = false;   ///< A failure of NCCL throws, instead of making the owners solve the problems.
  FailureText nccl_failure;  ///< Why NCCL is not used, if it would have been.
};

/// Collective.
Report exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Decision& decision);

}  // namespace batcheig::mpi
