// Orders, ranges, and the ways in which a caller may store a problem.
#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

TEST_P(Conformance, SolvesEverySmallOrder) {
  std::vector<Case> cases;
  for (Index n = 1; n <= 25; ++n) cases.push_back(ordinary(n));
  expect_solved(cases);
}

TEST_P(Conformance, SolvesBothSidesOfEachSizeClassInOneBatch) {
  std::vector<Case> cases;
  for (const Index n : {64, 31, 129, 33, 96, 65, 32, 128, 97, 63}) cases.push_back(ordinary(n, lowest(n / 2)));
  expect_solved(cases);
}

// Kernels are chosen by the largest order in a group, so a ragged batch reaches only a few of them.
TEST_P(Conformance, SolvesEachSizeClassAlone) {
  for (const Index n : {1, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128}) expect_solved({ordinary(n)});
}

TEST_P(Conformance, SolvesOrdersOfSeveralPanels) { expect_solved({ordinary(170), ordinary(259, lowest(40))}); }

TEST_P(Conformance, SolvesStandardProblemsAmongGeneralizedOnes) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    cases.push_back({random_.dense(n)});
    cases.push_back(ordinary(n - 1, lowest(3)));
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesABatchWithoutAnyB) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) cases.push_back({.a = random_.dense(n), .select = lowest(n / 3)});
  expect_solved(cases);
}

TEST_P(Conformance, ReturnsTheRangeThatWasAskedFor) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    for (const Selection range : {lowest(1), index_range(n - 1, n), index_range(n / 3, 2 * n / 3)}) {
      cases.push_back(ordinary(n, range));
    }
  }
  expect_solved(cases);
}

TEST_P(Conformance, ReadsEitherTriangleInEitherLayoutWithPadding) {
  constexpr auto columns = Layout::column_major;
  constexpr auto rows = Layout::row_major;
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const auto& [layout, other] : {std::pair{columns, rows}, std::pair{rows, columns}}) {
        Case& added = cases.emplace_back(ordinary(n, index_range(2, std::min<Index>(n, 9))));
        added.triangle = triangle;
        added.a_storage = {layout, 3};
        added.b_storage = {other, 1};
        added.output_storage = {layout, 2};
      }
    }
  }
  expect_solved(cases);
}

TEST_P(Conformance, TakesEachArrayFromHostOrDeviceMemory) {
  if (!on_gpu()) GTEST_SKIP() << "the cpu backend takes host memory only";
  std::vector<Case> cases;
  const auto add = [&](Index n, unsigned choices) {
    const auto chosen = [&](unsigned bit) { return (choices >> bit) % 2 == 1; };
    const Layout layout = chosen(3) ? Layout::row_major : Layout::column_major;
    Case& added = cases.emplace_back(ordinary(n, random_range(n)));
    added.a_storage = {layout, 1, chosen(0)};
    added.b_storage = {layout, 2, chosen(1)};
    added.output_storage = {layout, 3, chosen(2)};
    added.triangle = chosen(4) ? Triangle::upper : Triangle::lower;
  };
  for (unsigned choices = 0; choices < 32; ++choices) add(random_.integer(2, 20), choices);
  for (const Index n : orders_of_each_path()) {
    for (const unsigned all_on_device : {0b00111U, 0b11111U}) add(n, all_on_device);
  }
  expect_solved(cases);
}

TEST_P(Conformance, SucceedsWithNothingToDo) {
  expect_solved({});
  expect_solved({{Matrix(0, 0)}, ordinary(4, lowest(0))});
  expect_solved({{Matrix(0, 0), Matrix(0, 0)}, ordinary(5), ordinary(9, index_range(9, 9)), ordinary(7)});
}

TEST_P(Large, SolvesOneLargeProblem) { expect_solved({ordinary(on_gpu() ? 1100 : 513, lowest(300))}); }

TEST_P(Large, SolvesLargeAndSmallProblemsTogether) {
  std::vector<Case> cases;
  for (const Index n : {20, 513, 255, 300, 100, 256, 257, 385}) cases.push_back(ordinary(n, random_range(n)));
  expect_solved(cases);
}

TEST_P(Large, SolvesALongRaggedBatch) {
  std::vector<Case> cases;
  for (int k = 0; k < (on_gpu() ? 500 : 50); ++k) {
    const Index n = random_.integer(1, k % 4 == 0 ? 200 : 80);
    Case& added = cases.emplace_back(ordinary(n, random_range(n)));
    added.a_storage.on_device = added.b_storage.on_device = added.output_storage.on_device = on_gpu() && k % 2 == 0;
  }
  expect_solved(cases);
}

TEST_P(Large, SolvesMoreProblemsThanAGridHasRows) {
  std::vector<Case> cases;
  for (int k = 0; k < 70'000; ++k) cases.push_back({random_.dense(2 + k % 2)});
  expect_solved(cases);
}

}  // namespace
}  // namespace batcheig::test
