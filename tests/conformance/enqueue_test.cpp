// The stream-ordered call: on a GPU with its arrays on the device, and on the CPU with them on the host.
#include <algorithm>
#include <climits>
#include <string>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

/// A bound for each algorithm of the GPU.
constexpr std::array<Index, 3> every_bound{16, 100, 140};

/// Solves random problems of that shape, and judges them.
void expect_enqueued(Generator& random, const Target& target, const StackShape& shape, const Request& request = {}) {
  Solver solver(target.options);
  StoredStack stack(target.scalar, shape, request);
  stack.load(random_members(random, std::vector(shape.count, shape.n)));
  stack.enqueue(solver);
  stack.expect_correct();
}

template <class Call>
std::string refusal_of(Call call) try {
  call();
  return "none";
} catch (const std::invalid_argument& error) {
  return error.what();
}

TEST_P(Stacks, EnqueueReadsEitherTriangleInEitherLayout) {
  for (const Index n : {5, 19}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const Layout layout : {Layout::column_major, Layout::row_major}) {
        const bool is_upper = triangle == Triangle::upper;
        expect_enqueued(random_, GetParam(),
                        {.count = 2,
                         .n = n,
                         .select = index_range(1, n - 1),
                         .memory = home(),
                         .spacing = is_upper ? Spacing::interleaved : Spacing::padded,
                         .triangle = triangle,
                         .input_layout = layout,
                         .output_layout = is_upper ? layout : Layout::row_major});
      }
    }
  }
}

TEST_P(Stacks, EnqueueSolvesEveryTypeWithAnyKindOfB) {
  for (const Index n : {6, 18}) {
    for (const ProblemType type : every_type) {
      for (const bool values_only : {false, true}) {
        SCOPED_TRACE(testing::Message() << "type " << static_cast<int>(type) << ", values alone " << values_only);
        const Request request{.type = type, .eigenvalues_only = values_only};
        expect_enqueued(random_, GetParam(), {.count = 2, .n = n, .memory = home()}, request);
        expect_enqueued(random_, GetParam(), {.count = 2, .n = n, .memory = home(), .shares_b = true}, request);
        expect_enqueued(random_, GetParam(), {.count = 1, .n = n, .memory = home(), .has_b = false}, request);
      }
    }
  }
}

TEST_P(Stacks, EnqueueFailsABadAAloneAndABadBWithAllThatShareIt) {
  Solver solver(options());
  for (const Index n : {7, 20}) {
    for (const ProblemType type : {ProblemType::ax_bx, ProblemType::bax_x}) {
      StoredStack stack(scalar(), {.count = 3, .n = n, .memory = home(), .shares_b = true}, {.type = type});
      std::vector members = random_members(random_, {n, n, n});
      members[0].a(n - 1, 0) = nan;
      members[0].expected = Status::not_finite;
      for (int bad_b = 0; bad_b < 2; ++bad_b) {
        stack.load(members);
        stack.enqueue(solver);
        stack.expect_correct();
        members[0].b(2, 2) = -1;
        members[1].expected = members[2].expected = Status::not_positive_definite;
      }
    }
  }
}

TEST_P(Stacks, EnqueueTakesSizesInAnyOrderUnderEachBound) {
  Solver solver(options());
  for (const Index bound : every_bound) {
    SCOPED_TRACE(testing::Message() << "a bound of " << bound);
    std::vector members = random_members(random_, {3, 0, bound, 1, 9, 9, bound / 4, 9, 9});
    members[4].size = -1;
    members[5].size = static_cast<std::int32_t>(bound + 1);
    members[7].size = INT_MIN;
    members[4].expected = members[5].expected = members[7].expected = Status::invalid_size;
    members[8].b(4, 4) = -1;
    members[8].expected = Status::not_positive_definite;
    StoredStack stack(scalar(),
                      {.count = 9, .n = bound, .select = index_range(1, 7), .memory = home(), .has_sizes = true});
    stack.load(members);
    stack.enqueue(solver);
    stack.expect_correct();
  }
}

TEST_P(Stacks, EnqueueTakesSizesUnderEveryRequest) {
  Solver solver(options());
  for (const Index bound : every_bound) {
    for (const Request& request : {Request{.eigenvalues_only = true}, Request{.type = ProblemType::abx_x},
                                   Request{.type = ProblemType::bax_x}}) {
      SCOPED_TRACE(testing::Message() << "a bound of " << bound << ", type " << static_cast<int>(request.type));
      // The problems share leading blocks of one B, and the first is skipped.
      std::vector members = random_members(random_, {15, 2, 15, 0});
      members[0].size = 0;
      members[3] = {.size = INT_MAX, .expected = Status::invalid_size};
      StoredStack stack(
          scalar(),
          {.count = 4, .n = bound, .select = lowest(9), .memory = home(), .shares_b = true, .has_sizes = true},
          request);
      stack.load(members);
      stack.enqueue(solver);
      stack.expect_correct();
    }
  }
}

