// Captures, pinned memory and stacks on two emulated GPUs, each of which keeps most of its multiprocessors spare.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "tests/emulation/device_batch.hpp"
#include "tests/support/stored_stack.hpp"

namespace batcheig::test {
namespace {

constexpr int pinned = -1;
constexpr std::int32_t first_gpu = 0;
constexpr Options one_gpu{.backend = Backend::cuda, .devices = &first_gpu, .device_count = 1};
constexpr Scalar float64 = Scalar::of<double>("float64");

/// A caller's stream, whose work is done only when the library first waits for it.
struct PendingStream : batcheig_emulated_stream {
  PendingStream() : batcheig_emulated_stream{run, this} {}

  static void run(void* self) {
    if (const auto pending = std::exchange(static_cast<PendingStream*>(self)->work, {})) pending();
  }

  std::function<void()> work;
};

Stack<double> stack_of(const DeviceBatch& batch) {
  const Index n = batch.problems[0].a.n;
  return {.count = std::ssize(batch.problems),
          .n = n,
          .a = {batch.a.get(), n, n * n},
          .values = batch.values.get(),
          .values_stride = n,
          .vectors = {batch.vectors.get(), n, n * n}};
}

/// Of the lowest pair of each problem.
void expect_lowest_found(const DeviceBatch& batch) {
  for (std::size_t k = 0; k < batch.problems.size(); ++k) {
    ASSERT_NEAR(batch.problems[k].values[0], static_cast<double>(k + 1), 1e-11) << k;
    ASSERT_NEAR(std::abs(batch.problems[k].vectors.data[0]), 1, 1e-11) << k;
  }
}

/// Takes the first GPU's memory, except for this much and up to a page more.
std::vector<std::shared_ptr<void>> take_all_memory_but(std::size_t bytes) {
  const std::shared_ptr<void> left(batcheig_emulated_allocate(0, bytes), batcheig_emulated_free);
  std::vector<std::shared_ptr<void>> taken;
  for (std::size_t piece = 1 << 30; piece >= 4096; piece /= 2) {
    if (void* memory = batcheig_emulated_allocate(0, piece)) taken.emplace_back(memory, batcheig_emulated_free);
  }
  return taken;
}

class Streams : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(gpu_count(), 2); }

  void TearDown() override {
    batcheig_emulated_set_broken(0);
    batcheig_emulated_set_legacy_stream(nullptr);
  }

  std::shared_ptr<void> capture(const std::function<void()>& work) {
    batcheig_emulated_begin_capture(&stream_);
    work();
    return {batcheig_emulated_end_capture(&stream_), batcheig_emulated_destroy_graph};
  }

  Generator random_{false};
  PendingStream stream_;
};

TEST_F(Streams, AGraphIsReplayedWhileSizesAndMatricesChange) {
  for (const Index bound : {16, 100, 140}) {
    Solver solver(one_gpu);
    StoredStack stack(float64, {.count = 3, .n = bound, .select = lowest(4), .has_sizes = true},
                      {.type = bound == 100 ? ProblemType::bax_x : ProblemType::ax_bx});
    stack.load(random_members(random_, {5, 5, 5}));
    const std::vector untouched = stack.outputs();
    const std::shared_ptr graph = capture([&] { stack.enqueue(solver, &stream_); });
    EXPECT_EQ(stack.outputs(), untouched);
    for (const std::vector<Index>& orders : {std::vector<Index>{2, 0, bound}, {bound / 3, 9, 0}, {0, 0, 0}}) {
      stack.load(random_members(random_, orders));
      batcheig_emulated_replay(graph.get());
      stack.expect_correct();
    }
  }
}

TEST_F(Streams, AWarmEnqueueNeitherWaitsNorAllocatesNorCopies) {
  Solver solver(one_gpu);
  for (const Index bound : {16, 100, 140}) {
    StoredStack stack(float64, {.count = 2, .n = bound, .has_sizes = true});
    stack.load(random_members(random_, {3, 4}));
    // The second call of a kind may make a graph of it.
    for (int call = 0; call < 2; ++call) stack.enqueue(solver, &stream_);
    stack.load(random_members(random_, {5, 2}));
    const batcheig_emulated_counts before = batcheig_emulated_count();
    stack.enqueue(solver, &stream_);
    const batcheig_emulated_counts after = batcheig_emulated_count();
    EXPECT_EQ((std::array{after.waits, after.allocations, after.copies}),
              (std::array{before.waits, before.allocations, before.copies}))
        << bound;
    stack.expect_correct();
  }
}

