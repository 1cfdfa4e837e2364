// The tridiagonal stage of a group on the host's cores: one copy down, stedc, one copy up.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "cpu/stedc.hpp"
#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/runtime/runtime.hpp"
#include "kernels/problem.hpp"

namespace batcheig::cuda {

class HostStedc {
 public:
  explicit HostStedc(runtime::Stream& stream) : stream_(stream) {}

  /// Does what kernels::stedc or bisect does, but waits for the stream first. The problems' tridiagonals must be
  /// adjacent and in order, and so must their eigenpairs.
  template <class T>
  void solve(std::span<const kernels::ProblemDescriptor<T>> problems) {
    using R = kernels::Real<T>;
    const kernels::ProblemDescriptor<T>& first = problems.front();
    const kernels::ProblemDescriptor<T>& last = problems.back();
    const std::span tridiagonals =
        tridiagonals_.room_for<R>(last.tridiagonal - first.tridiagonal + std::size_t{2} * last.n);
    const bool vectors = first.vectors.data != nullptr;
    const std::size_t per_pair = 1 + (vectors ? last.n : 0);
    const std::span eigenpairs = eigenpairs_.room_for<R>(last.eigenpairs - first.eigenpairs + per_pair * last.pairs);
    stream_.download(tridiagonals.data(), first.tridiagonal, tridiagonals.size_bytes());

    auto& on_host = std::get<Problems<R>>(problems_);
    on_host.clear();
    for (const kernels::ProblemDescriptor<T>& problem : problems) {
      const R* diagonal = &tridiagonals[problem.tridiagonal - first.tridiagonal];
      R* values = &eigenpairs[problem.eigenpairs - first.eigenpairs];
      on_host.push_back({.diagonal = diagonal,
                         .subdiagonal = diagonal + problem.n,
                         .values = values,
                         .vectors = vectors ? values + problem.pairs : nullptr,
                         .n = problem.n,
                         .first = problem.first,
                         .count = problem.pairs});
    }

    stream_.synchronize();
    cpu::stedc<R>(on_host, arena_);
    stream_.upload(first.eigenpairs, eigenpairs.data(), eigenpairs.size_bytes());
  }

 private:
  template <class R>
  using Problems = std::vector<cpu::TridiagonalProblem<R>>;

  runtime::Stream& stream_;
  PinnedBuffer tridiagonals_;
  PinnedBuffer eigenpairs_;
  std::tuple<Problems<float>, Problems<double>> problems_;
  cpu::Arena arena_;
};

}  // namespace batcheig::cuda