TEST_P(Stacks, EnqueueTakesACountOfPairsForEachProblem) {
  Solver solver(options());
  for (const Index bound : every_bound) {
    SCOPED_TRACE(testing::Message() << "a bound of " << bound);
    std::vector members = random_members(random_, {12, 12, 5, 5, 12, 12, 0, 12});
    for (std::size_t k = 0; const std::int32_t pairs : {0, 6, 3, 4, -1, 7, 9, 1}) members[k++].pair_count = pairs;
    members[3].expected = members[4].expected = members[5].expected = Status::invalid_size;
    StoredStack stack(scalar(), {.count = 8,
                                 .n = bound,
                                 .select = index_range(2, 8),
                                 .memory = home(),
                                 .has_sizes = true,
                                 .has_pair_counts = true});
    stack.load(members);
    stack.enqueue(solver);
    stack.expect_correct();
  }
}

TEST_P(Stacks, EnqueueChecksTheSizesEvenIfNothingIsSelected) {
  Solver solver(options());
  StoredStack stack(
      scalar(),
      {.count = 3, .n = 20, .select = lowest(0), .memory = home(), .has_sizes = true, .has_pair_counts = true});
  stack.load({{.size = 20},
              {.size = 21, .expected = Status::invalid_size},
              {.size = 5, .pair_count = 1, .expected = Status::invalid_size}});
  stack.enqueue(solver);
  stack.expect_correct();
}

TEST_P(Stacks, EnqueueUsesOneKeptFactorOrOneForEachProblem) {
  Solver solver(options());
  for (const bool shares_b : {true, false}) {
    for (const ProblemType type : every_type) {
      const Index n = type == ProblemType::abx_x ? 18 : 6;
      StoredStack stack(scalar(), {.count = 3, .n = n, .memory = home(), .shares_b = shares_b}, {.type = type});
      stack.load(random_members(random_, {n, n, n}));
      stack.use(stack.factorise(solver));
      stack.enqueue(solver);
      stack.expect_correct();
    }
  }
}

TEST_P(Stacks, EnqueueFailsAProblemWhoseFactorHasAnotherOrder) {
  Solver solver(options());
  for (const Index bound : every_bound) {
    SCOPED_TRACE(testing::Message() << "a bound of " << bound);
    StoredStack stack(scalar(), {.count = 6, .n = bound, .select = lowest(4), .memory = home(), .has_sizes = true});
    std::vector members = random_members(random_, {8, 0, 13, 13, 0, 8});
    stack.load(members);
    stack.use(stack.factorise(solver));
    members[0].size = 0;
    members[2].size = 12;
    members[4].size = 5;
    members[2].expected = members[4].expected = Status::invalid_size;
    stack.load(members);
    stack.enqueue(solver);
    stack.expect_correct();
  }
}

TEST_P(Stacks, ARepeatedEnqueueSeesNewMatricesSizesAndFactors) {
  Solver solver(options());
  for (const bool keeps_factors : {false, true}) {
    StoredStack stack(scalar(), {.count = 2, .n = 24, .memory = home(), .has_sizes = true});
    const GuardedBytes workspace(stack.workspace_bytes(solver), 256, home());
    for (Index call = 0; call < 4; ++call) {
      stack.load(random_members(random_, {24 - 5 * call, 7 * call}));
      if (keeps_factors) stack.use(stack.factorise(solver));
      stack.enqueue(solver, nullptr, {workspace.data(), workspace.bytes().size()});
      stack.expect_correct();
    }
  }
}

