// Silicon in a basis of plane waves, with the empirical pseudopotential of Cohen and Bergstresser.
#pragma once

#include <cmath>
#include <vector>

#include "matrix.hpp"

namespace silicon {

/// A point of reciprocal space, in units of 2 pi / a.
struct WaveVector {
  double x = 0;
  double y = 0;
  double z = 0;

  friend WaveVector operator+(WaveVector p, WaveVector q) { return {p.x + q.x, p.y + q.y, p.z + q.z}; }
  friend WaveVector operator-(WaveVector p, WaveVector q) { return {p.x - q.x, p.y - q.y, p.z - q.z}; }
  friend WaveVector operator*(double factor, WaveVector p) { return {factor * p.x, factor * p.y, factor * p.z}; }

  [[nodiscard]] double squared() const { return x * x + y * y + z * z; }
  [[nodiscard]] double length() const { return std::sqrt(squared()); }
};

/// Two atoms in a cell bring eight valence electrons, two for each band.
inline constexpr int valence_bands = 4;

/// The Hamiltonian at one k-point, in Ry. Its basis is the plane waves k + G below the cutoff, so its size depends on
/// k.
class Hamiltonian {
 public:
  explicit Hamiltonian(WaveVector k);

  [[nodiscard]] int size() const { return matrix_.rows(); }
  [[nodiscard]] double kinetic_energy(int plane_wave) const { return kinetic_energies_[plane_wave]; }

  /// A production code applies the potential by FFTs and never stores the matrix.
  Matrix operator*(const Matrix& waves) const { return matrix_ * waves; }

 private:
  std::vector<double> kinetic_energies_;
  Matrix matrix_;
};

}  // namespace silicon
