#include "cuda/solver/grouping.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <utility>
#include <vector>

#include "cuda/solver/cost_model.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {
namespace {

using Sizes = std::vector<std::size_t>;

constexpr kernels::DeviceLimits h100{.multiprocessors = 132, .shared_bytes_per_block = 227 << 10};

/// Runs of tasks, each given as {n, how many}.
std::vector<core::Task> tasks(const std::vector<std::pair<int, int>>& runs, core::Location location = 0) {
  static double anywhere = 0;
  std::vector<core::Task> all;
  for (const auto& [n, how_many] : runs) {
    core::Task task;
    task.a = {.data = &anywhere, .location = location};
    task.vectors = {.data = &anywhere, .location = location};
    task.values_location = location;
    task.n = task.count = n;
    all.insert(all.end(), how_many, task);
  }
  return all;
}

Sizes groups(const std::vector<core::Task>& all, const core::Settings& settings = {},
             std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
  Sizes sizes;
  for (std::span waiting(all); !waiting.empty(); waiting = waiting.subspan(sizes.back())) {
    sizes.push_back(next_group(waiting, all.size(), most_bytes, settings, {.limits = h100}).size);
  }
  return sizes;
}

TEST(Grouping, KeepsTheTwoPathsApart) {
  const int limit = kernels::on_chip_limit<double>(h100);
  EXPECT_EQ(groups(tasks({{500, 2}, {limit + 1, 1}, {limit, 3}, {4, 1}})), (Sizes{3, 4}));
}

TEST(Grouping, CutsAtClassBordersOnlyInACrowd) {
  EXPECT_EQ(groups(tasks({{65, 10}, {64, 10}, {33, 10}, {32, 10}})), Sizes{40});
  EXPECT_EQ(groups(tasks({{65, 100}, {64, 100}, {33, 100}, {32, 100}})), (Sizes{100, 200, 100}));
}

TEST(Grouping, KeepsStandardProblemsOutOfAChangeOfBasis) {
  std::vector<core::Task> all = tasks({{8, 5}});
  all[0].b = all[1].b = all[0].a;
  EXPECT_EQ(groups(all), Sizes{5});
  EXPECT_EQ(groups(all, {.type = ProblemType::abx_x}), (Sizes{2, 3}));
  EXPECT_EQ(groups(all, {.cutoff = 1e-8}), (Sizes{2, 3}));
}

TEST(Grouping, FitsTheGrid) { EXPECT_EQ(groups(tasks({{1, 600000}})).front(), 65535U); }

TEST(Grouping, CutsWhatExceedsItsBytesToHalfOfThemUnlessAProblemIsAlone) {
  const std::size_t each = kernels::workspace_bytes<double>(400, false) + sizeof(double) * 400 * 400;
  EXPECT_EQ(groups(tasks({{4000, 2}, {400, 7}}), {}, 4 * each + each / 2), (Sizes{1, 1, 2, 2, 3}));
}

TEST(Grouping, LeavesStedcToTheHostOnlyForFewProblemsOnWeakFp64) {
  const runtime::Gpu strong{.limits = h100};
  const runtime::Gpu weak{.limits = h100, .fp64_slowdown = 64};
  const std::vector<core::Task> one = tasks({{64, 1}});
  EXPECT_EQ(choose_tridiagonal(weak, one, {}), Tridiagonal::host);
  EXPECT_EQ(choose_tridiagonal(strong, one, {}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, one, {.scalar = core::ScalarType::float32}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, one, {.tridiagonal = Tridiagonal::device}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, tasks({{64, 10000}}), {}), Tridiagonal::device);
}

TEST(Grouping, CutsALargeBatchToOverlapTheHostsWork) {
  const core::Settings host_stedc{.tridiagonal = Tridiagonal::host};
  EXPECT_EQ(groups(tasks({{256, 256}})).size(), 1U);
  EXPECT_GE(groups(tasks({{256, 256}}), host_stedc).size(), workers_per_device);
  EXPECT_GE(groups(tasks({{256, 256}}, core::on_host)).size(), workers_per_device);
  EXPECT_EQ(groups(tasks({{16, 58}}, core::on_host), host_stedc).size(), 1U);
}

}  // namespace
}  // namespace batcheig::cuda
