// What the CUDA backend asks of CUDA, and what it does when CUDA says no. Needs two emulated devices.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "tests/emulation/device_batch.hpp"

namespace batcheig {
namespace {

class CudaBackend : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(gpu_count(), 2); }

  std::string rejected_field(const DeviceBatch& batch) {
    try {
      solver_.solve_batch(batch.problems);
    } catch (const InvalidProblem& error) {
      return std::to_string(error.problem()) + " " + error.field();
    }
    return "none";
  }

  std::size_t launches(const DeviceBatch& batch, const Request& request = {}) {
    const std::size_t before = batcheig_emulated_count().launches;
    EXPECT_TRUE(solver_.solve_batch(batch.problems, request).ok());
    return batcheig_emulated_count().launches - before;
  }

  Solver solver_{{.backend = Backend::cuda}};
};

TEST_F(CudaBackend, AWarmCallCopiesNothingWaitsOnceAndAllocatesNothing) {
  ASSERT_TRUE(solver_.solve_batch(DeviceBatch(20, 8).problems).ok());
  const DeviceBatch batch(21, 9);

  const batcheig_emulated_counts before = batcheig_emulated_count();
  ASSERT_TRUE(solver_.solve_batch(batch.problems).ok());
  const batcheig_emulated_counts after = batcheig_emulated_count();
  EXPECT_EQ(after.allocations - before.allocations, 0U);
  EXPECT_EQ(after.copies - before.copies, 0U);
  EXPECT_EQ(after.waits - before.waits, 1U);
  EXPECT_EQ(after.pointer_queries - before.pointer_queries, 3U);
  EXPECT_NEAR(batch.problems[20].values[8], 29, 1e-12);
}

TEST_F(CudaBackend, SharingBCostsOneLaunchOnEitherPath) {
  for (const Index n : {20, 130}) {
    DeviceBatch batch(2, n);
    for (Problem<double>& problem : batch.problems) problem.select = lowest(1);
    batch.add_b(1);
    const std::size_t separate = launches(batch);
    batch.add_b(2);
    EXPECT_EQ(launches(batch), separate + 1) << n;
    EXPECT_NEAR(batch.problems[1].values[0], 1 + 1.0 / n, 1e-12) << n;
  }
}

TEST_F(CudaBackend, AKeptFactorSavesTheLaunchesOfPotrf) {
  DeviceBatch batch(1, 130);
  batch.problems[0].select = lowest(1);
  batch.add_b(1);
  const std::size_t from_scratch = launches(batch);
  const Factor factor = solver_.factorise(batch.problems).factors[0];
  batch.problems[0].factor = &factor;
  EXPECT_LT(launches(batch), from_scratch);
}

TEST_F(CudaBackend, EigenvaluesAloneTakeOnlyTheLaunchesThatTheyNeed) {
  // The descriptors, the standard form, hetrd, the eigenvalues, their store and the statuses.
  EXPECT_EQ(launches(DeviceBatch(2, 100), {.eigenvalues_only = true}), 6U);
}

TEST_F(CudaBackend, ATinyStackTakesOneLaunchAndNoWorkspace) {
  const DeviceBatch batch(100, 5);
  EXPECT_EQ(launches(batch), 1U);
  EXPECT_EQ(solver_.solve_batch(batch.problems).peak_workspace(), 0U);
}

TEST_F(CudaBackend, BisectionFindsTheEntriesOfADiagonalMatrixExactly) {
  const std::vector<double> entries{-3, -1e-200, 0, 1e-30, 0.1, std::nextafter(0.1, 1), 7, 7};
  const DeviceBatch batch(1, 8);
  for (Index i = 0; i < 8; ++i) batch.a[i * 9] = entries[i * 3 % 8];
  ASSERT_TRUE(solver_.solve_batch(batch.problems, {.eigenvalues_only = true}).ok());
  EXPECT_EQ(std::vector(&batch.values[0], &batch.values[0] + 8), entries);
}

TEST_F(CudaBackend, FactorsHoldTheirMemoryUntilTheLastOfThemGoes) {
  DeviceBatch batch(2, 4);
  batch.add_b(1);
  std::vector<Factor> factors = solver_.factorise(batch.problems).factors;
  solver_.release_workspace();
  const std::size_t while_held = free_memory();
  factors.pop_back();
  solver_.release_workspace();
  EXPECT_EQ(free_memory(), while_held);
  factors.pop_back();
  solver_.release_workspace();
  EXPECT_GT(free_memory(), while_held);
}

