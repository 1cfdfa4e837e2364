#include "cpu/stedc.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include "cpu/spread.hpp"
#include "cpu/tridiagonal.hpp"

namespace batcheig::cpu {
namespace {

template <class R>
void solve(const TridiagonalProblem<R>& problem, const TridiagonalWorkspace<R>& workspace) {
  const Index n = problem.n;
  std::copy_n(problem.diagonal, n, workspace.diagonal);
  std::copy_n(problem.subdiagonal, n - 1, workspace.subdiagonal);
  if (!workspace.diagonalise(problem.n, problem.vectors != nullptr)) {
    problem.values[0] = std::numeric_limits<R>::quiet_NaN();
    return;
  }
  std::copy_n(workspace.diagonal + problem.first, problem.count, problem.values);
  if (problem.vectors != nullptr)
    std::copy_n(workspace.vectors + problem.first * n, problem.count * n, problem.vectors);
}

}  // namespace

template <class R>
void stedc(std::span<const TridiagonalProblem<R>> problems) {
  const bool vectors = std::ranges::any_of(problems, [](const auto& problem) { return problem.vectors != nullptr; });
  Arena arena;
  spread_over_cores<TridiagonalWorkspace<R>>(problems, {vectors}, arena, solve<R>,
                                             [](const auto&) { throw std::bad_alloc(); });
}

template void stedc(std::span<const TridiagonalProblem<float>>);
template void stedc(std::span<const TridiagonalProblem<double>>);

}  // namespace batcheig::cpu
