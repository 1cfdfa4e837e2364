// The solvers behind the drivers. LAPACK has no handle to keep them in, and its callers fork as they please.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

#include "batcheig/solver.hpp"

namespace batcheig::lapack {

inline std::atomic<Solver*> own_cpu_solver;
inline bool forked_after_a_call = false;

/// Never destroyed, like the default solver.
inline Solver& cpu_solver() {
  Solver* solver = own_cpu_solver;
  if (solver != nullptr) return *solver;
  auto made = std::make_unique<Solver>(Options{.backend = Backend::cpu});
  return own_cpu_solver.compare_exchange_strong(solver, made.get()) ? *made.release() : *solver;
}

/// Neither a solver's threads nor CUDA survive a fork.
inline void abandon_the_parents_solvers() {
  forked_after_a_call = true;
  own_cpu_solver = nullptr;
}

inline Solver& first_choice() {
  [[maybe_unused]] static const int handler = pthread_atfork(nullptr, nullptr, abandon_the_parents_solvers);
  return forked_after_a_call ? cpu_solver() : default_solver();
}

}  // namespace batcheig::lapack
