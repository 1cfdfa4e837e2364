// The parts of the front end that send no message: the plan, the chunks, and the sharing of a node.
#include "mpi/balance/plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <random>
#include <vector>

#include "mpi/api/node_sharing.hpp"
#include "mpi/transfer/chunk_schedule.hpp"
#include "simulation.hpp"

namespace batcheig::mpi {
namespace {

/// A rank with `count` problems that take it `each` seconds.
RankLoad load_of(int count, double each = 1, double bytes_each = 0) {
  return {.seconds = count * each,
          .movable = {count * each, {.host = count * bytes_each}, 1.0 * count},
          .speed = {.each = each}};
}

/// How many problems each rank ends up solving.
std::vector<int> counts_after(const std::vector<RankLoad>& loads, const Network& network = mpi_network) {
  const BalancePlan plan = make_plan(loads, network);
  std::vector<int> counts(loads.size());
  for (int rank = 0; rank < std::ssize(loads); ++rank) {
    const Work& all = loads[rank].movable;
    const Work one{all.seconds / all.problems, {all.bytes.host / all.problems}};
    for (const int solver : assign_ranks(plan, rank, std::vector(static_cast<std::size_t>(all.problems), one)))
      ++counts[solver];
  }
  return counts;
}

TEST(Balancing, SharesWorkBySpeed) {
  EXPECT_EQ(counts_after({load_of(70), load_of(0, 0.5), load_of(0, 0.25)}), (std::vector{10, 20, 40}));
}

TEST(Balancing, LeavesNearlyEqualLoadsAlone) {
  EXPECT_TRUE(make_plan({load_of(101), load_of(99)}, mpi_network).migrations.empty());
}

TEST(Balancing, MovesOnlyWhatIsSentSoonerThanSolved) {
  EXPECT_EQ(counts_after({load_of(100, 1, 5e9), load_of(0)})[1], 0);
  EXPECT_GT(counts_after({load_of(100, 1, 3e9), load_of(0)})[1], 40);

  RankLoad far_away = load_of(0);
  far_away.node = 1;
  far_away.bandwidth = 1e9;
  EXPECT_EQ(counts_after({load_of(100, 1, 3e9), far_away})[1], 0);
}

TEST(Balancing, GivesNoMoreThanARootsLinkCanCarry) {
  std::vector<RankLoad> loads(64, load_of(0));
  loads[0] = load_of(640, 1, 2e9);
  const int kept = counts_after(loads)[0];
  EXPECT_GE(kept, (640 - kept) / 2);
  EXPECT_LT(kept, 250);
}

TEST(Balancing, DoesNotBuryOneReceiverUnderManySenders) {
  std::vector<RankLoad> loads(16, load_of(10));
  loads[0] = load_of(0);
  EXPECT_EQ(std::ranges::max(counts_after(loads)), 10);
}

TEST(Balancing, MovesNothingBetweenRanksOnOneGpu) {
  std::vector<RankLoad> loads{load_of(40), load_of(0), load_of(0), load_of(0)};
  for (std::size_t rank = 0; rank < loads.size(); ++rank) loads[rank].gpu = 1 + rank % 2;
  EXPECT_EQ(counts_after(loads), (std::vector{20, 20, 0, 0}));
}

TEST(Balancing, FillsANodeBeforeLeavingIt) {
  std::vector<RankLoad> loads{load_of(20), load_of(2), load_of(18), load_of(0)};
  loads[2].node = loads[3].node = 2;
  loads[0].seconds = loads[0].movable.seconds = 18;
  for (const Migration& migration : make_plan(loads, mpi_network).migrations) {
    EXPECT_TRUE(migration.from / 2 == migration.to / 2 || migration.seconds < 1.01)
        << migration.from << " to " << migration.to;
  }
}

TEST(Balancing, NeverMakesACycleOrALaterEnd) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<RankLoad> loads(2 + random() % 20);
    for (RankLoad& load : loads) {
      load = load_of(static_cast<int>(random() % 4 * (random() % 12)), 1.0 + random() % 3, 1e9 * (random() % 3));
      load.node = static_cast<int>(random() % 3);
    }
    std::vector<int> tree(loads.size());
    std::iota(tree.begin(), tree.end(), 0);
    const BalancePlan plan = make_plan(loads, mpi_network);
    for (const Migration& migration : plan.migrations) {
      ASSERT_NE(tree[migration.from], tree[migration.to]);
      ASSERT_EQ(std::ranges::count(plan.migrations, migration.to, &Migration::from), 0);
      std::ranges::replace(tree, int{tree[migration.to]}, int{tree[migration.from]});
    }
    const std::vector<int> counts = counts_after(loads);
    const double unbalanced = std::ranges::max(loads, {}, &RankLoad::seconds).seconds;
    for (std::size_t rank = 0; rank < loads.size(); ++rank)
      ASSERT_LE(counts[rank] * loads[rank].speed.each, unbalanced);
  }
}

