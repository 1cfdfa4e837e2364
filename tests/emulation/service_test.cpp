// The dispatcher's promises on the real backends, with two emulated GPUs: faults, streams, moves and memory.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cuda/devices.hpp"
#include "tests/emulation/device_batch.hpp"

namespace batcheig {
namespace {

constexpr int pinned = -1;
constexpr std::int32_t first_gpu = 0;
constexpr Options one_gpu{.backend = Backend::cuda, .devices = &first_gpu, .device_count = 1};

/// For the lowest pairs of a DeviceBatch without B, whose vectors are those of the identity up to sign.
void expect_solved(const DeviceBatch& batch) {
  for (std::size_t k = 0; k < batch.problems.size(); ++k) {
    const Problem<double>& problem = batch.problems[k];
    const Index n = problem.a.n;
    for (Index j = 0; j < std::min(n, problem.select.last); ++j) {
      ASSERT_NEAR(problem.values[j], static_cast<double>(k + j + 1), 1e-11) << k;
      for (Index i = 0; i < n; ++i) ASSERT_NEAR(std::abs(problem.vectors.data[i + j * n]), i == j, 1e-11) << k;
    }
  }
}

class CudaService : public testing::Test {
 protected:
  void TearDown() override { batcheig_emulated_set_broken(0); }
};

TEST_F(CudaService, TriesAgainAfterAnErrorThatPasses) {
  Solver solver(one_gpu);
  const DeviceBatch batch(2, 4);
  batcheig_emulated_fail_next_wait();
  const Report report = solver.solve_batch(batch.problems);
  EXPECT_TRUE(report.ok());
  EXPECT_FALSE(report.load(0).lost);
  expect_solved(batch);
}

TEST_F(CudaService, FinishesHostProblemsOnAnotherGpuAndThenOnTheCpu) {
  Solver solver({.backend = Backend::cuda});
  for (const unsigned broken : {0b01U, 0b11U}) {
    batcheig_emulated_set_broken(broken);
    const DeviceBatch on_host(3, 5, pinned);
    const Report report = solver.solve_batch(on_host.problems);
    expect_solved(on_host);
    EXPECT_TRUE(report.ok() && report[2].rerouted && report.load(0).lost);
    EXPECT_EQ(report[2].device, broken == 0b01U ? 1 : -1);
    EXPECT_EQ(solver.solve_batch(DeviceBatch(1, 4).problems)[0].status, Status::device_failure);
  }
}

TEST_F(CudaService, SplitsAGroupWhenOthersHaveTakenMostOfTheMemory) {
  Solver solver(one_gpu);
  const DeviceBatch batch(16, 20);
  const std::size_t needed = solver.estimate(batch.problems).workspace_bytes;
  const std::shared_ptr<void> taken(batcheig_emulated_allocate(0, free_memory() - needed / 3), batcheig_emulated_free);
  const Report report = solver.solve_batch(batch.problems);
  EXPECT_TRUE(report.ok());
  EXPECT_LE(report.peak_workspace(), needed / 3);
  expect_solved(batch);
}

TEST_F(CudaService, UsesWhatItEstimatesAndGivesItBack) {
  Solver solver(one_gpu);
  const DeviceBatch batch(5, 20);
  const std::size_t before = free_memory();
  const Estimate estimate = solver.estimate(batch.problems);
  EXPECT_EQ(free_memory(), before);
  EXPECT_EQ(solver.solve_batch(batch.problems).peak_workspace(), estimate.workspace_bytes);
  EXPECT_LT(free_memory(), before);
  solver.release_workspace();
  EXPECT_EQ(free_memory(), before);
  EXPECT_TRUE(solver.solve_batch(batch.problems).ok());
}

TEST_F(CudaService, NeedsAtMostFiveTimesAForABatchOfAnyKind) {
  Solver solver(one_gpu);
  // Only sizes matter, and tiny problems need the most beside their A.
  for (const auto& [count, n] : {std::pair<Index, Index>{100000, 2}, {3000, 9}, {100, 65}}) {
    const DeviceBatch batch(1, n, pinned);
    std::vector problems(count, batch.problems[0]);
    for (Problem<double>& problem : problems) problem.b = problem.a;
    for (const Request& request : {Request{}, Request{.verify = true}, Request{.cutoff = 1e-8}}) {
      const auto a_bytes = static_cast<double>(count * n * n * sizeof(double));
      const double headroom_of_the_arenas = 4 * (8 << 20);
      EXPECT_LE(static_cast<double>(solver.estimate(problems, request).workspace_bytes) + headroom_of_the_arenas,
                5 * a_bytes + 64e6);
    }
  }
}

TEST_F(CudaService, ReadsInputsOnlyAfterTheCallersStream) {
  Solver solver(one_gpu);
  for (const bool blocking : {true, false}) {
    const DeviceBatch batch(1, 4);
    batch.a[0] = std::nan("");
    batcheig_emulated_stream stream{[](void* entry) { *static_cast<double*>(entry) = 1; }, batch.a.get()};
    const Request request{.stream = &stream};
    EXPECT_TRUE(
        (blocking ? solver.solve_batch(batch.problems, request) : solver.submit(batch.problems, request).wait()).ok());
    expect_solved(batch);
  }
}

TEST_F(CudaService, WaitsForTheLegacyStreamOfAGpuThatProblemsMayLeave) {
  core::Stack stack;
  stack.a.location = 1;
  batcheig_emulated_stream stream{[](void*) {}, nullptr};
  for (const bool may_move : {false, true}) {
    const std::size_t before = batcheig_emulated_count().waits;
    cuda::make_fence(&stream, {&stack, 1}, may_move)->wait();
    EXPECT_EQ(batcheig_emulated_count().waits - before, may_move ? 2U : 1U);
  }
}

TEST_F(CudaService, CopiesLargePinnedArraysWithoutStagingThem) {
  Solver solver(one_gpu);
  const DeviceBatch batch(2, 128, pinned);
  const std::size_t before = batcheig_emulated_count().copies;
  ASSERT_TRUE(solver.solve_batch(batch.problems).ok());
  // Each A and each matrix of vectors, and all values together.
  EXPECT_EQ(batcheig_emulated_count().copies - before, 5U);
  expect_solved(batch);
}

TEST_F(CudaService, AnIdleGpuTakesOverProblemsThatLiveOnAnother) {
  Solver solver({.backend = Backend::cuda});
  DeviceBatch batch(64, 96, 1);
  for (Problem<double>& problem : batch.problems) problem.select = lowest(2);
  const Report report = solver.solve_batch(batch.problems);
  EXPECT_TRUE(report.ok());
  EXPECT_GT(report.load(0).problems, 0U);
  EXPECT_GT(report.load(1).problems, 0U);
  expect_solved(batch);
}

TEST_F(CudaService, SendsAFewTinyHostProblemsToTheCpuWithoutTouchingAGpu) {
  Solver solver({.devices = &first_gpu, .device_count = 1});
  const DeviceBatch tiny(2, 4, pinned);
  const DeviceBatch larger(1, 128, pinned);
  const std::size_t before = batcheig_emulated_count().allocations;
  EXPECT_EQ(solver.solve_batch(tiny.problems)[0].backend, Backend::cpu);
  EXPECT_EQ(batcheig_emulated_count().allocations, before);
  EXPECT_EQ(solver.solve_batch(larger.problems)[0].backend, Backend::cuda);
  expect_solved(tiny);
}

TEST_F(CudaService, KeepsEachFactorOnTheGpuThatHoldsItsB) {
  Solver solver({.backend = Backend::cuda});
  DeviceBatch batch(64, 96, 1);
  batch.add_b(1);
  EXPECT_EQ(solver.factorise(batch.problems).report.load(1).problems, 64U);
}

TEST_F(CudaService, TheFactorOfATinyHostBServesAnAOnTheGpu) {
  Solver solver({.devices = &first_gpu, .device_count = 1});
  DeviceBatch on_host(1, 4, pinned);
  on_host.add_b(1);
  const Factorisation made = solver.factorise(on_host.problems);
  DeviceBatch on_gpu(1, 4);
  on_gpu.problems[0].factor = made.factors.data();
  EXPECT_TRUE(solver.solve_batch(on_gpu.problems).ok());
  EXPECT_NEAR(on_gpu.values[3], 1, 1e-14);
}

TEST_F(CudaService, UsesMemoryThatOthersHeldDuringItsFirstCall) {
  Solver solver(one_gpu);
  const DeviceBatch batch(1, 20);
  const std::size_t needed = Solver(one_gpu).estimate(batch.problems).workspace_bytes;
  std::shared_ptr<void> taken(batcheig_emulated_allocate(0, free_memory() - needed / 2), batcheig_emulated_free);
  EXPECT_EQ(solver.solve_batch(batch.problems)[0].status, Status::out_of_memory);
  taken.reset();
  EXPECT_TRUE(solver.solve_batch(batch.problems).ok());
  expect_solved(batch);
}

TEST_F(CudaService, RefusesAProblemThatNeedsMoreThanALargerOneAndThanTheLimit) {
  DeviceBatch lean(1, 21);
  lean.problems[0].select = lowest(1);
  const DeviceBatch staged(1, 20, pinned);
  Options options = one_gpu;
  options.workspace_limit = Solver(one_gpu).estimate(lean.problems).workspace_bytes;
  EXPECT_THROW(Solver(options).solve_batch(std::vector{lean.problems[0], staged.problems[0]}), InvalidProblem);
}

TEST_F(CudaService, RefusesAGpuThatIsNotThere) {
  const std::int32_t third = 2;
  EXPECT_THROW(Solver({.devices = &third, .device_count = 1}), std::invalid_argument);
}

}  // namespace
}  // namespace batcheig
