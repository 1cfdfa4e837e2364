// Graphs, streams and other programs' kernels on a real GPU.
#include <chrono>
#include <complex>
#include <cstring>
#include <functional>
#include <thread>

#include "bench/cuda/foreign_blocks.hpp"
#include "tests/gpu/chains.hpp"
#include "tests/gpu/fixture.hpp"
#include "tests/support/stored_stack.hpp"

namespace batcheig::test {
namespace {

constexpr Scalar complex128 = Scalar::of<std::complex<double>>("complex128");

class CapturedGraph {
 public:
  CapturedGraph(const CallerStream& stream, cudaStreamCaptureMode mode, const std::function<void()>& work) {
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream.handle, mode), cudaSuccess);
    EXPECT_NO_THROW(work());
    EXPECT_EQ(cudaStreamEndCapture(stream.handle, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&executable_, graph), cudaSuccess);
    cudaGraphDestroy(graph);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() { cudaGraphExecDestroy(executable_); }

  void replay(const CallerStream& stream) const {
    EXPECT_EQ(cudaGraphLaunch(executable_, stream.handle), cudaSuccess);
    stream.synchronize();
  }

 private:
  cudaGraphExec_t executable_ = nullptr;
};

/// Plain calls are judged by the gates, and every graph must then give their bits.
void expect_replays_correctly(Index bound) {
  Generator random(true);
  const std::array steps{random_members(random, {bound / 7, bound, 0}), random_members(random, {bound / 2, 1, 13})};
  StoredStack stack(complex128, {.count = 3, .n = bound, .select = lowest(12), .has_sizes = true});
  const CallerStream stream;
  Solver solver({Backend::cuda});
  std::vector<std::vector<std::byte>> expected;
  for (const std::vector<Member>& members : steps) {
    stack.load(members);
    stack.enqueue(solver);
    stack.expect_correct();
    expected.push_back(stack.outputs());
  }

  const std::size_t bytes = stack.workspace_bytes(solver);
  const GuardedBytes lent(bytes, 1, Memory::device);
  for (const auto mode :
       {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
    for (const Workspace workspace : {Workspace{}, Workspace{lent.data(), bytes}}) {
      const CapturedGraph graph(stream, mode, [&] { stack.enqueue(solver, stream.handle, workspace); });
      for (std::size_t step = 0; step < steps.size(); ++step) {
        stack.load(steps[step]);
        graph.replay(stream);
        EXPECT_TRUE(stack.outputs() == expected[step]) << "mode " << mode << ", " << workspace.bytes << " bytes lent";
      }
    }
  }
}

TEST_F(Gpu, ReplaysAGraphOfOrdersUpTo16) { expect_replays_correctly(16); }
TEST_F(Gpu, ReplaysAGraphOfOrdersUpTo100) { expect_replays_correctly(100); }
TEST_F(Gpu, ReplaysAGraphOfOrdersUpTo400) { expect_replays_correctly(400); }
TEST_F(Gpu, ReplaysAGraphOfOrdersUpTo1500) { expect_replays_correctly(1500); }

TEST_F(Gpu, AGraphMayComeFromAColdSolverAndOutliveIt) {
  Generator random(true);
  const CallerStream stream(cudaStreamDefault);
  for (const Index n : {40, 200}) {
    StoredStack stack(complex128, {.count = 2, .n = n}, {.type = ProblemType::abx_x});
    const CapturedGraph graph(stream, cudaStreamCaptureModeGlobal, [&] {
      Solver solver({Backend::cuda});
      stack.enqueue(solver, stream.handle);
    });
    stack.load(random_members(random, {n, n}));
    graph.replay(stream);
    stack.expect_correct();
  }
}

TEST_F(Gpu, AGraphMayAllocateTheArraysOfAnEnqueue) {
  Generator random(true);
  Solver solver({Backend::cuda});
  StoredStack stack(complex128, {.count = 2, .n = 40});
  const std::size_t bytes = stack.workspace_bytes(solver);
  const CallerStream stream;
  const CapturedGraph graph(stream, cudaStreamCaptureModeGlobal, [&] {
    void* memory = nullptr;
    EXPECT_EQ(cudaMallocAsync(&memory, bytes, stream.handle), cudaSuccess);
    stack.enqueue(solver, stream.handle, {memory, bytes});
    cudaFreeAsync(memory, stream.handle);
  });
  stack.load(random_members(random, {40, 40}));
  graph.replay(stream);
  stack.expect_correct();
}

TEST_F(Gpu, EnqueueReturnsWhileTheStreamIsHeld) {
  Generator random(true);
  Solver solver({Backend::cuda});
  for (const Index n : {8, 60, 300}) {
    StoredStack stack(complex128, {.count = 2, .n = n});
    stack.load(random_members(random, {n, n}));
    // CUDA may wait for the device when it first loads a kernel.
    stack.enqueue(solver);
    stack.expect_correct();

    stack.load(random_members(random, {n, n}));
    const std::vector untouched = stack.outputs();
    HeldStream stream;
    for (int call = 0; call < 3; ++call) stack.enqueue(solver, stream.handle);
    EXPECT_TRUE(stack.outputs() == untouched);
    stream.release();
    stream.synchronize();
    stack.expect_correct();
  }
}

TEST_F(Gpu, EnqueuesMoreProblemsThanAGridHasRows) {
  constexpr Index count = 70000;
  Generator random(false);
  std::vector<Index> orders(count, 2);
  orders[0] = orders[count / 2] = orders[count - 1] = 17;
  StoredStack stack(Scalar::of<float>("float32"), {.count = count, .n = 17, .select = lowest(2), .has_sizes = true});
  stack.load(random_members(random, orders));
  Solver solver({Backend::cuda});
  stack.enqueue(solver);
  stack.expect_correct();
}

TEST_F(Gpu, ManyThreadsEnqueueOnManyStreamsAtOnce) {
  Solver solver({Backend::cuda});
  const auto call_often = [&](int caller) {
    Generator random(true);
    const Index n = std::array{12, 50, 50, 260}[caller % 4];
    const std::array<CallerStream, 2> streams;
    const std::array handles{streams[0].handle, caller % 3 == 0 ? cudaStreamPerThread : streams[1].handle};
    const StackShape shape{.count = 4, .n = n, .select = lowest(5), .has_sizes = true};
    std::array stacks{StoredStack(complex128, shape), StoredStack(complex128, shape)};
    for (Index round = 0; round < 3; ++round) {
      for (StoredStack& stack : stacks) stack.load(random_members(random, {n - round, caller, 1, n / 2}));
      for (int call = 0; call < 40; ++call) stacks[call % 2].enqueue(solver, handles[call % 2]);
      if (caller == 0) solver.release_workspace();
      for (cudaStream_t handle : handles) EXPECT_EQ(cudaStreamSynchronize(handle), cudaSuccess);
      for (StoredStack& stack : stacks) stack.expect_correct();
    }
  };
  std::vector<std::jthread> threads(12);
  for (int caller = 0; std::jthread & thread : threads) thread = std::jthread(call_often, caller++);
}

TEST_F(Gpu, RefusesABlockingCallOnACapturingStream) {
  Solver solver({Backend::cuda});
  const Chain chain(20, Memory::device);
  Chains batch(chain, 1, Memory::device);
  batch.add(20);
  const CallerStream stream;
  const CapturedGraph graph(stream, cudaStreamCaptureModeGlobal, [&] {
    EXPECT_THROW(solver.solve_batch(batch.problems, {.stream = stream.handle}), std::invalid_argument);
  });
  batch.expect_correct(solver.solve_batch(batch.problems, verified));
}

/// Everything that waits, allocates or frees, on a solver that has done none of it yet.
void use_a_cold_solver(Chains& batch, StoredStack& stack, const CallerStream& stream) {
  Factorisation kept;
  Solver solver({Backend::cuda});
  batch.expect_correct(solver.solve_batch(batch.problems, verified));
  for (int call = 0; call < 3; ++call) stack.enqueue(solver, stream.handle);
  batch.expect_correct(solver.solve_batch(batch.problems, {.verify = true, .stream = stream.handle}));
  solver.release_workspace();
  const Report report = solver.submit(batch.problems, verified).wait();
  batch.expect_correct(report);
  EXPECT_TRUE(report[0].backend == Backend::cuda && !report.load(0).lost);
  EXPECT_STREQ(report.cause(), "");
  kept = solver.factorise(batch.problems);
  kept.factors[0].copy_to(batch.problems[0].vectors);
}

TEST_F(Gpu, CallsOnAnotherThreadLeaveAGlobalCaptureValid) {
  Generator random(true);
  const CallerStream other_stream;
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    for (const Memory memory : every_memory) {
      SCOPED_TRACE(testing::Message() << "stream flags " << flags << ", memory " << static_cast<int>(memory));
      const Chain chain(200, memory);
      Chains batch(chain, 2, memory);
      batch.add(200);
      batch.add(30);
      StoredStack stack(complex128, {.count = 1, .n = 30});
      stack.load(random_members(random, {30}));
      GuardedBytes word(1, 1, Memory::device);

      const CallerStream stream(flags);
      const CapturedGraph graph(stream, cudaStreamCaptureModeGlobal, [&] {
        cudaMemsetAsync(word.data(), 0, 1, stream.handle);
        std::jthread([&] { EXPECT_NO_THROW(use_a_cold_solver(batch, stack, other_stream)); }).join();
      });
      graph.replay(stream);
      EXPECT_TRUE(word.download());
      stack.expect_correct();
    }
  }
}

TEST_F(Gpu, PinnedArraysWaitForASlowCopy) {
  const auto pause = [](void* /*unused*/) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
  const CallerStream named;
  for (const Backend backend : {Backend::cuda, Backend::automatic, Backend::cpu}) {
    Solver solver({backend});
    for (const Index n : {4, 200}) {
      const Chain source(n, Memory::device);
      const Chain late(n, Memory::pinned);
      Chains batch(late, 1, Memory::pinned);
      batch.add(n);
      batch.expect_correct(solver.solve_batch(batch.problems, verified));
      for (cudaStream_t stream : {cudaStream_t{}, named.handle}) {
        const std::size_t bytes = sizeof(double) * n * n;
        std::memset(late.a.get(), 0xff, bytes);
        cudaLaunchHostFunc(stream, pause, nullptr);
        cudaMemcpyAsync(late.a.get(), source.a.get(), bytes, cudaMemcpyDefault, stream);
        cudaMemcpyAsync(batch.problems[0].vectors.data, source.b.get(), bytes, cudaMemcpyDefault, stream);
        batch.expect_correct(solver.solve_batch(batch.problems, {.verify = true, .stream = stream}));
        cudaStreamSynchronize(stream);
        batch.expect_vectors_arrived();
      }
    }
  }
}

TEST_F(Gpu, ASolveEndsWhileFourForeignBlocksAreResident) {
  Solver solver({Backend::cuda});
  const Chain chain(2048, Memory::device);
  for (const auto& [count, n] : {std::pair<Index, Index>{1, 2048}, {4, 1024}, {12, 512}}) {
    Chains batch(chain, count, Memory::device);
    for (Index k = 0; k < count; ++k) batch.add(n);
    ASSERT_TRUE(solver.solve_batch(batch.problems, verified).ok());
    // A call that is still enlarging its workspace frees the old one, which waits for the whole device.
    ASSERT_TRUE(solver.solve_batch(batch.problems, verified).ok());
    const bench::cuda::ForeignBlocks blocks(4);
    const Report report = solver.solve_batch(batch.problems, verified);
    EXPECT_TRUE(blocks.are_resident()) << n;
    batch.expect_correct(report);
  }
}

}  // namespace
}  // namespace batcheig::test
