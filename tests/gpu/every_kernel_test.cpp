// Small problems that between them launch every kernel, in every type. sanitize.py runs them under
// compute-sanitizer, once more with two stages forced, and names the kernels that they miss.
#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <vector>

#include "kernels/tuning.hpp"
#include "tests/gpu/smaller_gpu.hpp"
#include "tests/support/batch.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/hard_cases.hpp"
#include "tests/support/stored_stack.hpp"

namespace batcheig::test {
namespace {

namespace tuning = kernels::tuning;

/// Most thresholds between kernels grow with the multiprocessors. Two still let blocks wait for each other.
constexpr int multiprocessors = 2;

constexpr Index tiny_order = 7;
constexpr Index on_chip_order = 19;
constexpr Index panel_order = tuning::on_chip_classes.back() + 3;
constexpr Index product_order = tuning::largest_order_in_narrow_panels(multiprocessors) + 3;

class EveryKernel : public testing::TestWithParam<Scalar> {
 protected:
  void SetUp() override {
    if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
    plan_for(multiprocessors);
  }

  static Solver make_solver() { return Solver({Backend::cuda, Tridiagonal::device}); }

  /// Device arrays let memcheck see accesses beyond them.
  std::vector<Case> cases(const std::vector<Index>& orders, Selection select = all()) {
    constexpr Storage on_device{.on_device = true};
    std::vector<Case> made;
    for (const Index n : orders) {
      made.push_back({random_.dense(n), random_.definite(n), select, Triangle::lower, on_device, on_device, on_device});
    }
    return made;
  }

  static void solve(const std::vector<Case>& problems, const Request& request = {}) {
    Solver solver = make_solver();
    Batch batch(GetParam(), problems, request);
    batch.expect_correct(batch.solve(solver));
  }

  /// Unlike a blocking call, this is never cut in halves.
  void enqueue(Index count, Index n, Selection select = all()) {
    Solver solver = make_solver();
    StoredStack stack(GetParam(), {.count = count, .n = n, .select = select});
    stack.load(random_members(random_, std::vector(count, n)));
    stack.enqueue(solver);
    stack.expect_correct();
  }

  Generator random_{GetParam().is_complex};
};

TEST_P(EveryKernel, Tiny) {
  constexpr Index many = tuning::few_tiny_problems * multiprocessors + 1;
  for (const Index n : {2, 3, 7, 11, 15, 16}) enqueue(many, n);
  solve(cases({tiny_order, 5}));
}

TEST_P(EveryKernel, OnChip) {
  constexpr Index crowd = tuning::crowded_problems * multiprocessors + 1;
  for (const Index n : {17, 33, 65, 97}) enqueue(1, n, lowest(5));
  for (const Index n : {17, 33}) enqueue(crowd, n, lowest(5));
}

TEST_P(EveryKernel, EigenvaluesAloneAndIntervals) {
  solve(cases({on_chip_order}), {.eigenvalues_only = true});
  solve(cases({on_chip_order}, value_interval(-1e9, 1e9)));
}

TEST_P(EveryKernel, ChangesOfBasisAndVerification) {
  solve(cases({on_chip_order}), {.type = ProblemType::bax_x, .verify = true});
  solve(cases({on_chip_order}), {.verify = true});
  solve({with_dependent_functions(random_, cases({on_chip_order}).front(), 2)}, {.cutoff = 1e-4});
}

TEST_P(EveryKernel, KeptFactors) {
  Solver solver = make_solver();
  StoredStack stack(GetParam(), {.count = 2, .n = on_chip_order});
  stack.load(random_members(random_, {on_chip_order, on_chip_order}));
  const std::vector<Factor> factors = stack.factorise(solver);
  stack.use(factors);
  stack.enqueue(solver);
  stack.expect_correct();

  StoredMatrix copy(GetParam(), on_chip_order, on_chip_order, {.on_device = true});
  copy.upload();
  core::with_scalar_type(GetParam().type, [&]<class T>(T) { factors.front().copy_to(copy.view<T>()); });
  copy.download();
  EXPECT_TRUE(copy.guards_are_intact() && copy.get(0, 0).real() > 0);
}

TEST_P(EveryKernel, SizesWithoutPairs) {
  Solver solver = make_solver();
  StoredStack stack(GetParam(), {.count = 1, .n = tiny_order, .select = lowest(0), .has_sizes = true});
  stack.load(random_members(random_, {tiny_order}));
  stack.enqueue(solver);
  stack.expect_correct();
}

TEST_P(EveryKernel, NarrowPanels) { solve(cases({panel_order}, lowest(5))); }

/// In real types, each problem fills one wide column panel.
TEST_P(EveryKernel, WidePanels) { enqueue(GetParam().is_complex ? 2 : 3, panel_order); }

/// Delayed updates of potrf, blocks of rows, and merges that are spread over the device.
TEST_P(EveryKernel, Products) {
  enqueue(2, std::max<Index>(tuning::largest_merge_in_block + 3, product_order + 64), lowest(5));
}

/// With all its multiprocessors, a GPU spreads a problem over more blocks.
TEST_P(EveryKernel, PanelsOnTheWholeGpu) {
  plan_for(std::nullopt);
  solve(cases({panel_order}, lowest(5)));
}

INSTANTIATE_TEST_SUITE_P(, EveryKernel,
                         testing::Values(Scalar::of<float>("float32"), Scalar::of<double>("float64"),
                                         Scalar::of<std::complex<float>>("complex64"),
                                         Scalar::of<std::complex<double>>("complex128")),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace batcheig::test
