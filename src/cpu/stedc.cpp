#include "cpu/stedc.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "cpu/threading/spread.hpp"
#include "cpu/tridiagonal/solver.hpp"

namespace batcheig::cpu {
namespace {

/// A small tree has few pieces to share out.
constexpr Teamwork divide_and_conquer{[](int n, int cores) { return std::min(0.75 * cores, n / 128.); }};
constexpr Teamwork qr_iteration{[](int, int) { return 1.; }};

template <class R>
void solve(const TridiagonalProblem<R>& problem, const TridiagonalSolver<R>& solver) {
  std::copy_n(problem.diagonal, problem.n, solver.diagonal);
  std::copy_n(problem.subdiagonal, problem.n - 1, solver.subdiagonal);
  if (!solver.find_values(problem.n, problem.vectors != nullptr)) {
    problem.values[0] = std::numeric_limits<R>::quiet_NaN();
    return;
  }
  std::copy_n(solver.diagonal + problem.first, problem.count, problem.values);
  if (problem.vectors != nullptr) solver.write_vectors(problem.first, {problem.vectors, problem.n, problem.count});
}

}  // namespace

template <class R>
void stedc(std::span<const TridiagonalProblem<R>> problems, Arena& arena) {
  const bool vectors = std::ranges::any_of(problems, [](const auto& problem) { return problem.vectors != nullptr; });
  spread_over_cores<TridiagonalSolver<R>>(
      problems, {vectors}, arena, vectors ? divide_and_conquer : qr_iteration,
      [](auto& rest) { return std::exchange(rest, rest.subspan(1)).first(1); },
      [](auto chunk, const auto& solver) { solve(chunk.front(), solver); }, [](auto) { throw std::bad_alloc(); });
}

template void stedc(std::span<const TridiagonalProblem<float>>, Arena&);
template void stedc(std::span<const TridiagonalProblem<double>>, Arena&);

}  // namespace batcheig::cpu