TEST_F(Streams, AnEnqueueTakesSmallerPiecesOfAFullGpuAndThenThrows) {
  Solver solver(one_gpu);
  StoredStack stack(float64, {.count = 8, .n = 17});
  stack.load(random_members(random_, std::vector<Index>(8, 17)));
  const auto most = take_all_memory_but(stack.workspace_bytes(solver) / 3);
  stack.enqueue(solver);
  stack.expect_correct();
  const auto the_rest = take_all_memory_but(1);
  EXPECT_THROW(stack.enqueue(solver), DeviceError);
}

TEST_F(Streams, AnEnqueueGoesToTheGpuThatHoldsItsArrays) {
  const DeviceBatch batch(2, 18, 1);
  const DeviceArray words = device_array(pinned, 1);
  auto* const statuses = reinterpret_cast<Status*>(words.get());
  EXPECT_THROW(Solver(one_gpu).enqueue(stack_of(batch), statuses), InvalidProblem);
  const auto all_of_the_other = take_all_memory_but(1);
  Solver({Backend::cuda}).enqueue(stack_of(batch), statuses);
  expect_lowest_found(batch);
}

TEST_F(Streams, OnlyAnEnqueueOfDeviceArraysMayBeCaptured) {
  const DeviceBatch on_device(1, 4);
  const DeviceBatch on_host(1, 4, pinned);
  Solver solver(one_gpu);
  Status status{};
  const Request captured{.stream = &stream_};
  capture([&] {
    EXPECT_THROW(solver.solve_batch(on_device.problems, captured), std::invalid_argument);
    EXPECT_THROW(static_cast<void>(solver.submit(stack_of(on_device), captured)), std::invalid_argument);
    EXPECT_THROW(Solver({Backend::cpu}).solve_batch(on_host.problems, captured), std::invalid_argument);
    EXPECT_THROW(solver.enqueue(stack_of(on_host), &status, captured), std::invalid_argument);
  });
  EXPECT_TRUE(solver.solve_batch(on_device.problems, captured).ok());
}

// The emulator aborts at a call that would spoil the capture.
TEST_F(Streams, ColdCallsBesideACaptureDoNotDisturbIt) {
  for (const int home : {0, pinned}) {
    DeviceBatch batch(2, 20, home);
    DeviceBatch with_b(2, 20, home);
    with_b.add_b(1);
    capture([&] {
      Solver solver(one_gpu);
      EXPECT_TRUE(solver.solve_batch(batch.problems).ok());
      solver.release_workspace();
      const Report report = solver.submit(batch.problems).wait();
      EXPECT_TRUE(report.ok() && !report.load(0).lost);
      solver.factorise(with_b.problems).factors[0].copy_to(with_b.problems[0].vectors);
    });
    expect_lowest_found(batch);
  }
}

TEST_F(Streams, PinnedArraysWaitForTheLegacyStreamAndForANamedOne) {
  for (const Backend backend : {Backend::cuda, Backend::automatic, Backend::cpu}) {
    Solver solver({backend});
    for (const bool is_legacy : {true, false}) {
      SCOPED_TRACE(testing::Message() << to_string(backend) << (is_legacy ? ", legacy" : ", named"));
      batcheig_emulated_set_legacy_stream(is_legacy ? &stream_ : nullptr);
      const Request request{.stream = is_legacy ? nullptr : &stream_};

      // In turn only A and only the values are pinned.
      std::array<double, 1> pageable{};
      const DeviceArray in_flight = device_array(pinned, 1);
      const auto solve = [&](const double* a, double* value) {
        solver.solve_batch(Stack<double>{.count = 1, .n = 1, .a = {a, 1}, .values = value},
                           {.eigenvalues_only = true, .stream = request.stream});
        PendingStream::run(&stream_);
        return *value;
      };
      stream_.work = [&] { in_flight[0] = 3; };
      EXPECT_EQ(solve(in_flight.get(), pageable.data()), 3);
      stream_.work = [&] { in_flight[0] = -1; };
      EXPECT_EQ(solve(pageable.data(), in_flight.get()), 3);

      // Likewise the sizes of an enqueue on the host.
      auto* const size = reinterpret_cast<std::int32_t*>(in_flight.get());
      *size = 0;
      stream_.work = [&] { *size = 1; };
      double value = 0;
      Status status{};
      solver.enqueue(Stack<double>{.count = 1, .n = 1, .a = {pageable.data(), 1}, .values = &value, .sizes = size},
                     &status, {.eigenvalues_only = true, .stream = request.stream});
      EXPECT_EQ(value, 3);
    }
  }
}

