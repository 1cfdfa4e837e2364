// A stack means the same as the list of its problems.
#include <gtest/gtest.h>
#include <malloc.h>

#include <array>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/api/random_stack.hpp"
#include "tests/support/allocated_bytes.hpp"

namespace batcheig::test {
namespace {

using ComplexStack = Stack<RandomStack::T>;
using ComplexProblem = Problem<RandomStack::T>;

class Stacks : public testing::Test {
 protected:
  static constexpr Index count = 37;
  static constexpr std::array<Index, 4> orders{1, 3, 16, 20};

  /// The list is in reverse order, so that it is not taken for a stack.
  void expect_the_bits_of_a_list(const std::function<void(ComplexStack&)>& change_stack,
                                 const std::function<void(ComplexProblem&, RandomStack&)>& change_problem,
                                 const Request& request = {}) {
    for (const Index n : orders) {
      RandomStack stacked(count, n);
      ComplexStack stack = stacked.stack();
      change_stack(stack);
      const Report report = solver.solve_batch(stack, request);

      RandomStack listed(count, n);
      std::vector<ComplexProblem> list;
      for (Index k = count; k-- > 0;) change_problem(list.emplace_back(listed.problem(k, n)), listed);
      const Report expected = solver.solve_batch(list, request);

      ASSERT_TRUE(report.ok() && expected.ok()) << n;
      EXPECT_TRUE(stacked.has_the_outputs_of(listed)) << n;
      for (Index k = 0; k < count; ++k) {
        EXPECT_EQ(report[k].found, expected[count - 1 - k].found);
        EXPECT_EQ(report[k].rank, n);
        EXPECT_EQ(report[k].residual == expected[count - 1 - k].residual, request.verify);
      }
    }
  }

