// The solver as a service on a real GPU: streams, pinned memory, many callers, memory and a broken context.
#include <gtest/gtest.h>
#include <omp.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <barrier>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include "cuda/runtime/runtime.hpp"
#include "tests/gpu/chains.hpp"
#include "tests/gpu/fixture.hpp"
#include "tests/support/stored_stack.hpp"

namespace {
std::atomic<std::size_t> heap_allocations;
}  // namespace

// Not inlined, or the compiler would take them for a mismatched pair.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++heap_allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace batcheig::test {

void break_context();

namespace {

using namespace std::chrono_literals;

void expect_warm_calls_allocate_nothing(Backend backend, Memory memory) {
  Solver solver({backend});
  const Chain chain(140, memory);
  Chains batch(chain, 6, memory);
  for (const Index n : {8, 100, 30, 64, 64, 3}) batch.add(n);
  const auto call = [&] { return solver.solve_batch(batch.problems).ok(); };
  ASSERT_TRUE(call() && call());
  const std::size_t before = heap_allocations;
  ASSERT_GT(before, 0U);
  ASSERT_TRUE(call() && call());
  EXPECT_EQ(heap_allocations - before, 0U);
}

TEST(Cpu, AWarmCallAllocatesNothing) { expect_warm_calls_allocate_nothing(Backend::cpu, Memory::pageable); }

TEST_F(Gpu, AWarmCallAllocatesNothing) {
  for (const Memory memory : every_memory) expect_warm_calls_allocate_nothing(Backend::cuda, memory);
}

TEST_F(Gpu, WaitsForTheStreamThatIsNamedAndForNoOther) {
  Solver solver({Backend::cuda});
  const Chain chain(40, Memory::device);
  const Chain late(40, Memory::device);
  Chains batch(chain, 1, Memory::device);
  Chains late_batch(late, 1, Memory::device);
  batch.add(40);
  late_batch.add(40);
  const std::size_t bytes = sizeof(double) * 40 * 40;
  cudaMemset(late.a.get(), 0xff, bytes);
  batch.expect_correct(solver.solve_batch(batch.problems, verified));

  HeldStream stream;
  cudaMemcpyAsync(late.a.get(), chain.a.get(), bytes, cudaMemcpyDefault, stream.handle);
  batch.expect_correct(solver.solve_batch(batch.problems, verified));
  Job job = solver.submit(late_batch.problems, {.verify = true, .stream = stream.handle});
  EXPECT_FALSE(job.wait_for(50ms));
  stream.release();
  late_batch.expect_correct(job.wait());
  batch.expect_correct(solver.solve_batch(batch.problems, {.verify = true, .stream = cudaStreamPerThread}));
}

TEST_F(Gpu, AGpuListedTwiceSharesTheWorkFromEveryKindOfMemory) {
  const std::array<std::int32_t, 2> twice{0, 0};
  Solver solver({.backend = Backend::cuda, .devices = twice.data(), .device_count = twice.size()});
  omp_set_num_threads(3);
  for (const Memory memory : every_memory) {
    const Chain chain(200, memory);
    Chains batch(chain, 300, memory);
    for (Index k = 0; k < 300; ++k) batch.add(200 - k * 37 % 190);
    const Report report = solver.solve_batch(batch.problems, verified);
    batch.expect_correct(report);
    batch.expect_vectors_arrived();
    EXPECT_GT(std::min(report.load(0).problems, report.load(1).problems), 30U);
  }
  EXPECT_EQ(omp_get_max_threads(), 3);
}

TEST_F(Gpu, CopiesLinesAsItWouldBetweenTwoGpus) {
  const std::shared_ptr<double> from = copy_in(Memory::device, {1, 2, 3, 4, 5, 6});
  const std::shared_ptr<double> to = copy_in(Memory::device, {0, 0, 0, 0});
  cuda::runtime::Stream stream;
  stream.copy_lines({to.get(), 16, 0}, {from.get(), 24, 0}, 16, 2);
  std::array<double, 4> copied{};
  cudaMemcpy(copied.data(), to.get(), sizeof(copied), cudaMemcpyDefault);
  EXPECT_EQ(copied, (std::array<double, 4>{1, 2, 4, 5}));
}

struct Usage {
  double host_megabytes = 0;
  double device_megabytes = 0;

