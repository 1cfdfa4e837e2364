#include "davidson.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

namespace silicon {
namespace {

constexpr double tolerance = 1e-6;  // Of a residual, in Ry. The error of an energy is about its square.
constexpr int spare_bands = 4;      // Keep the last wanted band converging when it is close to the next one.
constexpr int most_blocks = 4;      // In V, before a restart.

/// Random, because a start with any symmetry would keep it and could miss a member of a multiplet.
Matrix random_directions(int rows, int columns) {
  std::mt19937 generator(rows);
  std::normal_distribution<double> normal;
  Matrix directions(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (Complex& entry : directions.column(j)) entry = {normal(generator), normal(generator)};
  }
  return directions;
}

/// Gram-Schmidt that drops a column with next to nothing left: a converged band's, or one that depends on the others.
Matrix independent_directions(Matrix residuals) {
  Matrix kept(residuals.rows(), 0);
  for (int j = 0; j < residuals.columns(); ++j) {
    const std::span<Complex> residual = residuals.column(j);
    for (int i = 0; i < kept.columns(); ++i) subtract(residual, dot(kept.column(i), residual), kept.column(i));
    if (length(residual) < tolerance) continue;
    normalise(residual);
    kept.append(residual);
  }
  return kept;
}

void require_success(const batcheig::Report& report) {
  for (std::size_t k = 0; k < report.size(); ++k) {
    if (report[k].status == batcheig::Status::ok) continue;
    throw std::runtime_error("problem " + std::to_string(k) + " ended as " + to_string(report[k].status));
  }
}

}  // namespace

Davidson::Davidson(Hamiltonian hamiltonian, int bands)
    : hamiltonian_(std::move(hamiltonian)),
      bands_(bands),
      block_size_(bands + spare_bands),
      v_(hamiltonian_.size(), 0),
      hv_(hamiltonian_.size(), 0),
      energies_(block_size_) {
  extend(random_directions(hamiltonian_.size(), block_size_));
}

batcheig::Problem<Complex> Davidson::project() {
  projected_h_ = overlap(v_, hv_);
  projected_overlap_ = overlap(v_, v_);
  coefficients_ = Matrix(v_.columns(), block_size_);
  return {.a = projected_h_.as_input(),
          .b = projected_overlap_.as_input(),
          .select = batcheig::lowest(block_size_),
          .values = energies_.data(),
          .vectors = coefficients_.as_output()};
}

void Davidson::advance() {
  Matrix states = v_ * coefficients_;
  Matrix h_states = hv_ * coefficients_;

  Matrix residuals = h_states;
  for (int band = 0; band < block_size_; ++band) subtract(residuals.column(band), energies_[band], states.column(band));

  converged_ = true;
  for (int band = 0; band < bands_; ++band) converged_ = converged_ && length(residuals.column(band)) < tolerance;
  if (converged_) return;

  Matrix directions = independent_directions(std::move(residuals));
  if (v_.columns() + directions.columns() > most_blocks * block_size_) {
    v_ = std::move(states);
    hv_ = std::move(h_states);
  }
  extend(std::move(directions));
}

// The preconditioner damps the short waves, whose kinetic energy dominates H. It is positive and the same for every
// band, so it cannot turn residuals, which are orthogonal to V, into vectors inside V. That keeps V^H V positive
// definite without ever orthogonalising against V: the generalized problem takes care of the rest.
void Davidson::extend(Matrix directions) {
  constexpr double potential_scale = 1;  // In Ry.
  for (int j = 0; j < directions.columns(); ++j) {
    for (int g = 0; g < directions.rows(); ++g) {
      directions(g, j) /= std::max(hamiltonian_.kinetic_energy(g), potential_scale);
    }
    normalise(directions.column(j));
  }
  v_.append(directions);
  hv_.append(hamiltonian_ * directions);
}

std::vector<batcheig::Problem<Complex>> project_all(std::vector<Davidson>& searches) {
  std::vector<batcheig::Problem<Complex>> problems;
  for (Davidson& search : searches) {
    if (!search.converged()) problems.push_back(search.project());
  }
  return problems;
}

void advance_all(std::vector<Davidson>& searches, const batcheig::Report& report) {
  require_success(report);
  for (Davidson& search : searches) {
    if (!search.converged()) search.advance();
  }
}

Effort converge_in_lock_step(std::vector<Davidson>& searches, batcheig::Solver& solver) {
  using Clock = std::chrono::steady_clock;

  for (Effort effort; effort.steps < most_steps; ++effort.steps) {
    const std::vector<batcheig::Problem<Complex>> problems = project_all(searches);
    if (problems.empty()) return effort;

    const Clock::time_point start = Clock::now();
    const batcheig::Report report = solver.solve_batch(problems);
    effort.solver_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    effort.problems += static_cast<int>(problems.size());
    for (const auto& problem : problems) effort.largest_problem = std::max(effort.largest_problem, problem.a.n);

    advance_all(searches, report);
  }
  throw std::runtime_error("Davidson has not converged in " + std::to_string(most_steps) + " steps");
}

}  // namespace silicon
