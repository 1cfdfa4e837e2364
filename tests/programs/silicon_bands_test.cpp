// The example's energies against dense diagonalisation of the same Hamiltonian with NumPy.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "bands.hpp"

namespace {

constexpr double rounding = 0.00051;  // The reference has three decimals.

const silicon::BandStructure& bands() {
  static const silicon::BandStructure computed = silicon::compute_bands(batcheig::default_solver());
  return computed;
}

void expect_energies_at(const std::string& label, const std::vector<double>& expected) {
  const std::vector<silicon::PathPoint>& path = bands().path;
  const auto point = std::find_if(path.begin(), path.end(), [&](const auto& p) { return p.label == label; });
  ASSERT_NE(point, path.end());
  for (std::size_t band = 0; band < expected.size(); ++band) {
    EXPECT_NEAR(point->energies.at(band), expected[band], rounding) << "band " << band;
  }
}

TEST(SiliconBands, MatchAtGamma) { expect_energies_at("Γ", {-12.613, 0, 0, 0, 3.424, 3.424, 3.424, 3.889}); }

TEST(SiliconBands, MatchAtX) { expect_energies_at("X", {-8.333, -8.333, -3.006, -3.006, 0.948, 0.948}); }

TEST(SiliconBands, MatchAtL) { expect_energies_at("L", {-10.235, -7.366, -1.253, -1.253, 1.876}); }

TEST(SiliconBands, HaveAnIndirectGapFromGammaToNearX) {
  EXPECT_NEAR(bands().gap(), 0.82, 0.005);
  EXPECT_EQ(bands().valence_top().label, "Γ");
  EXPECT_NEAR(bands().conduction_bottom().k.x, 0.85, 0.03);
  EXPECT_EQ(bands().conduction_bottom().k.y, 0);
}

TEST(SiliconBands, GoToTheSolverInLargeBatches) {
  EXPECT_GE(bands().path.size(), 64U);
  EXPECT_GE(bands().effort.problems, 32 * bands().effort.steps);
}

}  // namespace
