// The settings of a thread while it solves.
#pragma once

#include <omp.h>

#include <cfenv>

namespace batcheig::cpu {

/// For a scope: no floating-point traps, rounding to nearest, subnormal numbers, and one thread for a BLAS that follows
/// OpenMP. Afterwards the thread has its own settings and exception flags again.
class SolveEnvironment {
 public:
  SolveEnvironment() {
    std::fegetenv(&floating_point_);
    std::fesetenv(FE_DFL_ENV);
    omp_set_num_threads(1);
  }

  SolveEnvironment(const SolveEnvironment&) = delete;
  SolveEnvironment& operator=(const SolveEnvironment&) = delete;

  ~SolveEnvironment() {
    omp_set_num_threads(openmp_threads_);
    std::fesetenv(&floating_point_);
  }

 private:
  std::fenv_t floating_point_;
  int openmp_threads_ = omp_get_max_threads();
};

}  // namespace batcheig::cpu
