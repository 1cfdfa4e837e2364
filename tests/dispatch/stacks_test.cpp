// Joining problems into stacks, and cutting lists of stacks.
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <numeric>
#include <random>
#include <variant>
#include <vector>

#include "batcheig/errors.hpp"
#include "core/check_list.hpp"
#include "core/stack_list.hpp"
#include "core/stack_span.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

const std::array<double, 400> inputs{};
std::array<double, 400> outputs;

/// Problem k has its A at inputs[k].
void expect_problems(core::StackSpan span, const Indices& expected) {
  ASSERT_EQ(span.size(), expected.size());
  ASSERT_EQ(span.empty(), expected.empty());
  ASSERT_EQ(indices_of(span), expected);
  for (const core::Stack& stack : span) {
    ASSERT_GT(stack.count, 0U);
    ASSERT_EQ(stack.a.data, &inputs[stack.index]);
    ASSERT_EQ(stack.b.data, nullptr);
  }
}

TEST(StackSpan, IsCutFromEitherEndAsAListOfItsProblemsWouldBe) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<core::Stack> stacks(random() % 6);
    std::uint32_t problems = 0;
    for (core::Stack& stack : stacks) {
      stack.a = {.data = &inputs[problems], .stride = sizeof(double)};
      stack.b.stride = sizeof(double);
      stack.index = problems;
      problems += stack.count = 1 + random() % 5;
    }
    Indices model(problems);
    std::iota(model.begin(), model.end(), 0);
    for (core::StackSpan span(stacks); !span.empty() && !HasFailure();) {
      const std::size_t wanted = random() % 8;
      const auto size = static_cast<std::ptrdiff_t>(std::min(wanted, model.size()));
      const bool from_front = random() % 2 == 0;
      const auto begin = from_front ? model.begin() : model.end() - size;
      const Indices taken(begin, begin + size);
      model.erase(begin, begin + size);

      const core::StackSpan part = from_front ? span.take_front(wanted) : span.take_back(wanted);
      expect_problems(part, taken);
      expect_problems(span, model);
      if (!part.empty()) expect_problems(part.first(1), {taken.front()});
    }
  }
}

using Counts = std::vector<std::uint32_t>;

/// Joins 40 evenly spaced problems after `change` has had its way with those from 20 on, and checks that each problem
/// is still what it was. Returns the counts of the stacks.
Counts join_with(const std::function<void(core::Stack&)>& change) {
  std::vector<core::Stack> problems = problems_of_orders(std::vector(40, 2));
  std::vector<core::Stack> stacks;
  core::StackList list(stacks, sizeof(double), sizeof(double));
  for (core::Stack& problem : problems) {
    problem.a.data = &inputs[4 * problem.index];
    problem.b.data = inputs.data();
    problem.values.data = &outputs[2 * problem.index];
    if (problem.index >= 20) change(problem);
    list.add(problem);
  }

  Counts counts;
  for (std::size_t next = 0; const core::Stack& stack : stacks) {
    counts.push_back(stack.count);
    for (std::size_t k = 0; k < stack.count; ++k) {
      const core::Stack joined = stack.member(k);
      const core::Stack& given = problems.at(next++);
      EXPECT_TRUE(joined.index == given.index && joined.a.data == given.a.data && joined.b.data == given.b.data &&
                  joined.values.data == given.values.data && joined.vectors.data == nullptr);
    }
  }
  return counts;
}

TEST(StackList, JoinsProblemsThatAreAlikeAndEvenlySpaced) {
  EXPECT_EQ(join_with([](core::Stack&) {}), Counts{40});
}

