// Gives the stacks of a planned group their places in its workspace, in the form that the kernels take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "cuda/memory/kept_factor.hpp"
#include "cuda/solver/plan.hpp"
#include "kernels/placement.hpp"

namespace batcheig::cuda {

/// With the arrays where the caller has them.
template <class T>
void describe(const core::Stack& stack, kernels::StackDescriptor<T>& descriptor) {
  using R = kernels::Real<T>;
  const auto triangle = [](const core::HermitianInput& matrix) {
    return kernels::InputTriangle<T>{static_cast<const R*>(matrix.data), matrix.ld, matrix.transposed,
                                     matrix.conjugated};
  };
  constexpr auto entry_bytes = static_cast<Index>(sizeof(T));
  descriptor.a = triangle(stack.a);
  descriptor.b = triangle(stack.b);
  descriptor.vectors = {static_cast<R*>(stack.vectors.data), stack.vectors.ld, stack.vectors.transposed};
  descriptor.values = static_cast<R*>(stack.values.data);
  descriptor.a_stride = stack.a.stride / entry_bytes;
  descriptor.b_stride = stack.b.stride / entry_bytes;
  descriptor.vectors_stride = stack.vectors.stride / entry_bytes;
  descriptor.values_stride = stack.values.stride / static_cast<Index>(sizeof(R));
  descriptor.sizes = descriptor.pair_counts = nullptr;
  descriptor.count = static_cast<std::int32_t>(stack.count);
  descriptor.n = stack.n;
  descriptor.first = stack.first;
  descriptor.pairs = stack.pairs;
}

/// Takes the stacks of one group in their order.
template <class T>
class Placer {
 public:
  Placer(const Plan& plan, const Regions& regions, const core::Settings& settings, core::Location gpu)
      : plan_(plan), next_(regions), measure_(plan.method, true, settings, gpu) {}

  /// `repeats_b` says that it shares the B of the stack before it. Writing in place is twice as fast as returning.
  void place(const core::Stack& stack, bool repeats_b, kernels::PlacedStack<T>& placed) {
    const Footprint& each = measure_(stack);
    describe(stack, placed.stack);
    placed.memory = take(each, stack.count, Region::workspaces, Region::tridiagonals, Region::eigenpairs);
    placed.projection_memory = take(each, stack.count, Region::projection_workspaces, Region::projection_tridiagonals,
                                    Region::projection_eigenpairs);
    placed.factor = stack.factor != nullptr ? static_cast<const KeptFactor*>(stack.factor)->workspace() : nullptr;
    placed.first_problem = std::exchange(problems_, problems_ + static_cast<std::int32_t>(stack.count));
    placed.first_basis = repeats_b ? bases_ - 1 : bases_;
    placed.bases = kernels::Bases::none;
    if (!plan_.factors_first || !stack.must_factor()) return;

    placed.bases = repeats_b           ? kernels::Bases::previous
                   : stack.has_one_b() ? kernels::Bases::one
                                       : kernels::Bases::each;
    placed.factor = last_factor_ = repeats_b ? last_factor_ : placed.memory.workspace;
    bases_ += repeats_b ? 0 : stack.has_one_b() ? 1 : static_cast<std::int32_t>(stack.count);
  }

 private:
  kernels::StackMemory take(const Footprint& each, std::size_t count, Region workspace, Region tridiagonal,
                            Region eigenpairs) {
    const auto start = [&](Region region) {
      return std::exchange(next_[region], next_[region] + count * each[region]);
    };
    const auto stride = [&](Region region) { return static_cast<std::int64_t>(each[region]); };
    return {start(workspace),  start(tridiagonal),  start(eigenpairs),
            stride(workspace), stride(tridiagonal), stride(eigenpairs)};
  }

  const Plan& plan_;
  Regions next_;
  FootprintMeter measure_;
  std::int32_t problems_ = 0;
  std::int32_t bases_ = 0;
  std::byte* last_factor_ = nullptr;
};

template <class T>
kernels::Tables<T> tables_in(const Regions& regions) {
  const auto table = [&](Region region) { return reinterpret_cast<kernels::ProblemDescriptor<T>*>(regions[region]); };
  return {table(Region::problem_table), table(Region::basis_table), table(Region::projection_table)};
}

}  // namespace batcheig::cuda
