#include "cpu/hetrd.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "cpu/hetrd/fused.hpp"
#include "cpu/hetrd/panels.hpp"

namespace batcheig::cpu {
namespace {

/// A part needs some columns to be worth its own y, and beyond 64 parts adding those up takes too long.
int most_parts(int n) { return std::clamp(n / 32, 1, 64); }

/// The bytes of triangle that are left to the fused reduction. On one core, it is the faster while much of them stays
/// in the second cache. On several, panels are faster until handing out their steps takes as long as the steps.
double fused_bytes(int parts) { return parts == 1 ? 3 << 20 : 384 << 10; }

template <class T, int Bytes>
struct Reduction {
  [[gnu::always_inline]] static void run(Tridiagonalisation<T> out, T* work, int parts) {
    const PackedProblem<T, Bytes> problem(out, work);
    const auto fused_order = static_cast<int>(std::sqrt(2 * fused_bytes(parts) / sizeof(T)));
    const int panels = (problem.n() - fused_order) / hetrd_panel_width;
    if (panels > 0) {
      PanelReduction<T, Bytes>(problem, parts).reduce(panels);
    } else {
      for (int j = 0; j < problem.n(); j += problem.micro_width) problem.load_micropanel(j);
    }
    FusedReduction<T, Bytes>(problem).reduce(std::max(panels, 0) * hetrd_panel_width);
  }
};

}  // namespace

std::size_t hetrd_work_size(int n) {
  constexpr std::size_t most_lanes = 16;
  const std::size_t padded = (n + most_lanes - 1) / most_lanes * most_lanes;
  const std::size_t triangle = padded * (padded + most_lanes) / 2;
  return triangle + (1 + 2 * hetrd_panel_width) * padded + most_parts(n) * (padded + hetrd_partial_sums);
}

template <class T>
void hetrd(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work, int cores, int vector_bytes) {
  if (c.n == 0) return;
  run_with_vectors_of<Reduction, T>(vector_bytes, Tridiagonalisation<T>{c, diagonal, subdiagonal, tau}, work,
                                    std::min(cores, most_parts(c.n)));
}

template void hetrd(Matrix<float>, float*, float*, float*, float*, int, int);
template void hetrd(Matrix<double>, double*, double*, double*, double*, int, int);
template void hetrd(Matrix<std::complex<float>>, float*, float*, std::complex<float>*, std::complex<float>*, int, int);
template void hetrd(Matrix<std::complex<double>>, double*, double*, std::complex<double>*, std::complex<double>*, int,
                    int);

}  // namespace batcheig::cpu
