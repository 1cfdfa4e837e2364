// The first kernels of a solve, which expand stacks into a descriptor for each problem.
#include <algorithm>

#include "kernels/common/workspace.cuh"
#include "kernels/io/stack.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

constexpr int descriptor_threads = 64;

template <class T>
BATCHEIG_DEVICE void give_memory(ProblemDescriptor<T>& problem, const StackMemory& memory, int k) {
  problem.workspace = advanced(memory.workspace, k * memory.workspace_stride);
  problem.tridiagonal = reinterpret_cast<Real<T>*>(advanced(memory.tridiagonal, k * memory.tridiagonal_stride));
  problem.eigenpairs = reinterpret_cast<Real<T>*>(advanced(memory.eigenpairs, k * memory.eigenpairs_stride));
}

/// It borrows the memory of the first problem that has this B.
template <class T>
BATCHEIG_DEVICE ProblemDescriptor<T> basis_of(const ProblemDescriptor<T>& problem) {
  ProblemDescriptor<T> basis;
  basis.b = problem.b;
  basis.workspace = problem.workspace;
  basis.tridiagonal = problem.tridiagonal;
  basis.n = basis.pairs = problem.n;
  basis.info = problem.info;
  return basis;
}

/// The blocks of one row of the grid share a stack.
template <class T>
BATCHEIG_DEVICE void describe_members(const PlacedStack<T>& placed, const Tables<T>& tables) {
  const int step = hw::blocks_x() * descriptor_threads;
  for (int k = hw::block_x() * descriptor_threads + hw::thread(); k < placed.stack.count; k += step) {
    ProblemDescriptor<T> problem = member_of(placed.stack, k);
    give_memory(problem, placed.memory, k);
    const int basis = placed.bases == Bases::each ? k : 0;
    problem.factor = advanced(placed.factor, basis * placed.memory.workspace_stride);
    if (placed.bases != Bases::none) {
      problem.factored_by = tables.bases + (placed.first_basis + basis);
      if (placed.bases != Bases::previous && basis == k) tables.bases[placed.first_basis + k] = basis_of(problem);
    }
    tables.problems[placed.first_problem + k] = problem;
    if (tables.projections != nullptr)
      give_memory(tables.projections[placed.first_problem + k], placed.projection_memory, k);
  }
}

template <class T>
BATCHEIG_KERNEL(descriptor_threads, 8)
void describe_stack(PlacedStack<T> placed, Tables<T> tables) {
  describe_members(placed, tables);
}

/// The stacks are in host memory, so a block fetches its own in one transfer.
template <class T>
BATCHEIG_KERNEL(descriptor_threads, 8)
void describe_stacks(const PlacedStack<T>* stacks, Tables<T> tables) {
  using Word = std::uint64_t;
  constexpr int words = sizeof(PlacedStack<T>) / sizeof(Word);
  static_assert(words <= descriptor_threads && sizeof(PlacedStack<T>) % sizeof(Word) == 0);
  if (const int i = hw::thread(); i < words) {
    hw::shared_memory<Word>()[i] = reinterpret_cast<const Word*>(stacks + hw::block_y())[i];
  }
  hw::sync_block();
  describe_members(*hw::shared_memory<PlacedStack<T>>(), tables);
}

/// As many as a launch can carry in its arguments, which a graph keeps for itself.
struct FactorRuns {
  static constexpr int most = 96;
  FactorRun runs[most];
};

/// A block for each run. A problem of another order than its factor fails, unless it is skipped.
template <class T>
BATCHEIG_KERNEL(descriptor_threads, 8)
void give_factors(ProblemDescriptor<T>* problems, FactorRuns all) {
  const FactorRun run = all.runs[hw::block_x()];
  for (int k = hw::thread(); k < run.count; k += descriptor_threads) {
    ProblemDescriptor<T>& problem = problems[run.begin + k];
    if (problem.n == run.n) {
      problem.factor = advanced(run.first, k * run.stride);
    } else if (problem.n != 0) {
      problem.n = problem.pairs = 0;
      problem.info = {Status::invalid_size, Stage::load};
    }
  }
}

}  // namespace

template <class T>
void describe(std::span<const PlacedStack<T>> stacks, int problems, const Tables<T>& tables, const Queue& queue) {
  const auto count = static_cast<int>(stacks.size());
  const LaunchShape shape{ceil_div(problems, count * descriptor_threads), count, descriptor_threads,
                          sizeof(PlacedStack<T>)};
  if (count == 1) return hw::launch(describe_stack<T>, shape, queue, stacks.front(), tables);
  hw::launch(describe_stacks<T>, shape, queue, stacks.data(), tables);
}

template <class T>
void attach_factors(const Group<T>& group, std::span<const FactorRun> factors) {
  while (!factors.empty()) {
    const std::span some = factors.first(std::min<std::size_t>(factors.size(), FactorRuns::most));
    FactorRuns runs{};
    std::ranges::copy(some, runs.runs);
    hw::launch(give_factors<T>, {static_cast<int>(some.size()), 1, descriptor_threads}, group.queue, group.table, runs);
    factors = factors.subspan(some.size());
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T)                                                                 \
  template void describe(std::span<const PlacedStack<T>>, int, const Tables<T>&, const Queue&); \
  template void attach_factors(const Group<T>&, std::span<const FactorRun>);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
