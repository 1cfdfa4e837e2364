#include "bands.hpp"

#include <algorithm>
#include <cmath>

namespace silicon {
namespace {

constexpr double k_spacing = 0.025;
constexpr double ev_per_rydberg = 13.605693123;

/// Extends the path in a straight line, in even steps.
void walk_to(std::vector<PathPoint>& path, WaveVector corner, const std::string& label) {
  const PathPoint start = path.back();
  const WaveVector leg = corner - start.k;
  const auto steps = static_cast<int>(std::lround(leg.length() / k_spacing));
  for (int step = 1; step <= steps; ++step) {
    const double part = static_cast<double>(step) / steps;
    path.push_back({.k = start.k + part * leg, .distance = start.distance + part * leg.length()});
  }
  path.back().label = label;
}

auto by_energy_of(int band) {
  return [band](const PathPoint& p, const PathPoint& q) { return p.energies[band] < q.energies[band]; };
}

}  // namespace

const PathPoint& BandStructure::valence_top() const {
  return *std::max_element(path.begin(), path.end(), by_energy_of(valence_bands - 1));
}

const PathPoint& BandStructure::conduction_bottom() const {
  return *std::min_element(path.begin(), path.end(), by_energy_of(valence_bands));
}

std::vector<PathPoint> l_gamma_x() {
  std::vector<PathPoint> path{{.k = {0.5, 0.5, 0.5}, .label = "L"}};
  walk_to(path, {0, 0, 0}, "Γ");
  walk_to(path, {1, 0, 0}, "X");
  return path;
}

BandStructure assemble_bands(const std::vector<std::vector<double>>& energies, const Effort& effort) {
  BandStructure result{.path = l_gamma_x(), .effort = effort};
  for (std::size_t k = 0; k < energies.size(); ++k) result.path[k].energies = energies[k];

  const double zero = result.valence_top().energies[valence_bands - 1];
  for (PathPoint& point : result.path) {
    for (double& energy : point.energies) energy = (energy - zero) * ev_per_rydberg;
  }
  return result;
}

BandStructure compute_bands(batcheig::Solver& solver) {
  std::vector<Davidson> searches;
  for (const PathPoint& point : l_gamma_x()) searches.emplace_back(Hamiltonian(point.k), band_count);
  const Effort effort = converge_in_lock_step(searches, solver);

  std::vector<std::vector<double>> energies;
  for (const Davidson& search : searches) energies.push_back(search.energies());
  return assemble_bands(energies, effort);
}

}  // namespace silicon
