// Outputs are refused exactly if they share a word, as a model that marks every word says.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "batcheig/batcheig.h"
#include "batcheig/batcheig.hpp"
#include "tests/c/handles.hpp"

namespace batcheig::test {
namespace {

class Overlap : public testing::Test {
 protected:
  static constexpr Index most_n = 3;

  Index draw(Index least, Index most) { return std::uniform_int_distribution(least, most)(random); }

  /// Its vectors lie one after another or interleaved, nearly or just apart, or else anyhow.
  Stack<double> random_stack(Index most_count) {
    Stack<double> stack{.count = draw(1, most_count), .n = draw(1, most_n), .a = {a.data(), most_n}};
    const Index pairs = draw(1, stack.n);
    const bool by_rows = draw(0, 1) == 0;
    const Index length = by_rows ? pairs : stack.n;
    const Index lines = by_rows ? stack.n : pairs;
    stack.select = lowest(pairs);
    stack.vectors = {&words[draw(0, 60)], length + draw(0, 9), draw(0, 20),
                     by_rows ? Layout::row_major : Layout::column_major};
    if (const Index style = draw(0, 2); style == 0) {
      stack.vectors.stride = (lines - 1) * stack.vectors.ld + length + draw(-1, 4);
    } else if (style == 1) {
      stack.vectors.stride = length + draw(0, 4);
      stack.vectors.ld = std::max(length, stack.count * stack.vectors.stride + draw(-2, 2));
    }
    const bool values_interleave = draw(0, 2) == 0;
    stack.values = values_interleave ? stack.vectors.data + length : &words[draw(0, 1500)];
    stack.values_stride = values_interleave ? stack.vectors.stride : pairs + draw(-1, 3);
    return stack;
  }

  static void append(const Stack<double>& stack, std::vector<Problem<double>>& list) {
    for (Index k = 0; k < stack.count; ++k) {
      list.push_back({.a = {stack.a.data, stack.n, most_n},
                      .select = stack.select,
                      .values = stack.values + k * stack.values_stride,
                      .vectors = {stack.vectors.data + k * stack.vectors.stride, stack.n, stack.vectors.ld,
                                  stack.vectors.layout}});
    }
  }

  bool share_a_word(const std::vector<Problem<double>>& list) {
    std::vector<const double*> written;
    for (const Problem<double>& problem : list) {
      const auto& [data, n, ld, layout] = problem.vectors;
      for (Index j = 0; j < problem.select.last; ++j) {
        written.push_back(problem.values + j);
        for (Index i = 0; i < n; ++i) written.push_back(data + (layout == Layout::row_major ? i * ld + j : j * ld + i));
      }
    }
    std::ranges::sort(written);
    const bool shared = std::ranges::adjacent_find(written) != written.end();
    ++(shared ? overlapping : apart);
    return shared;
  }

  template <class Batch>
  bool is_refused(const Batch& batch) try {
    return !solver.solve_batch(batch).ok();
  } catch (const InvalidProblem&) {
    return true;
  }

  void TearDown() override { EXPECT_GT(std::min(overlapping, apart), 200); }

  std::mt19937 random{1};
  std::array<double, most_n * most_n> a{};
  std::vector<double> words = std::vector<double>(4000);
  Solver solver{{.backend = Backend::cpu, .threads = 1}};
  int overlapping = 0;
  int apart = 0;
};

TEST_F(Overlap, WithinAStackAndItsList) {
  for (int round = 0; round < 3000; ++round) {
    const Stack<double> stack = random_stack(24);
    std::vector<Problem<double>> list;
    append(stack, list);
    const bool shared = share_a_word(list);
    ASSERT_EQ(is_refused(stack), shared) << round;
    ASSERT_EQ(is_refused(list), shared) << round;
    std::ranges::shuffle(list, random);
    ASSERT_EQ(is_refused(list), shared) << round;
  }
}

TEST_F(Overlap, BetweenTheStacksOfAList) {
  for (int round = 0; round < 6000; ++round) {
    std::vector<Problem<double>> list;
    Stack<double> stack = random_stack(round % 2 == 0 ? 2 : 24);
    append(stack, list);
    if (draw(0, 1) == 0) {
      stack = random_stack(2);
    } else {
      stack.vectors.data += draw(1, 6);
      stack.values += draw(1, 100);
    }
    append(stack, list);
    ASSERT_EQ(is_refused(list), share_a_word(list)) << round;
  }
}

TEST_F(Overlap, FromC) {
  const BatchHandle batch = make_batch(BATCHEIG_FLOAT64);
  for (int round = 0; round < 2000; ++round) {
    const Stack<double> stack = random_stack(24);
    std::vector<Problem<double>> list;
    append(stack, list);
    batcheig_batch_set_stack(batch.get(), stack.count, stack.n, stack.select.last, BATCHEIG_LOWER, a.data(), most_n, 0,
                             nullptr, 0, 0, stack.values, stack.values_stride, stack.vectors.data, stack.vectors.ld,
                             stack.vectors.stride);
    batcheig_batch_set_stack_layouts(batch.get(), 0, 0, static_cast<batcheig_layout>(stack.vectors.layout));
    if (round % 2 == 0) batcheig_batch_set_triangle(batch.get(), 0, BATCHEIG_UPPER);  // Makes it a list.
    const batcheig_error error = batcheig_solve(nullptr, batch.get());
    ASSERT_TRUE(share_a_word(list) ? refused(error, "problem ") : succeeds(error)) << round;
  }
}

}  // namespace
}  // namespace batcheig::test