// The emulator refuses a cooperative grid that needs them.
TEST_F(Streams, CooperativeGridsLeaveTheSpareMultiprocessors) {
  const DeviceBatch batch(1, 200);
  Stack<double> stack = stack_of(batch);
  stack.select = lowest(1);
  EXPECT_TRUE(Solver(one_gpu).solve_batch(stack).ok());
  expect_lowest_found(batch);
}

TEST_F(Streams, AStackIsSplitOverTwoGpus) {
  const DeviceBatch batch(24, 96, pinned);
  Stack<double> stack = stack_of(batch);
  stack.select = lowest(1);
  const Report report = Solver({Backend::cuda}).solve_batch(stack);
  EXPECT_TRUE(report.ok());
  EXPECT_GT(std::min(report.load(0).problems, report.load(1).problems), 0U);
  EXPECT_EQ(report.load(0).problems + report.load(1).problems, 24U);
  expect_lowest_found(batch);
}

TEST_F(Streams, AStackIsHalvedAfterAFailedAllocation) {
  Solver solver(one_gpu);
  const DeviceBatch batch(16, 20);
  const std::size_t needed = solver.estimate(stack_of(batch)).workspace_bytes;
  // The solver must not know yet that the memory is gone.
  ASSERT_TRUE(solver.solve_batch(DeviceBatch(1, 20).problems).ok());
  solver.release_workspace();
  const auto taken = take_all_memory_but(needed / 3);
  const Report report = solver.solve_batch(stack_of(batch));
  EXPECT_TRUE(report.ok());
  EXPECT_LT(report.peak_workspace(), needed / 2);
  expect_lowest_found(batch);
}

TEST_F(Streams, AStackOnTheHostOutlivesALostGpu) {
  Solver solver({Backend::cuda});
  for (const unsigned broken : {0b01U, 0b11U}) {
    batcheig_emulated_set_broken(broken);
    const DeviceBatch batch(40, 5, pinned);
    const Report report = solver.solve_batch(stack_of(batch));
    EXPECT_TRUE(report.ok() && report.load(0).lost);
    EXPECT_STREQ(report.cause(), "an injected failure");
    EXPECT_EQ(report.load(broken == 0b01U ? 1 : 2).problems, 40U);
    expect_lowest_found(batch);
  }
}

TEST_F(Streams, AnEvenlySpacedListMayAlternateBetweenGpus) {
  struct Home {
    int gpu;
    DeviceArray memory;
  };
  // Long enough to be taken for a stack, and odd, so that the first and the last are on one GPU.
  constexpr std::size_t count = 17;
  std::map<double*, Home> homes;
  for (int k = 0; k < 100; ++k) {
    const DeviceArray memory = device_array(k % 2, 1 << 16);
    homes[memory.get()] = {k % 2, memory};
  }
  // Allocations of one size mostly follow each other at one distance.
  std::vector<double*> run;
  for (const auto& [address, home] : homes) {
    if (run.size() == count) break;
    if (!run.empty() && homes[run.back()].gpu == home.gpu) run.clear();
    if (run.size() >= 2 && address - run.back() != run[1] - run[0]) run = {run.back()};
    run.push_back(address);
  }
  ASSERT_EQ(run.size(), count);

  std::vector<Problem<double>> problems;
  for (double* memory : run) {
    memory[0] = static_cast<double>(problems.size() + 1);
    problems.push_back({.a = {memory, 1, 1}, .values = memory + 1, .vectors = {memory + 2, 1, 1}});
  }
  const Report report = Solver({Backend::cuda}).solve_batch(problems);
  for (std::size_t k = 0; k < run.size(); ++k) {
    EXPECT_EQ(report[k].device, homes[run[k]].gpu);
    EXPECT_EQ(run[k][1], static_cast<double>(k + 1));
  }
}

}  // namespace
}  // namespace batcheig::test
