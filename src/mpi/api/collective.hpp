// The collective calls that the C++ and C interfaces share. Each gets its arguments from a callback, so that an
// exception from reading them on one rank is thrown on every rank.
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

/// If `solver` is null, it uses the communicator's default solver.
Report solve(Solver* solver, MPI_Comm comm, const std::function<Arguments()>& arguments);

struct Solved {
  Batch batch;
  batcheig::Report report;
};

/// For each problem of each rank, the eigenvalues that were found.
std::vector<std::vector<double>> gather_values(MPI_Comm comm, const std::function<Solved()>& solved);

}  // namespace batcheig::mpi
