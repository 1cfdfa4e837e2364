#include "crystal.hpp"

#include <numbers>

namespace silicon {
namespace {

constexpr double pi = std::numbers::pi;
constexpr double angstrom = 1 / 0.529177210903;  // In bohr.

constexpr double lattice_constant = 5.43 * angstrom;
constexpr double cutoff = 12;  // In Ry.

double free_electron_energy(WaveVector q) {
  constexpr double unit = 2 * pi / lattice_constant;
  return unit * unit * q.squared();
}

/// In Ry. Three shells of the reciprocal lattice are enough to fit silicon's optical spectrum.
double form_factor(WaveVector g) {
  switch (std::lround(g.squared())) {
    case 3:
      return -0.21;
    case 8:
      return 0.04;
    case 11:
      return 0.08;
    default:
      return 0;
  }
}

/// The diamond structure has one atom at the origin and one at a (1, 1, 1) / 4.
Complex potential(WaveVector g) {
  const double strength = form_factor(g);
  if (strength == 0) return 0;
  const Complex structure_factor = (1.0 + std::polar(1.0, -2 * pi * (g.x + g.y + g.z) / 4)) / 2.0;
  return strength * structure_factor;
}

/// The G of the reciprocal lattice for which k + G is below the cutoff.
std::vector<WaveVector> plane_waves(WaveVector k) {
  constexpr WaveVector b1{-1, 1, 1};
  constexpr WaveVector b2{1, -1, 1};
  constexpr WaveVector b3{1, 1, -1};
  const int reach = static_cast<int>(k.length() + std::sqrt(cutoff / free_electron_energy({1, 0, 0})));

  std::vector<WaveVector> basis;
  for (int n1 = -reach; n1 <= reach; ++n1) {
    for (int n2 = -reach; n2 <= reach; ++n2) {
      for (int n3 = -reach; n3 <= reach; ++n3) {
        const WaveVector g = n1 * b1 + n2 * b2 + n3 * b3;
        if (free_electron_energy(k + g) <= cutoff) basis.push_back(g);
      }
    }
  }
  return basis;
}

}  // namespace

Hamiltonian::Hamiltonian(WaveVector k) {
  const std::vector<WaveVector> basis = plane_waves(k);
  const int n = static_cast<int>(basis.size());
  matrix_ = Matrix(n, n);
  for (int j = 0; j < n; ++j) {
    kinetic_energies_.push_back(free_electron_energy(k + basis[j]));
    for (int i = 0; i < n; ++i) matrix_(i, j) = potential(basis[i] - basis[j]);
    matrix_(j, j) += kinetic_energies_.back();
  }
}

}  // namespace silicon
