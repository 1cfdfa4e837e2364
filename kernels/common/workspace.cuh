// A problem's workspace. Each layout is written once, as a constructor that takes its arrays from a BumpAllocator; run
// on a ByteCounter, the same constructor gives its size.
#pragma once

#include <cstddef>

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"
#include "kernels/problem.hpp"

namespace batcheig::kernels {

template <class Element>
BATCHEIG_HOST_DEVICE constexpr std::size_t aligned_bytes(int count) {
  constexpr std::size_t alignment = 16;
  return (count * sizeof(Element) + alignment - 1) / alignment * alignment;
}

struct BumpAllocator {
  std::byte* next;

  template <class Element>
  BATCHEIG_HOST_DEVICE Element* take(int count) {
    auto* array = reinterpret_cast<Element*>(next);
    next += aligned_bytes<Element>(count);
    return array;
  }
};

struct ByteCounter {
  std::size_t bytes = 0;

  template <class Element>
  BATCHEIG_HOST_DEVICE Element* take(int count) {
    bytes += aligned_bytes<Element>(count);
    return nullptr;
  }
};

template <class Layout, class... Sizes>
std::size_t bytes_of(Sizes... sizes) {
  ByteCounter counter;
  [[maybe_unused]] const Layout layout(counter, sizes...);
  return counter.bytes;
}

template <class Layout, class... Sizes>
BATCHEIG_HOST_DEVICE Layout lay_out(std::byte* memory, Sizes... sizes) {
  BumpAllocator allocator{memory};
  return Layout(allocator, sizes...);
}

template <class Layout, class... Sizes>
BATCHEIG_DEVICE Layout lay_out_shared(Sizes... sizes) {
  return lay_out<Layout>(hw::shared_memory<std::byte>(), sizes...);
}

/// Columns are padded to whole tiles of the Hermitian matrix-vector product.
inline constexpr int row_padding = 32;

template <class T, class Memory>
BATCHEIG_HOST_DEVICE View<T> take_square(Memory& memory, int n) {
  const int ld = round_up(n, row_padding);
  return column_major(memory.template take<T>(ld * n), ld);
}

/// The start of a workspace, which other problems may use in place of their own.
template <class T>
struct FactoredB {
  static constexpr int exponent_padding = workspace_alignment / sizeof(int);

  View<T> factor;        ///< B, then L, in the lower triangle.
  int* basis_exponents;  ///< Row and column i of B were divided by two to this power.

  template <class Memory>
  BATCHEIG_HOST_DEVICE FactoredB(Memory& memory, int n)
      : factor(take_square<T>(memory, n)), basis_exponents(memory.template take<int>(round_up(n, exponent_padding))) {}
};

/// What lasts from one stage to the next.
template <class T>
struct Workspace : FactoredB<T> {
  int ld;
  View<T> matrix;      ///< A, then C, then the reflectors: each below the diagonal of its column, starting with its 1.
  T* tau;              ///< Reflector k is I - tau[k] v v^H.
  std::byte* scratch;  ///< Each stage lays this out for itself.

  template <class Memory>
  BATCHEIG_HOST_DEVICE Workspace(Memory& memory, int n)
      : FactoredB<T>(memory, n),
        ld(round_up(n, row_padding)),
        matrix(take_square<T>(memory, n)),
        tau(memory.template take<T>(ld)),
        scratch(memory.template take<std::byte>(0)) {}
};

/// The scratch of hegst, L^-1 A, or of a projection, A X.
template <class T>
struct HalfReduced {
  View<T> matrix;

  template <class Memory>
  BATCHEIG_HOST_DEVICE HalfReduced(Memory& memory, int n) : matrix(take_square<T>(memory, n)) {}
};

/// unmtr applies a multiple of this many reflectors at once, and has room for no more than widest_reflector_block.
inline constexpr int reflector_block = 64;

BATCHEIG_HOST_DEVICE constexpr int widest_reflector_block(int n) {
  return reflector_block * lesser(4, ceil_div(n, 8 * reflector_block));
}

/// The scratch from unmtr on.
template <class T>
struct BackTransform {
  View<T> vectors;
  View<T> couplings;  ///< A square for each block of reflectors, side by side.
  int weight_count;
  T* weights;  ///< What each vector loses of each reflector of a block, or the terms of that.

  template <class Memory>
  BATCHEIG_HOST_DEVICE BackTransform(Memory& memory, int n)
      : vectors(take_square<T>(memory, n)),
        couplings(column_major(memory.template take<T>(widest_reflector_block(n) * n), widest_reflector_block(n))),
        weight_count(greater(widest_reflector_block(n), lesser(n / 2, 4 * widest_reflector_block(n))) * n),
        weights(memory.template take<T>(weight_count)) {}
};

template <class T>
BATCHEIG_DEVICE Workspace<T> workspace_of(const ProblemDescriptor<T>& problem) {
  auto workspace = lay_out<Workspace<T>>(hw::in_global(problem.workspace), problem.n);
  FactoredB<T>& b = workspace;
  b = lay_out<FactoredB<T>>(hw::in_global(problem.factor != nullptr ? problem.factor : problem.workspace), problem.n);
  return workspace;
}

template <class Layout, class T>
BATCHEIG_DEVICE Layout scratch_of(const ProblemDescriptor<T>& problem) {
  return lay_out<Layout>(workspace_of(problem).scratch, problem.n);
}

template <class T>
BATCHEIG_HOST_DEVICE bool has_a(const ProblemDescriptor<T>& problem) {
  return problem.a.data != nullptr;
}

template <class T>
BATCHEIG_HOST_DEVICE bool borrows_factor(const ProblemDescriptor<T>& problem) {
  return problem.factor != nullptr;
}

template <class T>
BATCHEIG_HOST_DEVICE bool has_b(const ProblemDescriptor<T>& problem) {
  return problem.b.data != nullptr || borrows_factor(problem);
}

template <class T>
BATCHEIG_HOST_DEVICE bool must_factor(const ProblemDescriptor<T>& problem) {
  return has_b(problem) && !borrows_factor(problem);
}

/// What became of the B that another problem has factored for this one.
template <class T>
BATCHEIG_DEVICE Info inherited_info(const ProblemDescriptor<T>& problem) {
  return problem.factored_by != nullptr ? problem.factored_by->info : Info{};
}

template <class T>
BATCHEIG_DEVICE bool has_failed(const ProblemDescriptor<T>& problem) {
  return problem.info.status != Status::ok;
}

/// Whether stedc has delivered.
template <class T>
BATCHEIG_DEVICE bool has_eigenpairs(const ProblemDescriptor<T>& problem) {
  return !has_failed(problem) && is_finite(problem.eigenpairs[0]);
}

}  // namespace batcheig::kernels
