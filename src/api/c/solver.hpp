// What the C interface's solver handle holds, and how a call on it ends.
#pragma once

#include "batcheig/batcheig.h"
#include "batcheig/export.h"
#include "batcheig/solver.hpp"

struct batcheig_solver : batcheig::Solver {
  using Solver::Solver;
};

namespace batcheig::c {

inline Solver& or_default(batcheig_solver* solver) { return solver == nullptr ? default_solver() : *solver; }

/// Leaves the report in the batch, if there is one, and throws ProblemFailed unless it is ok. Exported for the MPI
/// front end.
BATCHEIG_EXPORT void conclude(batcheig_batch* batch, const Report& report);

}  // namespace batcheig::c
