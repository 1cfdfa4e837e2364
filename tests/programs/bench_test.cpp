// The benchmark must solve the problems it names, and must notice a wrong solution.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "accuracy.hpp"
#include "batch.hpp"
#include "batcheig/batcheig.hpp"
#include "floor.hpp"
#include "options.hpp"
#include "shape.hpp"
#include "timing.hpp"
#include "trace.hpp"

namespace bench {
namespace {

Options parse(std::vector<const char*> words) {
  words.insert(words.begin(), "batcheig-bench");
  return parse_options(static_cast<int>(words.size()), words.data()).value_or(Options{});
}

TEST(CommandLine, TakesEveryFlagOfTheFirstRelease) {
  const Options options = parse({"--backend", "cuda", "--tridiagonal", "host", "--memory", "device", "--callers", "7",
                                 "--no-coalesce", "--repeat", "3", "--no-peer", "--floor", "--stages", "--tsv"});
  EXPECT_EQ(options.solver.backend, batcheig::Backend::cuda);
  EXPECT_EQ(options.solver.tridiagonal, batcheig::Tridiagonal::host);
  EXPECT_EQ(options.memory, Memory::device);
  EXPECT_EQ(options.callers, 7);
  EXPECT_EQ(options.repeat, 3);
  EXPECT_FALSE(options.solver.coalesce || options.peer);
  EXPECT_TRUE(options.floor && options.stages && options.tsv);
  EXPECT_EQ(options.shapes.size(), default_shapes().size());
}

TEST(CommandLine, KeepsTheLastValueOfAnOptionThatIsRepeated) {
  const Options options =
      parse({"--repeat", "1", "--tsv", "--backend", "cuda", "--repeat", "2", "--backend", "cpu", "--tsv"});
  EXPECT_EQ(options.repeat, 2);
  EXPECT_EQ(options.solver.backend, batcheig::Backend::cpu);
  EXPECT_TRUE(options.tsv);
  EXPECT_FALSE(options.floor || options.stages || options.memory);
}

TEST(CommandLine, KeepsShapesAndTracesInOrder) {
  const char* const trace = "small-trace.tsv";
  std::vector<std::string> names;
  for (const Shape& shape : parse({"z:2-2:1:1", "--trace", trace, "d:3-3:1:1", "s:4-4:1:1", "--trace", trace}).shapes) {
    names.push_back(shape.name);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"z:2-2:1:1", trace, "d:3-3:1:1", "s:4-4:1:1", trace}));
}

TEST(BenchShape, SpreadsTheSizesAndPutsTheLargestFirst) {
  EXPECT_EQ(parse_shapes("z:9-18:4:2").at(0).batches.at(0), (std::vector<Size>{{18, 9}, {17, 8}, {14, 7}, {11, 5}}));
}

TEST(BenchShape, ClassesMakeUpTheDefaultTable) {
  EXPECT_EQ(parse_shapes("throughput").size(), 11U);
  EXPECT_EQ(parse_shapes("davidson").size(), 5U);
  EXPECT_EQ(parse_shapes("latency").size(), 5U);
  EXPECT_EQ(default_shapes().size(), 21U);
}

TEST(BenchShape, FlagsLeaveOutBAndTheVectors) {
  const std::vector<Shape> shapes = parse_shapes("tiny");
  EXPECT_TRUE(!shapes.at(0).flags.has_b && shapes.at(0).flags.wants_vectors);
  EXPECT_TRUE(shapes.at(4).flags.has_b && shapes.at(4).flags.wants_vectors);
  EXPECT_TRUE(!shapes.at(5).flags.has_b && !shapes.at(5).flags.wants_vectors);
}

TEST(BenchShape, SweepLeavesOutTheLargestBatches) {
  const std::vector<Shape> shapes = parse_shapes("sweep");
  EXPECT_EQ(shapes.size(), 22U + 19U + 15U);
  EXPECT_EQ(shapes.back().name, "z:8192-8192:1:2");
}

TEST(BenchFloor, CountsTheStagesThatARowNeeds) {
  const auto cubes_of = [](const std::string& shape) { return 58 * floor_ms(parse_shapes(shape).at(0)); };
  EXPECT_NEAR(cubes_of("z:1000-1000:1:2"), 17.5, 1e-9);
  EXPECT_NEAR(cubes_of("d:1000-1000:3:1"), 3 * 7, 1e-9);
  EXPECT_NEAR(cubes_of("s:1000-1000:3:1:iv"), 4, 1e-9);
}

std::vector<std::vector<Size>> batches_of(const std::string& trace) {
  std::istringstream text(trace);
  return parse_trace(text, "t.tsv").batches;
}

std::string refusal_of(const std::string& trace) {
  try {
    batches_of(trace);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST(BenchTrace, StepsThroughTheKPointsTogether) {
  EXPECT_EQ(batches_of("1 0 8 4\n1 0 6 4\n1 1 7 5\n2 1 3 3\n"),
            (std::vector<std::vector<Size>>{{{8, 4}, {7, 5}}, {{6, 4}}, {{3, 3}}}));
}

TEST(BenchTrace, AcceptsWhatEditorsSave) {
  EXPECT_EQ(batches_of("\xEF\xBB\xBFscf\tk\tn\tm\r\n\r\n# remark\r\n0\t0\t8\t4 \t\r\n \n0\t1\t7\t5"),
            (std::vector<std::vector<Size>>{{{8, 4}, {7, 5}}}));
}

TEST(BenchTrace, NamesTheLineOfAMalformedRow) {
  EXPECT_EQ(refusal_of("scf k n m\n\n0 0 8\n"), "t.tsv, line 3: expected the 4 fields scf, k, n and m, not 3");
  EXPECT_EQ(refusal_of("0 0 8 4\r\n0 1 8 4x\r\n"), "t.tsv, line 2: m must be a positive integer, not '4x'");
  EXPECT_EQ(refusal_of("0 99999999999 8 4"), "t.tsv, line 1: k must be a non-negative integer, not '99999999999'");
  EXPECT_EQ(refusal_of("0 0 8 9"), "t.tsv, line 1: m must not exceed n");
  EXPECT_EQ(refusal_of("scf k n m\n"), "t.tsv has no rows");
}

TEST(BenchTiming, GivesUpOnlyOnAClearLoser) {
  const auto calls_against = [](double rival_ms) {
    int calls = 0;
    median_ms(
        {.repeat = 3, .rival_ms = rival_ms}, [&] { ++calls; },
        [] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    return calls;
  };
  EXPECT_EQ(calls_against(0.1), 2);
  EXPECT_EQ(calls_against(1e6), 4);
  EXPECT_FALSE((Timing{.repeat = 3, .rival_ms = 1}.is_lost(2)));
  EXPECT_TRUE((Timing{.repeat = 3, .rival_ms = 100}.is_lost(120)));
}

TEST(BenchTiming, PreparesEveryCallAndWarmsUpOnce) {
  std::string events;
  median_ms(
      {.repeat = 2}, [&] { events += 'p'; }, [&] { events += 'c'; });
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

  Batch<T> batch = make_batch<T>(parse_shapes("z:9-18:6:2").at(0).batches.at(0));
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
  const std::vector<Variant> variants = time_lapack(batch, {.repeat = 1});
  ASSERT_EQ(variants.size(), 2U);
  for (const Variant& variant : variants) EXPECT_TRUE(compare_eigenvalues(batch, solution, variant).holds());
  victim_value() += 1e-9;
  for (const Variant& variant : variants) EXPECT_FALSE(compare_eigenvalues(batch, solution, variant).holds());
}

}  // namespace
}  // namespace bench