TEST(StackList, StartsAnotherStackAtAnyDifference) {
  const std::vector<std::function<void(core::Stack&)>> changes{
      [](core::Stack& p) { ++p.n; },
      [](core::Stack& p) { ++p.first; },
      [](core::Stack& p) { ++p.pairs; },
      [](core::Stack& p) { ++p.index; },
      [](core::Stack& p) { ++p.interval.upper; },
      [](core::Stack& p) { ++p.a.ld; },
      [](core::Stack& p) { ++p.b.ld; },
      [](core::Stack& p) { ++p.vectors.ld; },
      [](core::Stack& p) { p.a.transposed = true; },
      [](core::Stack& p) { p.a.conjugated = true; },
      [](core::Stack& p) { p.b.transposed = true; },
      [](core::Stack& p) { p.b.conjugated = true; },
      [](core::Stack& p) { p.vectors.transposed = true; },
      [](core::Stack& p) { p.b.data = nullptr; },
      [](core::Stack& p) { p.b.data = &inputs[1]; },
      [](core::Stack& p) { p.a.data = &inputs[5 * p.index]; },
      [](core::Stack& p) { p.values.data = static_cast<double*>(p.values.data) + 1; }};
  for (std::size_t k = 0; k < changes.size(); ++k) EXPECT_EQ(join_with(changes[k]), (Counts{20, 20})) << k;
}

TEST(StackList, LeavesShortRunsAndDescendingArraysAsLoneProblems) {
  Counts expected(21, 1);
  expected[0] = 20;
  EXPECT_EQ(join_with([](core::Stack& p) { p.n = static_cast<int>(p.index / 3); }), expected);
  EXPECT_EQ(join_with([](core::Stack& p) { p.a.data = &inputs[300 - p.index]; }), expected);
}

/// Checks 40 evenly spaced problems of order 2, after `change` has had its way with number 20. Returns the counts of
/// the stacks, or the problem that is refused.
std::variant<Counts, std::size_t> check_with(const std::function<void(Problem<double>&)>& change,
                                             const double* b = &inputs[200]) try {
  std::vector<Problem<double>> problems;
  for (std::size_t k = 0; k < 40; ++k) {
    problems.push_back({.a = {&inputs[4 * k], 2, 2},
                        .b = {b, 2, 2},
                        .values = &outputs[2 * k],
                        .vectors = {&outputs[100 + 4 * k], 2, 2}});
  }
  change(problems[20]);
  std::vector<core::Stack> stacks;
  core::check_list(problems, {{}, Backend::cpu}, stacks);
  Counts counts;
  for (const core::Stack& stack : stacks) counts.push_back(stack.count);
  return counts;
} catch (const InvalidProblem& error) {
  return error.problem();
}

using ProblemChanges = std::vector<std::function<void(Problem<double>&)>>;

TEST(CheckList, EndsAStackAtAnyDifference) {
  EXPECT_EQ(std::get<Counts>(check_with([](auto&) {})), Counts{40});
  const ProblemChanges changes{[](auto& p) { p.a.data += 300 - 4 * 20; },
                               [](auto& p) { ++p.a.ld; },
                               [](auto& p) { p.a.layout = Layout::row_major; },
                               [](auto& p) { p.b = {}; },
                               [](auto& p) { ++p.vectors.ld; },
                               [](auto& p) { p.values += 300; },
                               [](auto& p) { p.triangle = Triangle::upper; },
                               [](auto& p) { p.select.first = 1; },
                               [](auto& p) { p.select.last = 1; },
                               [](auto& p) { p.select = value_interval(0, 1); }};
  for (std::size_t k = 0; k < changes.size(); ++k) {
    const Counts counts = std::get<Counts>(check_with(changes[k]));
    EXPECT_EQ(Counts(counts.begin(), counts.begin() + 2), (Counts{20, 1})) << k;
  }
}

TEST(CheckList, RefusesAProblemInTheMiddleOfAStack) {
  const Factor empty;
  const ProblemChanges changes{[](auto& p) { ++p.b.n; }, [](auto& p) { p.values = nullptr; },
                               [](auto& p) { p.select.by_value = true; }, [&](auto& p) { p.factor = &empty; }};
  for (std::size_t k = 0; k < changes.size(); ++k) EXPECT_EQ(std::get<std::size_t>(check_with(changes[k])), 20U) << k;
  const double* vectors_of_30 = &outputs[100 + 4 * 30];
  EXPECT_EQ(std::get<std::size_t>(check_with([](auto&) {}, vectors_of_30)), 30U);
}

}  // namespace
}  // namespace batcheig::test
