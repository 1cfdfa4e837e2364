// The block Davidson method, for many k-points in lock step.
#pragma once

#include <vector>

#include "batcheig/batcheig.hpp"
#include "crystal.hpp"
#include "matrix.hpp"

namespace silicon {

inline constexpr int most_steps = 200;

/// The search for the lowest states of one Hamiltonian, in a subspace V that grows at each step.
///
/// A textbook Davidson would call LAPACK in the middle of its loop. Here the loop is cut open at that call, into
/// project() and advance(), so that one batch can take the small problems of all k-points.
class Davidson {
 public:
  Davidson(Hamiltonian hamiltonian, int bands);

  /// (V^H H V) c = e (V^H V) c. The problem points into this object, and must be solved before advance().
  [[nodiscard]] batcheig::Problem<Complex> project();

  /// Forms the states V c and, unless they have converged, extends V by their corrections.
  void advance();

  [[nodiscard]] bool converged() const { return converged_; }

  /// In Ry, ascending.
  [[nodiscard]] std::vector<double> energies() const { return {energies_.begin(), energies_.begin() + bands_}; }

 private:
  void extend(Matrix directions);

  Hamiltonian hamiltonian_;
  int bands_;
  int block_size_;
  bool converged_ = false;

  Matrix v_;
  Matrix hv_;
  Matrix projected_h_;
  Matrix projected_overlap_;
  Matrix coefficients_;
  std::vector<double> energies_;
};

/// The problems of the searches that have not converged. They differ in size, as each k-point converges and restarts at
/// its own pace.
std::vector<batcheig::Problem<Complex>> project_all(std::vector<Davidson>& searches);

/// Takes the next step of those searches. Throws if one of their problems has failed.
void advance_all(std::vector<Davidson>& searches, const batcheig::Report& report);

struct Effort {
  int steps = 0;
  int problems = 0;
  batcheig::Index largest_problem = 0;
  double solver_seconds = 0;
};

/// Runs all the searches until they have converged, with one call of solve_batch a step.
Effort converge_in_lock_step(std::vector<Davidson>& searches, batcheig::Solver& solver);

}  // namespace silicon