  Solver solver{{Backend::cpu}};
};

TEST_F(Stacks, GiveTheBitsOfAListForEveryRequest) {
  for (const Request& request : {Request{}, Request{.type = ProblemType::bax_x}, Request{.eigenvalues_only = true},
                                 Request{.verify = true}, Request{.cutoff = 1e-8}}) {
    expect_the_bits_of_a_list([](auto&) {}, [](auto&, auto&) {}, request);
  }
}

TEST_F(Stacks, GiveTheBitsOfAListWithASharedBOrNone) {
  expect_the_bits_of_a_list([](auto& stack) { stack.b.stride = 0; },
                            [](auto& p, auto& all) { p.b.data = all.b.data(); });
  expect_the_bits_of_a_list([](auto& stack) { stack.b = {}; }, [](auto& p, auto&) { p.b = {}; });
}

TEST_F(Stacks, GiveTheBitsOfAListForOtherLayoutsAndSelections) {
  for (const Selection& select : {lowest(1), value_interval(-1e9, 1e9)}) {
    const auto change = [&](auto& problems, auto&...) {
      problems.select = select;
      problems.triangle = Triangle::upper;
      problems.a.layout = problems.vectors.layout = Layout::row_major;
    };
    expect_the_bits_of_a_list(change, change);
  }
}

TEST_F(Stacks, ATinyProblemKeepsItsBitsAmongOthersThatTakeAnotherPath) {
  RandomStack alone(4, 8);
  RandomStack mixed(4, 8);
  std::vector<ComplexProblem> list;
  for (Index k = 0; k < 4; ++k) {
    std::array problems{alone.problem(k, 8), mixed.problem(k, 8)};
    if (k % 2 == 1) problems[0].select = problems[1].select = value_interval(-1e9, 1e9);
    ASSERT_TRUE(solver.solve_batch(problems.data(), 1).ok());
    list.push_back(problems[1]);
  }
  EXPECT_EQ(solver.solve_batch(list).load(0).problems, 4U);
  EXPECT_TRUE(mixed.has_the_outputs_of(alone));
}

TEST_F(Stacks, TakeAFactorForEachProblemOrOneForAll) {
  for (const Index factor_count : {count, Index{1}}) {
    RandomStack with_b(count, 20);
    ComplexStack stack = with_b.stack();
    if (factor_count == 1) stack.b.stride = 0;
    ASSERT_TRUE(solver.solve_batch(stack).ok());
    const Factorisation made = solver.factorise(stack);

    RandomStack with_factors(count, 20);
    stack = with_factors.stack();
    stack.b = {};
    stack.factors = made.factors.data();
    stack.factor_count = factor_count;
    ASSERT_TRUE(solver.submit(stack).wait().ok());
    EXPECT_TRUE(with_factors.has_the_outputs_of(with_b));
  }
}

TEST_F(Stacks, ABadProblemFailsAloneAndNamesItsMatrix) {
  for (const Index n : orders) {
    RandomStack all(count, n);
    all.a[5 * all.stride] = all.a[8 * all.stride] = NAN;
    all.b[6 * all.stride] = all.b[8 * all.stride] = INFINITY;
    all.b[7 * all.stride] = -1;
    const Report report = solver.solve_batch(all.stack());
    EXPECT_EQ(report.failures(), 4U);
    for (Index k = 0; k < count; ++k) {
      const InputMatrix matrix = k == 5 || k == 8   ? InputMatrix::a
                                 : k == 6 || k == 7 ? InputMatrix::b
                                                    : InputMatrix::none;
      const Status failure = k == 7 ? Status::not_positive_definite : Status::not_finite;
      EXPECT_EQ(report[k].matrix, matrix) << n << ", " << k;
      EXPECT_EQ(report[k].status, matrix == InputMatrix::none ? Status::ok : failure);
      EXPECT_EQ(std::isnan(all.values[k * all.ld]), matrix != InputMatrix::none);
    }
  }
}

TEST_F(Stacks, ABadSharedBFailsEveryProblemAndIsNamed) {
  for (const Index n : orders) {
    RandomStack all(count, n);
    all.b[0] = NAN;
    ComplexStack stack = all.stack();
    stack.b.stride = 0;
    for (const Report& report : {solver.solve_batch(stack), solver.factorise(stack).report}) {
      for (Index k = 0; k < count; ++k) EXPECT_EQ(report[k].matrix, InputMatrix::b) << n << ", " << k;
    }
  }
}

TEST_F(Stacks, MayBeEmptyOrSelectNothing) {
  EXPECT_EQ(solver.solve_batch(ComplexStack{}).size(), 0U);
  const Report report = solver.solve_batch(ComplexStack{.count = 5});
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report[4].found, 0);
}

TEST_F(Stacks, AreRefusedForTheirCountsAndStrides) {
  const auto refusal = [&](const std::function<void(ComplexStack&)>& spoil) -> std::string {
    RandomStack all(3, 2);
    ComplexStack stack = all.stack();
    spoil(stack);
    try {
      solver.solve_batch(stack);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "none";
  };
  const std::array<Factor, 2> factors{};
  const std::array<std::int32_t, 3> sizes{};
  EXPECT_EQ(refusal([](auto& s) { s.count = -1; }), "count is -1, but must be from 0 to 2147483647");
  EXPECT_EQ(refusal([](auto& s) { s.b.stride = -1; }), "b.stride is -1, but must not be negative");
  EXPECT_TRUE(
      refusal([](auto& s) { s.a.stride = Index{1} << 60; }).starts_with("a.stride is 1152921504606846976, but"));
  EXPECT_EQ(refusal([](auto& s) { s.a.ld = 1; }), "problem 0: a.ld is 1, but must be at least 2");
  EXPECT_EQ(refusal([](auto& s) { s.factor_count = 1; }), "factor_count is 1, but must be 0 without factors");
  EXPECT_EQ(refusal([&](auto& s) { s.factors = factors.data(), s.factor_count = 2; }),
            "factor_count is 2, but must be 1 or the count, 3");
  EXPECT_TRUE(refusal([&](auto& s) { s.sizes = sizes.data(); }).starts_with("only enqueue takes a size"));
}

TEST_F(Stacks, AMillionProblemsTakeTheHostLessThanAByteEach) {
  constexpr Index million = 1'000'000;
  const double a = 3;
  std::vector<double> values(million);
  const Stack<double> stack{.count = million, .n = 1, .a = {&a, 1}, .values = values.data(), .values_stride = 1};
  const std::size_t before = allocated_bytes;
  const Report report = solver.solve_batch(stack, {.eigenvalues_only = true});
  EXPECT_EQ(report[million - 1].found, 1);
  EXPECT_GT(allocated_bytes - before, 0U);
  EXPECT_LT(allocated_bytes - before, million);
  EXPECT_EQ(std::ranges::count(values, a), million);
}

TEST_F(Stacks, TheRecordsOfManyFailuresAreFreedWithTheReport) {
  constexpr Index many = 400'000;
  std::vector<double> a(many);
  std::vector<double> values(many);
  for (Index k = 0; k < many; k += 2) a[k] = NAN;
  const Stack<double> stack{.count = many, .n = 1, .a = {a.data(), 1, 1}, .values = values.data(), .values_stride = 1};
  const auto bytes_in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = bytes_in_use();
  EXPECT_EQ(solver.solve_batch(stack, {.eigenvalues_only = true}).failures(), many / 2);
  EXPECT_EQ(solver.submit(stack, {.eigenvalues_only = true}).wait()[many - 2].status, Status::not_finite);
  EXPECT_LT(bytes_in_use(), before + 10 * many);
}

}  // namespace
}  // namespace batcheig::test
