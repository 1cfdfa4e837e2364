// The band structure along L-Gamma-X.
#pragma once

#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "crystal.hpp"
#include "davidson.hpp"

namespace silicon {

struct PathPoint {
  WaveVector k;
  double distance = 0;             ///< Along the path.
  std::string label{};             ///< Empty between the points of high symmetry.
  std::vector<double> energies{};  ///< In eV from the top of the valence band, ascending.
};

struct BandStructure {
  std::vector<PathPoint> path;
  Effort effort;

  [[nodiscard]] const PathPoint& valence_top() const;
  [[nodiscard]] const PathPoint& conduction_bottom() const;

  /// In eV.
  [[nodiscard]] double gap() const { return conduction_bottom().energies[valence_bands]; }
};

/// The four valence bands and the lowest four conduction bands.
inline constexpr int band_count = 2 * valence_bands;

/// The k-points, still without their energies.
std::vector<PathPoint> l_gamma_x();

/// From the energies in Ry at each of those k-points.
BandStructure assemble_bands(const std::vector<std::vector<double>>& energies, const Effort& effort);

BandStructure compute_bands(batcheig::Solver& solver);

}  // namespace silicon
