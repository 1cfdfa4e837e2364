#include "cpu/host_gemm.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>

#include "core/scalar.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

CBLAS_TRANSPOSE to_cblas(Op op) {
  return std::array{CblasNoTrans, CblasTrans, CblasConjTrans}[static_cast<std::size_t>(op)];
}

/// Where op(x) has its entry (i, j).
template <class T>
const T* entry(const Operand<T>& x, std::ptrdiff_t i, std::ptrdiff_t j) {
  return x.data + (x.op == Op::none ? i + j * x.ld : j + i * x.ld);
}

}  // namespace

/// Each thread takes one panel of c, which is cut along its longer side.
template <class T>
void host_gemm(int m, int n, int k, T alpha, Operand<T> a, Operand<T> b, T beta, T* c, int ldc) {
  constexpr double least_products_for_a_thread = 1 << 18;
  const std::ptrdiff_t side = std::max(m, n);
  const double most_panels = std::min<double>(1.0 * m * n * k / least_products_for_a_thread, side);
  const auto panels = static_cast<int>(std::clamp<double>(most_panels, 1, team_limit()));
  run_on_team(panels, panels, [&](std::ptrdiff_t panel, int) {
    const std::ptrdiff_t begin = side * panel / panels;
    const auto width = static_cast<int>(side * (panel + 1) / panels - begin);
    const bool by_rows = m > n;
    const std::ptrdiff_t i = by_rows ? begin : 0;
    const std::ptrdiff_t j = by_rows ? 0 : begin;
    blas::routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, to_cblas(a.op), to_cblas(b.op), by_rows ? width : m, by_rows ? n : width, k,
        blas::cblas_scalar(alpha), entry(a, i, 0), a.ld, entry(b, 0, j), b.ld, blas::cblas_scalar(beta),
        c + i + j * ldc, ldc);
  });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) template void host_gemm(int, int, int, T, Operand<T>, Operand<T>, T, T*, int);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::cpu
