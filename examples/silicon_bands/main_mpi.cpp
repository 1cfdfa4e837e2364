// Usage: mpirun silicon_bands_mpi [FILE.svg]
#include <mpi.h>

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include "bands.hpp"
#include "batcheig/mpi.hpp"
#include "plot.hpp"

namespace {

using silicon::Davidson;
using Problems = std::vector<batcheig::Problem<silicon::Complex>>;

int sum_over_ranks(std::size_t mine) {
  int sum = static_cast<int>(mine);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/// A block of the path, so that rank order is the order of the k-points.
std::vector<Davidson> searches_of(int rank, int ranks) {
  const std::vector<silicon::PathPoint> path = silicon::l_gamma_x();
  std::vector<Davidson> searches;
  for (std::size_t k = path.size() * rank / ranks; k < path.size() * (rank + 1) / ranks; ++k) {
    searches.emplace_back(silicon::Hamiltonian(path[k].k), silicon::band_count);
  }
  return searches;
}

/// Returns how many problems were solved away from their rank.
int converge_together(std::vector<Davidson>& searches, batcheig::Solver& solver) {
  std::size_t moved = 0;
  for (int step = 0; step < silicon::most_steps; ++step) {
    const Problems problems = project_all(searches);
    if (sum_over_ranks(problems.size()) == 0) return sum_over_ranks(moved);

    // A rank whose own k-points have converged goes on, with no problems, to help the others.
    const batcheig::mpi::Report report = batcheig::mpi::solve_batch(solver, MPI_COMM_WORLD, problems);
    moved += report.sent();
    advance_all(searches, report);
  }
  throw std::runtime_error("Davidson has not converged");
}

/// The k-points have converged in different steps, so one more solve puts all their energies in one batch.
std::vector<std::vector<double>> energies_of_all_ranks(std::vector<Davidson>& searches, batcheig::Solver& solver) {
  Problems problems;
  for (Davidson& search : searches) problems.push_back(search.project());
  const batcheig::Report report =
      batcheig::mpi::solve_batch(solver, MPI_COMM_WORLD, problems, {.eigenvalues_only = true});
  if (!report.ok()) throw std::runtime_error("the last solve has failed");
  std::vector<std::vector<double>> energies = batcheig::mpi::allgather_values(MPI_COMM_WORLD, problems, report);
  for (std::vector<double>& at_k : energies) at_k.resize(silicon::band_count);
  return energies;
}

void run(const std::string& file_name) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  batcheig::Solver solver = batcheig::mpi::make_solver(MPI_COMM_WORLD);  // This rank's share of its node.
  std::vector<Davidson> searches = searches_of(rank, ranks);
  const int moved = converge_together(searches, solver);
  const silicon::BandStructure bands = silicon::assemble_bands(energies_of_all_ranks(searches, solver), {});
  if (rank != 0) return;

  std::printf("silicon along L-Γ-X: %zu k-points on %d ranks (backend %s)\n", bands.path.size(), ranks,
              to_string(solver.backend()));
  std::printf("problems solved away from their rank: %d\n", moved);
  std::printf("indirect gap: %.3f eV\n", bands.gap());
  save_plot(bands, file_name);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fprintf(stderr, "Usage: mpirun silicon_bands_mpi [FILE.svg]\n");
    return 2;
  }
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);  // The solver's threads never call MPI.
  try {
    run(argc == 2 ? argv[1] : "silicon_bands.svg");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "silicon_bands_mpi: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
