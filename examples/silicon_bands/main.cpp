// Usage: silicon_bands [FILE.svg]
#include <cmath>
#include <cstdio>
#include <exception>

#include "bands.hpp"
#include "batcheig/batcheig.hpp"
#include "plot.hpp"

namespace {

void print_summary(const silicon::BandStructure& bands, batcheig::Backend backend) {
  const silicon::Effort& effort = bands.effort;
  std::printf("silicon along L-Γ-X: %zu k-points, by block Davidson in lock step\n", bands.path.size());
  std::printf("ran on: the %s (backend %s)\n", backend == batcheig::Backend::cuda ? "GPU" : "CPU", to_string(backend));
  std::printf("time in the solver: %.1f ms, for %d problems of n up to %d in %d calls of solve_batch\n",
              1e3 * effort.solver_seconds, effort.problems, static_cast<int>(effort.largest_problem), effort.steps);

  std::printf("energies, in eV from the top of the valence band:\n");
  for (const silicon::PathPoint& point : bands.path) {
    if (point.label.empty()) continue;
    std::printf("  %s", point.label.c_str());
    for (const double energy : point.energies)
      std::printf(" %8.3f", std::abs(energy) < 5e-4 ? 0 : energy);  // No -0.000
    std::printf("\n");
  }
  std::printf("indirect gap: %.3f eV\n", bands.gap());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fprintf(stderr, "Usage: silicon_bands [FILE.svg]\n");
    return 2;
  }
  try {
    batcheig::Solver solver;  // Takes the GPU if there is one, and keeps its workspace from call to call.
    const silicon::BandStructure bands = silicon::compute_bands(solver);
    print_summary(bands, solver.backend());
    save_plot(bands, argc == 2 ? argv[1] : "silicon_bands.svg");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "silicon_bands: %s\n", error.what());
    return 1;
  }
}
