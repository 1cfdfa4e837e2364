// The benchmark must solve the problems it names, and must notice a wrong solution.
#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <vector>

#include "accuracy.hpp"
#include "batch.hpp"
#include "batcheig/batcheig.hpp"
#include "shape.hpp"
#include "timing.hpp"

namespace bench {
namespace {

TEST(BenchShape, GivesUnsortedSizes) {
  const Shape shape = parse_shapes("z:9-18:58:2").at(0);
  EXPECT_EQ(shape.count, 58);
  EXPECT_EQ((std::vector{shape.size(0), shape.size(1), shape.size(2), shape.size(3)}), (std::vector{18, 11, 14, 17}));
  EXPECT_EQ(shape.pairs(1), 5);
}

TEST(BenchShape, ClassesMakeUpTheDefaultTable) {
  EXPECT_EQ(parse_shapes("throughput").size(), 11U);
  EXPECT_EQ(parse_shapes("davidson").size(), 5U);
  EXPECT_EQ(parse_shapes("latency").size(), 5U);
  EXPECT_EQ(default_shapes().size(), 21U);
}

TEST(BenchTiming, PreparesEveryCallAndWarmsUpOnce) {
  std::string events;
  median_ms(
      2, [&] { events += 'p'; }, [&] { events += 'c'; });
  EXPECT_EQ(events, "pcpcpc");
}

/// Starts from a correct solution, of which a test spoils one problem.
class BenchGates : public testing::Test {
 protected:
  using T = std::complex<double>;

  void SetUp() override { ASSERT_TRUE(batcheig::solve_batch(describe_problems(batch, solution)).ok()); }

  [[nodiscard]] Accuracy accuracy() const { return measure_accuracy(batch, solution, false); }
  [[nodiscard]] double& victim_value() { return solution.values.data()[victim.values]; }
  [[nodiscard]] T* victim_vectors() { return solution.vectors.data() + victim.vectors; }

  Batch<T> batch = make_batch<T>(parse_shapes("z:9-18:6:2").at(0));
  Solution<T> solution{batch.slots, Memory::host};
  Slot victim = batch.slots.at(3);
};

TEST_F(BenchGates, PassACorrectSolution) {
  EXPECT_TRUE(accuracy().residual.holds());
  EXPECT_TRUE(accuracy().orthogonality.holds());
}

TEST_F(BenchGates, CatchAnInexactEigenvalue) {
  victim_value() *= 1 + 1e-11;
  EXPECT_FALSE(accuracy().residual.holds());
  EXPECT_EQ(accuracy().residual.problem, victim.index);
}

TEST_F(BenchGates, CatchAVectorOfTheWrongLength) {
  std::for_each_n(victim_vectors(), victim.n, [](T& entry) { entry *= 1 + 1e-11; });
  EXPECT_TRUE(accuracy().residual.holds());
  EXPECT_FALSE(accuracy().orthogonality.holds());
}

TEST_F(BenchGates, CatchAnEntryThatWasNeverWritten) {
  Array<T> untouched(1, Memory::host);
  untouched.poison();
  *victim_vectors() = *untouched.data();
  EXPECT_FALSE(accuracy().residual.holds());
  EXPECT_FALSE(accuracy().orthogonality.holds());
}

TEST_F(BenchGates, CatchADisagreementWithThePeer) {
  const std::vector<Variant> variants = time_lapack(batch, 1);
  ASSERT_EQ(variants.size(), 2U);
  for (const Variant& variant : variants) EXPECT_TRUE(compare_eigenvalues(batch, solution, variant).holds());
  victim_value() += 1e-9;
  for (const Variant& variant : variants) EXPECT_FALSE(compare_eigenvalues(batch, solution, variant).holds());
}

}  // namespace
}  // namespace bench
