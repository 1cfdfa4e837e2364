#include "cpu/reduce_to_standard.hpp"

#include <complex>
#include <cstddef>
#include <new>
#include <span>

#include "core/scalar.hpp"
#include "cpu/arena.hpp"
#include "cpu/hegst.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

/// hegst needs both triangles of A, and only one is ours to write.
template <class T>
struct Copies {
  struct Needs {};

  Copies(BumpAllocator& allocator, int n, Needs)
      : a{allocator.take<T>(static_cast<std::size_t>(n) * n), n},
        l{allocator.take<T>(static_cast<std::size_t>(n) * n), n},
        work(allocator.take<T>(trsm_work_size(n)), trsm_work_size(n)) {}

  Matrix<T> a;
  Matrix<T> l;
  std::span<T> work;
};

}  // namespace

template <class T>
void reduce_to_standard(ProblemType type, Triangle triangle, int n, T* a, Index lda, const T* factor, Index ldb) {
  if (n == 0) return;
  Arena arena;
  if (arena.reserve(bytes_of<Copies<T>>(n, {}), 1) == 0) throw std::bad_alloc();
  BumpAllocator allocator(arena.slot(0));
  const Copies<T> copies(allocator, n, {});

  const bool upper = triangle == Triangle::upper;
  const core::HermitianInput given{.data = a, .ld = lda, .transposed = upper, .conjugated = upper};
  run_alone([&] {
    copy_in(given, copies.a);
    copy_in({.data = factor, .ld = ldb, .transposed = upper, .conjugated = upper}, copies.l);
    hegst(type, copies.a.whole(), copies.l.whole(), copies.work);
    for_each_lower(n, [&](int i, int j) {
      const T entry = copies.a(i, j);
      a[offset_in(given, i, j)] = i == j ? std::real(entry) : upper ? conjugate(entry) : entry;
    });
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) \
  template void reduce_to_standard(ProblemType, Triangle, int, T*, Index, const T*, Index);
// NOLINTEND(bugprone-macro-parentheses)
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::cpu
