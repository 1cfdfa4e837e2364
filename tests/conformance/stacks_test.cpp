// Blocking calls on a stack, which must agree with those on a list.
#include <algorithm>
#include <numeric>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

/// A list of a few is not joined into a stack. Larger problems take the emulator too long for that.
Index count_for(Index n) { return n <= 16 ? 16 : 3; }

/// Judges a stack, and then expects the same bits from an evenly spaced list and from one that is not.
void expect_solved_alike(Solver& solver, StoredStack& stack, const std::vector<Member>& members) {
  stack.load(members);
  const Report report = stack.solve(solver);
  stack.expect_correct(report);
  const std::vector expected = stack.outputs();

  std::vector<Index> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  for (const char* list : {"evenly spaced", "scattered"}) {
    stack.load(members);
    const Report of_list = stack.solve_as_list(solver, order);
    EXPECT_TRUE(stack.outputs() == expected) << list;
    for (std::size_t k = 0; k < order.size(); ++k) {
      const auto outcome = [](const ProblemReport& r) {
        return std::tuple(r.status, r.stage, r.found, r.rank, r.matrix);
      };
      EXPECT_EQ(outcome(of_list[k]), outcome(report[order[k]])) << list;
    }
    std::ranges::reverse(order);
  }
}

TEST_P(Stacks, AreSolvedFromEveryKindOfMemoryAtAnySpacing) {
  Solver solver(options());
  for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
    if (!on_gpu() && memory != Memory::pageable) continue;
    for (const Spacing spacing : {Spacing::dense, Spacing::padded, Spacing::interleaved}) {
      for (const Index n : {5, 17}) {
        const auto either = [&] { return random_.integer(0, 1) == 1; };
        const StackShape shape{.count = count_for(n),
                               .n = n,
                               .select = random_range(n),
                               .memory = memory,
                               .spacing = spacing,
                               .triangle = either() ? Triangle::upper : Triangle::lower,
                               .input_layout = either() ? Layout::row_major : Layout::column_major,
                               .output_layout = either() ? Layout::row_major : Layout::column_major,
                               .shares_a = spacing == Spacing::padded && either(),
                               .shares_b = spacing != Spacing::dense && either()};
        SCOPED_TRACE(testing::Message() << "memory " << static_cast<int>(memory) << ", spacing "
                                        << static_cast<int>(spacing) << ", n = " << n);
        StoredStack stack(scalar(), shape);
        expect_solved_alike(solver, stack, random_members(random_, std::vector(shape.count, n)));
      }
    }
  }
}

// Pinned arrays of this size are copied as they are, and not packed.
TEST_P(Stacks, OfManySmallProblemsAreSolvedFromPinnedMemory) {
  if (!on_gpu()) GTEST_SKIP() << "the cpu backend has no pinned memory";
  Solver solver(options());
  const Index count = (128 << 10) / (16 * static_cast<Index>(scalar().real_bytes)) / (scalar().is_complex ? 2 : 1) + 1;
  const std::vector members = random_members(random_, std::vector<Index>(count, 4));
  for (const Spacing spacing : {Spacing::dense, Spacing::padded, Spacing::interleaved}) {
    StoredStack stack(scalar(), {.count = count, .n = 4, .memory = Memory::pinned, .spacing = spacing});
    stack.load(members);
    stack.expect_correct(stack.solve(solver));
  }
}

TEST_P(Stacks, TakeEveryOption) {
  Solver solver(options());
  for (const Index n : {6, 17}) {
    const std::vector members = random_members(random_, std::vector(count_for(n), n));
    const auto expect_solved_with = [&](const char* option, StackShape shape, const Request& request,
                                        bool keeps_factors) {
      SCOPED_TRACE(testing::Message() << option << ", n = " << n);
      shape.count = count_for(n);
      shape.n = n;
      shape.memory = n == 6 ? Memory::pageable : home();
      StoredStack stack(scalar(), shape, request);
      stack.load(members);
      if (keeps_factors) stack.use(stack.factorise(solver));
      expect_solved_alike(solver, stack, members);
    };
    expect_solved_with("type 2", {.shares_b = true}, {.type = ProblemType::abx_x}, false);
    expect_solved_with("type 3", {.shares_a = true}, {.type = ProblemType::bax_x}, false);
    expect_solved_with("values alone", {.has_b = false}, {.eigenvalues_only = true}, false);
    expect_solved_with("an interval", {.select = value_interval(-infinity, 0)}, {}, false);
    expect_solved_with("a cutoff", {}, {.cutoff = 1e-4}, false);
    expect_solved_with("one factor", {.shares_b = true}, {.verify = true}, true);
    expect_solved_with("a factor each", {}, {}, true);
  }
}

TEST_P(Stacks, NameTheMatrixThatFailedEachProblem) {
  Solver solver(options());
  for (const Index n : {7, 20, 131}) {
    std::vector members = random_members(random_, {n, n, n, n});
    members[0].a(n - 1, 1) = members[2].a(0, 0) = nan;
    members[1].b(n - 1, 1) = members[2].b(0, 0) = infinity;
    members[0].expected = members[1].expected = members[2].expected = Status::not_finite;
    members[3].b(1, 1) = -1;
    members[3].expected = Status::not_positive_definite;
    StoredStack stack(scalar(), {.count = 4, .n = n, .select = lowest(2), .memory = home()});
    stack.load(members);
    const Report report = stack.solve(solver);
    stack.expect_correct(report);
    EXPECT_EQ((std::array{report[0].matrix, report[1].matrix, report[2].matrix, report[3].matrix}),
              (std::array{InputMatrix::a, InputMatrix::b, InputMatrix::a, InputMatrix::b}))
        << n;
  }
}

}  // namespace
}  // namespace batcheig::test
