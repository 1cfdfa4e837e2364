// The tridiagonal stage of a group on the host's cores: copy down, stedc, copy up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <tuple>
#include <vector>

#include "cpu/stedc.hpp"
#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/plan.hpp"

namespace batcheig::cuda {

class HostStedc {
 public:
  explicit HostStedc(runtime::Stream& stream) : stream_(stream) {}

  /// Does what kernels::stedc or bisect does, but waits for the stream first.
  template <class T>
  void solve(const Plan& plan, const Regions& regions) {
    using R = kernels::Real<T>;
    const bool projected = plan.method.changes_basis();
    const Region inputs = projected ? Region::projection_tridiagonals : Region::tridiagonals;
    const Region outputs = projected ? Region::projection_eigenpairs : Region::eigenpairs;
    const std::span table = table_.room_for<kernels::ProblemDescriptor<T>>(plan.shape.size);
    const std::span tridiagonals = tridiagonals_.room_for<R>(plan.workspace[inputs] / sizeof(R));
    const std::span eigenpairs = eigenpairs_.room_for<R>(plan.workspace[outputs] / sizeof(R));
    stream_.download(table.data(), regions[projected ? Region::projection_table : Region::problem_table],
                     table.size_bytes());
    stream_.download(tridiagonals.data(), regions[inputs], tridiagonals.size_bytes());
    stream_.synchronize();

    auto& problems = std::get<Problems<R>>(problems_);
    problems.clear();
    for (const kernels::ProblemDescriptor<T>& problem : table) {
      if (problem.info.status != Status::ok) continue;
      const R* diagonal = &tridiagonals[problem.tridiagonal - reinterpret_cast<R*>(regions[inputs])];
      R* values = &eigenpairs[problem.eigenpairs - reinterpret_cast<R*>(regions[outputs])];
      problems.push_back({.diagonal = diagonal,
                          .subdiagonal = diagonal + problem.n,
                          .values = values,
                          .vectors = plan.shape.wants_vectors ? values + problem.pairs : nullptr,
                          .n = problem.n,
                          .first = problem.first,
                          .count = problem.pairs});
    }
    // A cutoff may have changed the orders.
    if (projected) std::ranges::sort(problems, std::greater{}, &cpu::TridiagonalProblem<R>::n);
    cpu::stedc<R>(problems, arena_);
    stream_.upload(regions[outputs], eigenpairs.data(), eigenpairs.size_bytes());
  }

 private:
  template <class R>
  using Problems = std::vector<cpu::TridiagonalProblem<R>>;

  runtime::Stream& stream_;
  PinnedBuffer table_;
  PinnedBuffer tridiagonals_;
  PinnedBuffer eigenpairs_;
  std::tuple<Problems<float>, Problems<double>> problems_;
  cpu::Arena arena_;
};

}  // namespace batcheig::cuda
