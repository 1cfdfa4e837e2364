// The conformance suite is only as good as its judge.
#include "tests/support/gates.hpp"

#include <limits>

namespace batcheig::test {
namespace {

bool passes(const Eigenpairs& pairs) {
  return passes_gates(diagonal({4, 8, 8}), diagonal({4, 4, 4}), pairs, std::numeric_limits<double>::epsilon());
}

Eigenpairs exact() { return {0, {1, 2, 2}, diagonal({0.5, 0.5, 0.5})}; }

Eigenpairs with_entry(Index i, Index j, double entry) {
  Eigenpairs pairs = exact();
  pairs.vectors(i, j) = entry;
  return pairs;
}

TEST(Gates, PassExactPairs) { EXPECT_TRUE(passes(exact())); }
TEST(Gates, FailVectorsThatOverlapInsideAMultiplet) { EXPECT_FALSE(passes(with_entry(1, 2, 1e-12))); }
TEST(Gates, FailNan) { EXPECT_FALSE(passes(with_entry(0, 0, std::numeric_limits<double>::quiet_NaN()))); }

TEST(Gates, FailOrthonormalVectorsWithAResidual) {
  Eigenpairs rotated = with_entry(1, 0, 1e-12);
  rotated.vectors(0, 1) = -1e-12;
  EXPECT_FALSE(passes(rotated));
}

TEST(Gates, FailATruePairFromTheWrongPlace) {
  const Matrix first_vector = tabulate(3, 1, [](Index i, Index) { return i == 0 ? 0.5 : 0; });
  EXPECT_TRUE(passes({0, {1}, first_vector}));
  EXPECT_FALSE(passes({1, {1}, first_vector}));
}

TEST(Gates, TellTheProblemTypesApart) {
  const auto passes_as = [](ProblemType type, double length) {
    return passes_gates(diagonal({3}), diagonal({4}), {0, {12}, diagonal({length})}, 1e-16, type);
  };
  EXPECT_TRUE(passes_as(ProblemType::abx_x, 0.5) && passes_as(ProblemType::bax_x, 2));
  EXPECT_FALSE(passes_as(ProblemType::ax_bx, 0.5) || passes_as(ProblemType::abx_x, 2) ||
               passes_as(ProblemType::bax_x, 0.5));
}

}  // namespace
}  // namespace batcheig::test
