// The collective calls, beneath their C++ and C forms. Each takes its arguments from a function, so that whatever is
// wrong with them is thrown on every rank.
#pragma once

#include <functional>
#include <vector>

#include "batcheig/mpi.hpp"
#include "mpi/transfer/batch.hpp"

namespace batcheig::mpi {

struct Arguments {
  Batch batch;
  Options options;
};

/// A null solver is the communicator's own.
Report solve(Solver* solver, MPI_Comm comm, const std::function<Arguments()>& arguments);

struct Solved {
  Batch batch;
  batcheig::Report report;
};

/// For each problem of each rank, the eigenvalues that were found.
std::vector<std::vector<double>> gather_values(MPI_Comm comm, const std::function<Solved()>& solved);

}  // namespace batcheig::mpi