TEST_P(Stacks, EnqueueStaysInsideAWorkspaceOfAnyAlignmentAndGoesThroughInPieces) {
  if (!on_gpu()) GTEST_SKIP() << "the cpu backend takes no workspace";
  Solver solver(options());
  for (const ProblemType type : {ProblemType::ax_bx, ProblemType::abx_x}) {
    const std::vector members = random_members(random_, std::vector<Index>(5, 17));
    StoredStack stack(scalar(), {.count = 5, .n = 17}, {.type = type});
    const std::size_t for_all = stack.workspace_bytes(solver);
    const std::size_t for_one = StoredStack(scalar(), {.count = 1, .n = 17}, {.type = type}).workspace_bytes(solver);
    ASSERT_GT(for_all, 3 * for_one);
    stack.load(members);
    // The pieces of the second type each take their own factors.
    if (type == ProblemType::abx_x) stack.use(stack.factorise(solver));
    for (const std::size_t bytes : {for_all, for_all / 2, for_one}) {
      GuardedBytes workspace(bytes, 4099, Memory::device);
      stack.load(members);
      stack.enqueue(solver, nullptr, {workspace.data(), bytes});
      stack.expect_correct();
      EXPECT_TRUE(workspace.download() && workspace.margins_are_intact());
    }
    const GuardedBytes workspace(for_one - 1, 1, Memory::device);
    EXPECT_EQ(refusal_of([&] {
                stack.enqueue(solver, nullptr, {workspace.data(), for_one - 1});
              }),
              "problem 0: a.n is 17, which needs " + std::to_string(for_one) + " bytes of workspace, but " +
                  std::to_string(for_one - 1) + " are available on GPU 0");
  }
}

TEST_P(Stacks, TheWorkspaceQueryNeedsNoArraysAndNeverShrinksWithTheOrder) {
  Solver solver(options());
  core::with_scalar_type(scalar().type, [&]<class T>(T) {
    for (const ProblemType type : {ProblemType::ax_bx, ProblemType::abx_x}) {
      // A problem that is smaller than its bound must fit into the room of the bound.
      std::size_t last = 0;
      for (Index n = 1; n <= 1100; ++n) {
        const std::size_t bytes = solver.workspace_bytes(Stack<T>{.count = 1, .n = n, .b = {.ld = n}}, {.type = type});
        ASSERT_GE(bytes, last) << n;
        ASSERT_EQ(bytes > 0, on_gpu() && n > 16) << n;
        last = bytes;
      }
    }
  });
}

TEST_P(Stacks, EnqueueRefusesWhatTheGpuCannotReach) {
  if (!on_gpu()) GTEST_SKIP() << "the cpu backend takes host memory only";
  Solver solver(options());
  StoredStack stored(scalar(), {.count = 2, .n = 20});
  stored.load(random_members(random_, {20, 20}));
  const GuardedBytes pageable(1 << 20, 8, Memory::pageable);
  const GuardedBytes pinned(1 << 20, 8, Memory::pinned);
  const std::string needs = " is in host memory, but a stream-ordered call needs it on GPU 0, with A";
  const std::vector before = stored.outputs();

  Solver with_host_stedc({Backend::cuda, Tridiagonal::host});
  EXPECT_EQ(refusal_of([&] { stored.enqueue(with_host_stedc); }),
            "a stream-ordered call cannot take the host's tridiagonal stage: use the blocking call, solve_batch");
  EXPECT_EQ(refusal_of([&] {
              stored.enqueue(solver, nullptr, {pageable.data(), 1 << 20});
            }),
            "problem 0: workspace" + needs);
  EXPECT_EQ(refusal_of([&] {
              stored.enqueue(solver, nullptr, {pinned.data(), 1 << 20});
            }),
            "problem 0: workspace is pinned host memory, but must be on GPU 0");
  core::with_scalar_type(scalar().type, [&]<class T>(T) {
    Stack<T> stack = stored.stack<T>();
    const auto refusal = [&](Status* statuses) { return refusal_of([&] { solver.enqueue(stack, statuses); }); };
    EXPECT_EQ(refusal(pageable.data<Status>()), "problem 0: statuses" + needs);
    stack.sizes = pageable.data<std::int32_t>();
    EXPECT_EQ(refusal(stored.statuses()), "problem 0: sizes" + needs);
    stack.sizes = nullptr;
    stack.b.stride = Index{1} << 40;
    EXPECT_EQ(refusal(stored.statuses()), "problem 0: b.data runs past the end of its device allocation");
  });

  Solver on_cpu({Backend::cpu});
  StoredStack on_host(scalar(), {.count = 2, .n = 20, .memory = Memory::pageable});
  on_host.load(random_members(random_, {20, 20}));
  stored.use(on_host.factorise(on_cpu));
  EXPECT_EQ(refusal_of([&] { stored.enqueue(solver); }), "problem 0: factor is not on GPU 0, which holds the arrays");
  EXPECT_EQ(stored.outputs(), before);
}

}  // namespace
}  // namespace batcheig::test
