// The stream-ordered call on host arrays, where it is complete when it returns.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/api/random_stack.hpp"

namespace batcheig::test {
namespace {

class Enqueue : public testing::Test {
 protected:
  static constexpr Index count = 5;
  static constexpr Index n = 20;
  static constexpr Status ok = Status::ok;
  static constexpr Status invalid = Status::invalid_size;
  using Numbers = std::array<std::int32_t, count>;
  using Statuses = std::array<Status, count>;

  /// Compares every word of the outputs with those of a list of these problems, in which no pairs skip one.
  void expect_solved(const Numbers& orders, const Numbers& pairs, Index first = 0) {
    RandomStack expected(count, n);
    std::vector<Problem<RandomStack::T>> list;
    for (Index k = 0; k < count; ++k) {
      if (pairs[k] > 0) list.emplace_back(expected.problem(k, orders[k])).select = index_range(first, first + pairs[k]);
    }
    ASSERT_TRUE(solver.solve_batch(list).ok());
    EXPECT_TRUE(all.has_the_outputs_of(expected));
  }

  Statuses enqueue() {
    Statuses statuses;
    statuses.fill(Status{-1});
    solver.enqueue(stack, statuses.data());
    return statuses;
  }

  std::string refusal(Status* statuses, const Request& request = {}, Workspace workspace = {}) try {
    solver.enqueue(stack, statuses, request, workspace);
    return "none";
  } catch (const std::invalid_argument& error) {
    return error.what();
  }

  Solver solver{{Backend::cpu}};
  RandomStack all{count, n};
  Stack<RandomStack::T> stack = all.stack();
};

TEST_F(Enqueue, SolvesAStackAndNeedsNoWorkspace) {
  EXPECT_EQ(solver.workspace_bytes(stack), 0U);
  EXPECT_EQ(enqueue(), (Statuses{ok, ok, ok, ok, ok}));
  expect_solved({n, n, n, n, n}, {n, n, n, n, n});
}

TEST_F(Enqueue, GivesEachFailureItsStatus) {
  all.a[all.stride] = NAN;
  all.b[3 * all.stride] = -1;
  const Statuses expected{ok, Status::not_finite, ok, Status::not_positive_definite, ok};
  EXPECT_EQ(enqueue(), expected);
  const Numbers sizes{3, 3, 0, 20, 20};
  stack.sizes = sizes.data();
  EXPECT_EQ(enqueue(), expected);
}

TEST_F(Enqueue, GivesEachSizeTheSelectedPairsThatItHas) {
  const Numbers sizes{20, 0, 4, 2, 17};
  stack.sizes = sizes.data();
  stack.select = index_range(2, 7);
  EXPECT_EQ(enqueue(), (Statuses{ok, ok, ok, ok, ok}));
  expect_solved(sizes, {5, 0, 2, 0, 5}, 2);
}

TEST_F(Enqueue, TakesACountOfPairsForEachProblem) {
  const Numbers pairs{1, 0, 5, 6, -1};
  stack.pair_counts = pairs.data();
  stack.select = index_range(2, 7);
  EXPECT_EQ(enqueue(), (Statuses{ok, ok, ok, invalid, invalid}));
  expect_solved({n, n, n, n, n}, {1, 0, 5, 0, 0}, 2);
}

TEST_F(Enqueue, ASizeOutsideItsBoundFailsAloneAndWritesNothing) {
  const Numbers sizes{21, -1, 3, 3, 0};
  const Numbers pairs{1, 1, 4, 3, 9};
  stack.sizes = sizes.data();
  stack.pair_counts = pairs.data();
  EXPECT_EQ(enqueue(), (Statuses{invalid, invalid, invalid, ok, ok}));
  expect_solved(sizes, {0, 0, 0, 3, 0});
}

TEST_F(Enqueue, AFactorMustHaveTheSizeOfItsProblem) {
  const std::array made_of{all.problem(0, 20), all.problem(1, 18), all.problem(2, 19), all.problem(3, 0),
                           all.problem(4, 0)};
  const Factorisation made = solver.factorise(made_of);
  stack.b = {};
  stack.factors = made.factors.data();
  stack.factor_count = count;
  Statuses statuses{};
  EXPECT_EQ(refusal(statuses.data()), "problem 1: factor has order 18, but a.n is 20");

  const Numbers sizes{20, 18, 18, 0, 5};
  stack.sizes = sizes.data();
  EXPECT_EQ(enqueue(), (Statuses{ok, ok, invalid, ok, invalid}));
  expect_solved(sizes, {20, 18, 0, 0, 0});

  stack.factor_count = 1;
  EXPECT_EQ(enqueue(), (Statuses{ok, invalid, invalid, ok, invalid}));
}

TEST_F(Enqueue, WritesOnlyStatusesIfNothingIsSelected) {
  stack.select = lowest(0);
  EXPECT_EQ(enqueue(), (Statuses{ok, ok, ok, ok, ok}));
  expect_solved({}, {});
  stack.count = 0;
  EXPECT_EQ(refusal(nullptr), "none");
}

TEST_F(Enqueue, RefusesMisusesAndWhatNeedsTheBlockingCall) {
  Statuses statuses{};
  const auto cannot_take = [](const std::string& what) {
    return "a stream-ordered call cannot take " + what + ": use the blocking call, solve_batch";
  };
  EXPECT_EQ(refusal(nullptr), "problem 0: statuses is null");
  EXPECT_EQ(refusal(statuses.data(), {}, {nullptr, 8}), "workspace is null, but its size is not zero");
  EXPECT_EQ(refusal(statuses.data(), {.verify = true}), cannot_take("verify"));
  EXPECT_EQ(refusal(statuses.data(), {.cutoff = 1e-8}), cannot_take("a cutoff"));
  stack.values_stride = n - 1;
  EXPECT_EQ(refusal(statuses.data()),
            "problem 1: values overlaps the values of problem 0, but outputs must not overlap");
  stack.select = value_interval(0, 1);
  EXPECT_EQ(refusal(statuses.data()), cannot_take("a value interval"));
  expect_solved({}, {});
}

}  // namespace
}  // namespace batcheig::test
