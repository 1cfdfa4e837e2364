#include "cpu/threading/cores.hpp"
#include "cpu/chunks.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <span>
#include <thread>
#include <vector>

#include "cpu/threading/spread.hpp"

extern "C" {
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace batcheig::cpu {
namespace {

TEST(Cores, ConcurrentTeamsStayWithinTheBudget) {
  std::atomic<int> running = 0;
  std::atomic<int> finished = 0;
  const auto work = [&](std::size_t, int) {
    EXPECT_LE(++running, core_count());
    std::this_thread::yield();
    --running;
    ++finished;
  };
  std::vector<std::jthread> callers(6);
  for (std::size_t k = 0; k < callers.size(); ++k) {
    callers[k] = std::jthread([&, k] { run_on_team(k % 2 == 0 ? 1 : team_limit(), 100, work); });
  }
  callers.clear();
  EXPECT_EQ(finished, 600);
}

TEST(Cores, OpenMpIsSerialUnderATeamAndAsItWasAfterwards) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(3);
  run_on_team(1, 1, [](std::size_t, int) { EXPECT_EQ(omp_get_max_threads(), 1); });
  EXPECT_EQ(omp_get_max_threads(), 3);
  omp_set_num_threads(1);
  EXPECT_EQ(team_limit(), 1);
  omp_set_num_threads(before);
}

TEST(Cores, AThreadLimitOverridesOpenMpOnItsOwnThreadAndForItsScope) {
  const int before = team_limit();
  {
    const ThreadLimit all(core_count() + 1);
    EXPECT_EQ(team_limit(), core_count());
    const ThreadLimit one(1);
    const ThreadLimit none(0);
    EXPECT_EQ(team_limit(), 1);
    run_alone([] { EXPECT_EQ(shared_cores(), 1); });
    std::jthread([&] { EXPECT_EQ(team_limit(), before); }).join();
  }
  EXPECT_EQ(team_limit(), before);
}

TEST(Cores, WorkThatRunsAloneIsSharedOutOverItsCores) {
  const ThreadLimit limit(core_count());
  run_alone([] {
    EXPECT_EQ(shared_cores(), core_count());
    std::latch all_at_once(core_count());
    share_out(core_count(), [&](int) {
      EXPECT_EQ(shared_cores(), 1);
      all_at_once.arrive_and_wait();
    });
  });
  run_on_team(1, 1, [](std::size_t, int) { EXPECT_EQ(shared_cores(), 1); });
}

TEST(Cores, EachItemIsDoneOnceWhetherTheHelpersAreAwakeOrAsleep) {
  const ThreadLimit limit(core_count());
  run_alone([] {
    for (int round = 0; round < 20000; ++round) {
      if (round % 1000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(4));
      std::vector<int> done(round % 7);
      share_out(static_cast<int>(done.size()), [&](int item) { ++done[item]; });
      ASSERT_EQ(done, std::vector(done.size(), 1));
    }
  });
}

TEST(Cores, ATeamOfOneIsTheCallerItself) {
  run_on_team(
      1, 3, [caller = std::this_thread::get_id()](std::size_t, int) { EXPECT_EQ(std::this_thread::get_id(), caller); });
}

TEST(Cores, ASharedOpenBlasIsSerialUnderATeamAndThenAsTheProgramLastSetIt) {
  if (openblas_get_parallel == nullptr || openblas_get_parallel() != 1) GTEST_SKIP() << "not OpenBLAS's pthread build";
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(2);
  run_on_team(team_limit(), 4, [](std::size_t, int) { EXPECT_EQ(openblas_get_num_threads(), 1); });
  EXPECT_EQ(openblas_get_num_threads(), 2);
  run_alone([] { openblas_set_num_threads(3); });
  EXPECT_EQ(openblas_get_num_threads(), 3);
  openblas_set_num_threads(before);
}

TEST(Cores, OnlyAFewLargeProblemsAreSolvedOneAtATime) {
  struct Sized {
    int n;
  };
  const auto dominates = [](std::vector<Sized> problems, int cores) {
    return first_dominates(std::span(problems), cores, pipeline_teamwork);
  };
  EXPECT_TRUE(dominates({{1000}, {1000}, {300}}, 16));
  EXPECT_FALSE(dominates(std::vector(8, Sized{1000}), 16));
  EXPECT_FALSE(dominates({{100}}, 16));
  EXPECT_FALSE(dominates({{1000}}, 1));
}

std::size_t chunk_count(const std::vector<core::Stack>& stacks, int cores) {
  core::StackSpan rest(stacks);
  const ChunkCutter take_chunk(rest, cores);
  std::size_t chunks = 0;
  for (; !rest.empty(); take_chunk(rest)) ++chunks;
  return chunks;
}

TEST(Cores, ProblemsThatShareBStayOnOneThreadUnlessOthersWouldIdle) {
  const std::vector<char> matrices(160);
  const auto list = [&](int n, std::size_t problems, std::size_t sharing) {
    std::vector<core::Stack> stacks(problems);
    for (std::size_t k = 0; k < problems; ++k) {
      stacks[k].n = n;
      stacks[k].b.data = &matrices[k / sharing];
    }
    return stacks;
  };
  EXPECT_EQ(chunk_count(list(10, 100, 1), 4), 100U);
  EXPECT_EQ(chunk_count(list(10, 100, 2), 4), 50U);
  EXPECT_EQ(chunk_count(list(10, 160, 160), 4), 16U);
  EXPECT_EQ(chunk_count(list(10, 160, 160), 1), 1U);
  EXPECT_EQ(chunk_count(list(1000, 2, 2), 16), 1U);

  std::vector<core::Stack> stack = list(10, 1, 1);
  stack[0].count = 160;
  EXPECT_EQ(chunk_count(stack, 4), 16U);
  EXPECT_EQ(chunk_count(stack, 1), 1U);
}

TEST(Cores, ALongStackIsCutIntoManyChunksOfManyProblems) {
  std::vector<core::Stack> stack(1);
  stack[0].n = 20;
  stack[0].count = 1'000'000;
  EXPECT_GT(chunk_count(stack, 16), 1000U);
  EXPECT_LT(chunk_count(stack, 16), 100'000U);
}

}  // namespace
}  // namespace batcheig::cpu