  static Usage now() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return {pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6, static_cast<double>(total - free) / 1e6};
  }
};

TEST_F(Gpu, AHundredThousandProblemsFromSixteenThreadsLeaveMemoryFlat) {
  constexpr int callers = 16;
  constexpr int laps = 5;
  constexpr int problems_per_lap = 100000 / callers / laps;
  Solver solver({Backend::cuda});
  std::vector<Usage> usage;
  std::barrier lap_over(callers, [&]() noexcept { usage.push_back(Usage::now()); });
  const auto call_often = [&](int seed) {
    std::mt19937 random(seed);
    const Memory memory = every_memory[seed % every_memory.size()];
    const Chain chain(160, memory);
    Chains batch(chain, 20, memory);
    for (int lap = 0; lap < laps; ++lap) {
      for (int solved = 0; solved < problems_per_lap; solved += static_cast<int>(batch.problems.size())) {
        batch.problems.clear();
        for (auto left = 1 + random() % 20; left > 0; --left) batch.add(static_cast<Index>(1 + random() % 160));
        const bool blocking = random() % 2 == 0;
        batch.expect_correct(blocking ? solver.solve_batch(batch.problems, verified)
                                      : solver.submit(batch.problems, verified).wait());
      }
      lap_over.arrive_and_wait();
    }
  };
  std::vector<std::jthread> threads(callers);
  for (int seed = 0; seed < callers; ++seed) threads[seed] = std::jthread(call_often, seed);
  threads.clear();

  for (const Usage& lap : usage)
    std::cout << "MB: host " << lap.host_megabytes << ", device " << lap.device_megabytes << '\n';
  // An arena or a pinned buffer may still meet its largest group.
  EXPECT_LT(usage.back().host_megabytes, usage.front().host_megabytes + 32);
  EXPECT_LT(usage.back().device_megabytes, usage.front().device_megabytes + 64);
}

[[noreturn]] void solve_with_a_broken_context() {
  Solver solver({Backend::cuda});
  const Chain on_host(50, Memory::pageable);
  const Chain on_device(50, Memory::device);
  Chains host_batch(on_host, 1, Memory::pageable);
  Chains device_batch(on_device, 1, Memory::device);
  StoredStack stack(Scalar::of<double>("float64"), {.count = 1, .n = 50});
  host_batch.add(50);
  device_batch.add(50);
  host_batch.expect_correct(solver.solve_batch(host_batch.problems, verified));

  break_context();
  const Report failed = solver.solve_batch(device_batch.problems);
  EXPECT_EQ(failed[0].status, Status::device_failure);
  const std::string cudas_text = cudaGetErrorString(cudaErrorLaunchFailure);
  EXPECT_NE(std::string(failed.cause()).find(cudas_text), std::string::npos) << failed.cause();
  // A new thread has no current device.
  std::jthread([&] { EXPECT_THROW(stack.enqueue(solver), DeviceError); }).join();
  const Report report = solver.solve_batch(host_batch.problems, verified);
  host_batch.expect_correct(report);
  EXPECT_TRUE(report[0].rerouted && report[0].backend == Backend::cpu && report.load(0).lost);
  std::exit(testing::Test::HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS);
}

[[noreturn]] void exit_with_work_in_flight() {
  auto* const batch = new Chains(*new Chain(300, Memory::pageable), 200, Memory::pageable);
  for (Index k = 0; k < 200; ++k) batch->add(300 - k);
  static_cast<void>(new Job(default_solver().submit(batch->problems)));
  std::exit(EXIT_SUCCESS);
}

using GpuDeathTest = Gpu;

TEST_F(GpuDeathTest, HostProblemsOutliveAStickyErrorAndExitOutlivesWorkInFlight) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(solve_with_a_broken_context(), testing::ExitedWithCode(0), "warning: GPU 0 is lost");
  EXPECT_EXIT(exit_with_work_in_flight(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace batcheig::test