TEST(Balancing, ReachesNinetyPercentOnSixtyFourSimulatedNodes) {
  const bench::Simulated run = bench::simulate({});
  EXPECT_LT(run.ideal_seconds / run.unbalanced_seconds, 0.75);
  EXPECT_GE(run.ideal_seconds / run.balanced_seconds, 0.9);
  EXPECT_LT(run.planning_bytes, 1U << 20U);
}

TEST(Balancing, IsNotMadeForBatchesThatEndAsSoonWithoutOne) {
  const bench::Simulated run = bench::simulate({.least_order = 32, .greatest_order = 128});
  EXPECT_NEAR(run.balanced_seconds - run.unbalanced_seconds, 100e-6, 1e-9) << "only the first all-gather is added";
  EXPECT_EQ(run.planning_bytes, 0U);
}

TEST(ChunkSchedule, KeepsTheBuffersOfBothEndsWithinTheLimit) {
  std::vector<double> anything(1000);
  std::vector<core::Stack> problems(anything.size());
  for (std::size_t k = 0; k < problems.size(); ++k) {
    core::Stack& problem = problems[k];
    problem.a.data = problem.b.data = problem.values.data = problem.vectors.data = &anything[k];
    problem.n = problem.pairs = static_cast<int>(1 + k % 100);
  }
  for (const std::size_t limit : {2U << 20U, 30U << 20U, 1U << 30U}) {
    const ChunkSchedule schedule(problems, core::size_of(core::ScalarType::float64), {limit / 16, limit});
    const ChunkSchedule::Needs needs = schedule.needs();
    EXPECT_LE(needs.inputs.host + schedule.depth() * (needs.unpacked_inputs.host + needs.outputs.host), limit);
    EXPECT_LE(needs.inputs.host + needs.outputs.host, std::max<std::size_t>(limit / 16, 200'000));
    EXPECT_GE(schedule.depth(), 2U);
    EXPECT_GE(schedule.chunks(), 4U);
  }
}

RankResources seeing(std::initializer_list<std::uint64_t> gpus, int first_core = 0, int cores = 16) {
  RankResources resources{.cores = cores};
  for (const std::uint64_t identity : gpus) {
    resources.infos[resources.gpu_count] = {identity, 80, static_cast<std::int32_t>(resources.gpu_count)};
    ++resources.gpu_count;
  }
  for (int core = first_core; core < first_core + cores; ++core) CPU_SET(core, &resources.mask);
  return resources;
}

using Devices = std::vector<std::vector<std::int32_t>>;

Devices devices_of(const std::vector<RankResources>& ranks) {
  Devices devices;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) devices.push_back(share_of(rank, ranks).devices);
  return devices;
}

TEST(Sharing, DistributesMoreGpusThanRanks) {
  const std::vector ranks(2, seeing({1, 2, 3, 4, 5}));
  EXPECT_EQ(devices_of(ranks), (Devices{{0, 2, 4}, {1, 3}}));
  EXPECT_EQ(share_of(0, ranks).workspace_limit, 0U);
}

TEST(Sharing, DividesTheMemoryOfFewerGpusThanRanks) {
  const std::vector ranks(3, seeing({1, 2}));
  EXPECT_EQ(devices_of(ranks), (Devices{{0}, {1}, {0}}));
  EXPECT_EQ(share_of(2, ranks).workspace_limit, 20U);
  EXPECT_EQ(share_of(1, ranks).workspace_limit, 0U);
}

TEST(Sharing, KeepsToTheGpusThatEachRankSees) {
  EXPECT_EQ(devices_of({seeing({1, 2}), seeing({}), seeing({1}), seeing({3})}), (Devices{{1}, {}, {0}, {0}}));
}

TEST(Sharing, DividesOnlyTheCoresThatRanksHaveInCommon) {
  const std::vector ranks{seeing({}, 0, 8), seeing({}, 0, 8), seeing({}, 8, 6), seeing({}, 14, 1), seeing({}, 14, 1)};
  EXPECT_EQ(share_of(0, ranks).threads, 4);
  EXPECT_EQ(share_of(2, ranks).threads, 6);
  EXPECT_EQ(share_of(4, ranks).threads, 1);
}

}  // namespace
}  // namespace batcheig::mpi
