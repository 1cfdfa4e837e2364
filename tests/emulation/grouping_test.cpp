#include "cuda/solver/grouping.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <utility>
#include <vector>

#include "core/scalar.hpp"
#include "core/stack_list.hpp"
#include "cuda/memory/arena_pool.hpp"
#include "cuda/solver/cost_model.hpp"
#include "cuda/solver/plan.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {
namespace {

using Sizes = std::vector<std::size_t>;

constexpr kernels::DeviceLimits h100{.multiprocessors = 132, .shared_bytes_per_block = 227 << 10};

using Stacks = std::vector<core::Stack>;

/// Each is given as {n, how many}.
Stacks stacks(const std::vector<std::pair<int, int>>& runs, core::Location location = 0) {
  static double anywhere = 0;
  Stacks all;
  for (const auto& [n, how_many] : runs) {
    core::Stack& stack = all.emplace_back();
    stack.a = {.data = &anywhere, .ld = n, .location = location, .stride = 8};
    stack.vectors = {.data = &anywhere, .ld = n, .location = location, .stride = 8};
    stack.values = {.data = &anywhere, .location = location, .stride = 8};
    stack.n = stack.pairs = n;
    stack.count = how_many;
  }
  return all;
}

Sizes groups_of(const Stacks& all, const core::Settings& settings, std::size_t most_bytes) {
  Sizes sizes;
  core::StackSpan waiting(all);
  for (const std::size_t total = waiting.size(); !waiting.empty(); waiting.take_front(sizes.back())) {
    sizes.push_back(next_group(waiting, total, most_bytes, settings, {.limits = h100}).problems);
  }
  return sizes;
}

/// Bits depend on the groups, so a list of the same problems must get the same ones.
Sizes groups(const Stacks& all, const core::Settings& settings = {},
             std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
  Stacks list = all;
  Stacks scratch;
  core::split_into_problems(list, scratch, [](const core::Stack&) { return true; });
  Sizes sizes = groups_of(all, settings, most_bytes);
  EXPECT_EQ(groups_of(list, settings, most_bytes), sizes);
  return sizes;
}

TEST(Grouping, KeepsTheTwoPathsApart) {
  const int limit = kernels::on_chip_limit<double>(h100);
  EXPECT_EQ(groups(stacks({{500, 2}, {limit + 1, 1}, {limit, 3}, {4, 1}})), (Sizes{3, 4}));
}

TEST(Grouping, CutsAtClassBordersOnlyInACrowd) {
  EXPECT_EQ(groups(stacks({{65, 10}, {64, 10}, {33, 10}, {32, 10}})), Sizes{40});
  EXPECT_EQ(groups(stacks({{65, 100}, {64, 100}, {33, 100}, {32, 100}})), (Sizes{100, 200, 100}));
}

TEST(Grouping, KeepsStandardProblemsOutOfAChangeOfBasis) {
  Stacks all = stacks({{20, 2}, {20, 3}});
  all[0].b = all[0].a;
  EXPECT_EQ(groups(all), Sizes{5});
  EXPECT_EQ(groups(all, {.type = ProblemType::abx_x}), (Sizes{2, 3}));
  EXPECT_EQ(groups(all, {.cutoff = 1e-8}), (Sizes{2, 3}));
}

TEST(Grouping, FitsTheGridUnlessAStackIsTiny) {
  EXPECT_EQ(groups_of(stacks({{17, 600000}}), {}, SIZE_MAX).front(), 65535U);
  EXPECT_EQ(groups_of(stacks({{16, 600000}}), {}, 0), Sizes{600000});
}

TEST(Grouping, CutsWhatExceedsItsBytesToHalfOfThemUnlessAProblemIsAlone) {
  const std::size_t each = kernels::workspace_bytes<double>(400, false) + sizeof(double) * 400 * 400;
  EXPECT_EQ(groups(stacks({{4000, 2}, {400, 7}}), {}, 4 * each + each / 2), (Sizes{1, 1, 2, 2, 3}));
}

TEST(Grouping, LeavesStedcToTheHostOnlyForFewProblemsOnWeakFp64) {
  const runtime::Gpu strong{.limits = h100};
  const runtime::Gpu weak{.limits = h100, .fp64_slowdown = 64};
  const Stacks lone = stacks({{64, 1}});
  const Stacks many = stacks({{64, 10000}});
  const core::StackSpan one(lone);
  EXPECT_EQ(choose_tridiagonal(weak, one, {}), Tridiagonal::host);
  EXPECT_EQ(choose_tridiagonal(strong, one, {}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, one, {.scalar = core::ScalarType::float32}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, one, {.tridiagonal = Tridiagonal::device}), Tridiagonal::device);
  EXPECT_EQ(choose_tridiagonal(weak, core::StackSpan(many), {}), Tridiagonal::device);
}

TEST(Plan, TakesTwoStagesForEnoughWorkOrWhereOneCannotGo) {
  const auto algorithm = [](int n, int count, core::Goal goal, int fp64_slowdown = 2) {
    const Stacks all = stacks({{n, count}});
    const core::Settings settings{.scalar = core::ScalarType::complex128, .goal = goal};
    return choose_method(core::StackSpan(all), settings, {.limits = h100, .fp64_slowdown = fp64_slowdown}).algorithm;
  };
  EXPECT_EQ(algorithm(256, 10000, core::Goal::eigenvalues), Algorithm::one_stage);
  EXPECT_EQ(algorithm(1024, 5, core::Goal::eigenvalues), Algorithm::two_stage);
  EXPECT_EQ(algorithm(1024, 5, core::Goal::eigenpairs), Algorithm::one_stage);
  EXPECT_EQ(algorithm(1024, 32, core::Goal::eigenpairs), Algorithm::two_stage);
  EXPECT_EQ(algorithm(1024, 32, core::Goal::eigenpairs, 64), Algorithm::one_stage);
  EXPECT_EQ(algorithm(20000, 1, core::Goal::eigenpairs, 64), Algorithm::two_stage);
}

TEST(Plan, SolvesAFewOfTheLargestTinyProblemsOnChipUnlessTheyAreEnqueued) {
  const auto algorithm = [](int n, int count, std::size_t on_device) {
    const Stacks all = stacks({{n, count}});
    return choose_method(core::StackSpan(all), {.problems_on_device = on_device}, {.limits = h100}).algorithm;
  };
  EXPECT_EQ(algorithm(16, 100, 100), Algorithm::on_chip);
  EXPECT_EQ(algorithm(8, 100, 100), Algorithm::tiny);
  EXPECT_EQ(algorithm(16, 100, 1000), Algorithm::tiny);
  EXPECT_EQ(algorithm(16, 100, 0), Algorithm::tiny);
}

TEST(Plan, NeedsAtMostFiveTimesTheBytesOfAUpToTheLargestOrder) {
  using enum core::ScalarType;
  for (const core::ScalarType scalar : {float32, float64, complex64, complex128}) {
    for (const int n : {513, 1025, 2049, 4097, 8193, kernels::largest_order}) {
      const core::Stack stack = stacks({{n, 1}}).front();
      const std::size_t bytes_of_a = core::size_of(scalar).entry * n * n;
      const std::size_t bytes = make_plan(stack, {.scalar = scalar}, {.limits = h100}).workspace.total();
      EXPECT_GT(bytes, 3 * bytes_of_a) << n;
      EXPECT_LE(bytes, 5 * bytes_of_a + 64'000'000) << n;
    }
  }
}

TEST(Grouping, HalvesALargeBatchUnlessItTakesTwoStages) {
  EXPECT_EQ(groups(stacks({{64, 1000}})), Sizes{1000});
  EXPECT_EQ(groups(stacks({{64, 4000}})), (Sizes{2000, 2000}));
  EXPECT_EQ(groups(stacks({{256, 64}})), Sizes{64});
  EXPECT_EQ(groups(stacks({{256, 255}})), (Sizes{128, 127}));
  EXPECT_EQ(groups(stacks({{512, 256}})), Sizes{256});
}

TEST(Grouping, CutsALargeBatchToOverlapTheHostsWork) {
  const core::Settings host_stedc{.tridiagonal = Tridiagonal::host};
  EXPECT_GE(groups(stacks({{256, 256}}), host_stedc).size(), workers_per_device);
  EXPECT_GE(groups(stacks({{256, 256}}, core::on_host)).size(), workers_per_device);
  EXPECT_EQ(groups(stacks({{16, 58}}, core::on_host), host_stedc).size(), 1U);
}

}  // namespace
}  // namespace batcheig::cuda
