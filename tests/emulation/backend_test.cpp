// What the CUDA backend asks of CUDA, and what it does when CUDA says no. Needs two emulated devices.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "emulation/controls.h"

namespace batcheig {
namespace {

using DeviceArray = std::shared_ptr<double[]>;  // NOLINT(*-avoid-c-arrays)

DeviceArray device_array(int device, Index entries) {
  auto* memory = static_cast<double*>(batcheig_emulated_allocate(device, entries * sizeof(double)));
  std::fill_n(memory, entries, 0);
  return {memory, batcheig_emulated_free};
}

/// Problem k is diag(k + 1, ..., k + n), in three strided device arrays.
struct DeviceBatch {
  DeviceBatch(Index count, Index n, int device = 0)
      : a(device_array(device, count * n * n)),
        values(device_array(device, count * n)),
        vectors(device_array(device, count * n * n)) {
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i < n; ++i) a[k * n * n + i * (n + 1)] = static_cast<double>(k + i + 1);
      problems.push_back(
          {.a = {&a[k * n * n], n, n}, .values = &values[k * n], .vectors = {&vectors[k * n * n], n, n}});
    }
  }

  DeviceArray a;
  DeviceArray values;
  DeviceArray vectors;
  std::vector<Problem<double>> problems;
};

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

  Solver solver_{{.backend = Backend::cuda}};
};

TEST_F(CudaBackend, AWarmCallCopiesOnceWaitsOnceAndAllocatesNothing) {
  ASSERT_TRUE(solver_.solve_batch(DeviceBatch(20, 8).problems).ok());
  const DeviceBatch batch(21, 9);

  const batcheig_emulated_counts before = batcheig_emulated_count();
  ASSERT_TRUE(solver_.solve_batch(batch.problems).ok());
  const batcheig_emulated_counts after = batcheig_emulated_count();
  EXPECT_EQ(after.allocations - before.allocations, 0U);
  EXPECT_EQ(after.copies - before.copies, 1U);
  EXPECT_EQ(after.waits - before.waits, 1U);
  EXPECT_EQ(after.pointer_queries - before.pointer_queries, 3U);
  EXPECT_NEAR(batch.problems[20].values[8], 29, 1e-12);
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

TEST_F(CudaBackend, ReportsACudaErrorAndCarriesOn) {
  const DeviceBatch batch(2, 4);
  batcheig_emulated_fail_next_wait();
  const Report report = solver_.solve_batch(batch.problems);
  EXPECT_EQ(report[0].status, Status::device_failure);
  EXPECT_EQ(report[1].status, Status::device_failure);
  EXPECT_TRUE(solver_.solve_batch(batch.problems).ok());
}

TEST_F(CudaBackend, MakesDeviceOutputsNanWhenAProblemDoesNotFit) {
  DeviceBatch batch(1, 100);
  Problem<double>& problem = batch.problems[0];
  problem.select = lowest(3);
  problem.vectors.layout = Layout::row_major;

  Solver limited({.backend = Backend::cuda, .workspace_limit = 16 << 10});
  EXPECT_EQ(limited.solve_batch(batch.problems)[0].status, Status::out_of_memory);
  for (Index i = 0; i < 100; ++i) ASSERT_EQ(std::isnan(batch.values[i]), i < 3) << i;
  for (Index i = 0; i < Index{100} * 100; ++i) ASSERT_EQ(std::isnan(batch.vectors[i]), i % 100 < 3) << i;
}

}  // namespace
}  // namespace batcheig
