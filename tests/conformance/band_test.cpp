// What is hard for a reduction by way of a band matrix. BATCHEIG_TWO_STAGE=1 makes a GPU take that way at these orders.
#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

constexpr Index bandwidth = 32;

TEST_P(Conformance, SolvesOrdersAroundMultiplesOfTheBandwidth) {
  std::vector<Case> cases;
  for (const Index n : {1, 2, 31, 32, 33, 34, 63, 64, 65, 66, 95, 96, 97, 98}) {
    cases.push_back({.a = random_.dense(n), .select = n == 97 ? all() : lowest(std::min<Index>(n, 5))});
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesMatricesThatAreBandedAlready) {
  std::vector<Case> cases;
  for (const Index width : {Index{2}, bandwidth - 1, bandwidth, bandwidth + 1}) {
    const Matrix dense = random_.dense(75);
    const auto within_band = [&](Index i, Index j) { return i - j <= width ? dense(i, j) : Complex(0); };
    cases.push_back({.a = hermitian(75, within_band), .select = index_range(30, 45)});
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesMatricesWhosePanelsLackRank) {
  constexpr Index n = 100;
  const Matrix dense = random_.dense(n);
  const Matrix thin = tabulate(n, 3, dense);
  const auto repeating = [&](Index i, Index j) { return dense(i / 4, j / 4); };
  const auto with_empty_columns = [&](Index i, Index j) { return i % 3 == 0 || j % 3 == 0 ? Complex(0) : dense(i, j); };
  const auto decoupled = [&](Index i, Index j) { return (i < 40) == (j < 40) ? dense(i, j) : Complex(0); };
  std::vector<Case> cases;
  for (const Matrix& a : {hermitian(n, thin * adjoint(thin)), hermitian(n, repeating), hermitian(n, with_empty_columns),
                          hermitian(n, decoupled)}) {
    cases.push_back({.a = a, .select = index_range(n - 16, n)});
  }
  expect_solved(cases);
}

// On the emulator's smallest GPU, a panel of this order needs several blocks and still does not fit in their registers.
TEST_P(Large, SolvesAProblemWithTallPanels) { expect_solved({{.a = random_.dense(600), .select = lowest(3)}}); }

TEST_P(Large, SolvesLargerOrdersAroundMultiplesOfTheBandwidth) {
  std::vector<Case> cases;
  for (Index multiple = 4 * bandwidth; multiple <= (on_gpu() ? 11 : 4) * bandwidth; multiple += bandwidth) {
    for (Index n = multiple - 1; n <= multiple + 1; ++n) cases.push_back({.a = random_.dense(n), .select = lowest(20)});
  }
  expect_solved(cases);
}

}  // namespace
}  // namespace batcheig::test
