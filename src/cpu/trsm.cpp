#include "cpu/trsm.hpp"

#include <complex>

#include "core/scalar.hpp"
#include "cpu/linalg/column_groups.hpp"
#include "cpu/linalg/left_operand.hpp"

namespace batcheig::cpu {
namespace {

template <class T, int Bytes>
void substitute(Strided<T> l, Strided<T> x, std::span<T> work) {
  using Panels = Micropanels<T, Bytes>;
  for_each_column_group(x, x.rows, Panels::width, work, [&](Strided<T> group, T* memory) {
    const Panels panels = Panels::over(memory, group.rows, group.columns);
    LeftOperand<T, Bytes> left;
    panels.load(group);
    left.substitute(l, panels);
    panels.store(group);
  });
}

}  // namespace

std::size_t trsm_work_size(int n) { return column_work_size(n, n); }

// Each quotient is a forward substitution on columns.
template <class T>
void trsm(Quotient quotient, Block<T> l, Block<T> x, std::span<T> work, int vector_bytes) {
  Strided<T> triangle = Strided<T>::of(l);
  Strided<T> columns = Strided<T>::of(x);
  if (quotient == Quotient::right_adjoint) {
    triangle = triangle.conjugate();
    columns = columns.transposed();
  } else if (quotient == Quotient::left_adjoint) {
    triangle = triangle.adjoint().reversed();
    columns = columns.upside_down();
  }
  with_vector_bytes(vector_bytes, [&](auto bytes) { substitute<T, bytes>(triangle, columns, work); });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) template void trsm(Quotient, Block<T>, Block<T>, std::span<T>, int);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::cpu