TEST_F(CudaBackend, FactoringAndCopyingInALoopAllocatesOnce) {
  DeviceBatch batch(1, 4);
  batch.add_b(1);
  std::vector<double> out(16);
  const auto allocations_after_a_turn = [&] {
    solver_.factorise(batch.problems).factors[0].copy_to(MatrixView<double>{out.data(), 4, 4}, Triangle::lower);
    return batcheig_emulated_count().allocations;
  };
  const std::size_t after_the_first = allocations_after_a_turn();
  batch.a[15] = 9;
  EXPECT_EQ(allocations_after_a_turn(), after_the_first);
  EXPECT_NEAR(out[15], 3, 1e-15);
}

TEST_F(CudaBackend, CopiesAFactorIntoDeviceMemory) {
  DeviceBatch batch(1, 4, 1);
  batch.add_b(1);
  const DeviceArray out = device_array(1, 16);
  std::fill_n(out.get(), 16, -1);
  solver_.factorise(batch.problems).factors[0].copy_to(MatrixView<double>{out.get(), 4, 4}, Triangle::upper);
  for (Index i = 0; i < 4; ++i) {
    for (Index j = 0; j < 4; ++j) EXPECT_NEAR(out[i + 4 * j], i > j ? -1 : i < j ? 0 : std::sqrt(i + 1.0), 1e-15);
  }
}

TEST_F(CudaBackend, RefusesAProblemThatCouldNeverFit) {
  const DeviceBatch batch(1, 100);
  const DeviceBatch solved_on_chip(1, 16);
  const std::size_t before = batcheig_emulated_count().allocations;
  Solver limited({.backend = Backend::cuda, .workspace_limit = 16 << 10});
  EXPECT_THROW(limited.solve_batch(batch.problems), InvalidProblem);
  EXPECT_THROW(limited.solve_batch(solved_on_chip.problems), InvalidProblem);
  EXPECT_EQ(batcheig_emulated_count().allocations, before);
}

TEST_F(CudaBackend, SolvesAProblemOnTheGpuThatHoldsIt) {
  const DeviceBatch first(1, 4, 0);
  const DeviceBatch second(1, 4, 1);
  const Report report = solver_.solve_batch(std::vector{second.problems[0], first.problems[0]});
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report[0].device, 1);
  EXPECT_EQ(report[1].device, 0);
}

TEST_F(CudaBackend, RejectsAProblemOnTwoGpus) {
  DeviceBatch batch(3, 4);
  const DeviceArray elsewhere = device_array(1, 4);
  batch.problems[1].values = elsewhere.get();
  EXPECT_EQ(rejected_field(batch), "1 values");
}

TEST_F(CudaBackend, RejectsAnArrayThatOutrunsItsAllocation) {
  DeviceBatch batch(3, 4);
  ++batch.problems[2].a.data;
  EXPECT_EQ(rejected_field(batch), "2 a.data");
}

TEST_F(CudaBackend, NamesTheFirstOfManyEvenlySpacedArraysThatOutrunTheirAllocation) {
  DeviceBatch batch(20, 4);
  for (Problem<double>& problem : batch.problems) problem.a.ld = 100;
  EXPECT_EQ(rejected_field(batch), "2 a.data");
}

TEST_F(CudaBackend, AnEstimateRejectsASharedOutputThatOutrunsItsAllocation) {
  const DeviceBatch batch(2, 4);
  const Stack<double> stack{.count = 2, .n = 4, .a = {batch.a.get(), 4, 16}, .values = &batch.values[5]};
  EXPECT_THROW(static_cast<void>(solver_.estimate(stack, {.eigenvalues_only = true})), InvalidProblem);
}

TEST_F(CudaBackend, MakesDeviceOutputsNanWhenOthersHaveTakenTheMemory) {
  DeviceBatch batch(1, 100);
  Problem<double>& problem = batch.problems[0];
  problem.select = lowest(3);
  problem.vectors.layout = Layout::row_major;

  const std::shared_ptr<void> taken(batcheig_emulated_allocate(0, free_memory() - (16 << 10)), batcheig_emulated_free);
  EXPECT_EQ(solver_.solve_batch(batch.problems)[0].status, Status::out_of_memory);
  for (Index i = 0; i < 100; ++i) ASSERT_EQ(std::isnan(batch.values[i]), i < 3) << i;
  for (Index i = 0; i < Index{100} * 100; ++i) ASSERT_EQ(std::isnan(batch.vectors[i]), i % 100 < 3) << i;
}

}  // namespace
}  // namespace batcheig
