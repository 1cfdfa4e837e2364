// Carrying out a plan: this rank's part in its migrations, while its own problems are being solved.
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
  std::vector<int> solved_by{};  ///< For each problem, or none if all stayed at home.
  std::size_t received = 0;
  std::size_t bytes_sent = 0;
};

struct Decision {
  std::vector<RankLoad> loads;
  BalancePlan plan;
  MovableProblems movables;
  bool uses_nccl = false;
  bool needs_nccl = false;  ///< Its failure is an error, rather than a reason to solve at home.
};

/// Collective.
Report exchange(Endpoint& endpoint, Solver& solver, const Batch& batch, const Decision& decision);

}  // namespace batcheig::mpi
