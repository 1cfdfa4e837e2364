#include "cpu/tiny/tiny.hpp"

#include <cfenv>
#include <complex>
#include <limits>

#include "cpu/tiny/target.hpp"

namespace batcheig::cpu {
namespace {

/// Lanes that are idle or have failed compute NaN. This keeps the caller's traps and flags from seeing that.
class HeldExceptions {
 public:
  HeldExceptions(const HeldExceptions&) = delete;
  HeldExceptions& operator=(const HeldExceptions&) = delete;

#ifdef __x86_64__
  // <cfenv> would also save the x87 unit, which takes longer than a small problem.
  HeldExceptions() { _mm_setcsr(saved_ | _MM_MASK_MASK); }
  ~HeldExceptions() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  HeldExceptions() { std::feholdexcept(&saved_); }
  ~HeldExceptions() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

template <class T>
void fill_outputs_with_nan(const TinyProblem& problem, int n) {
  constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
  std::fill_n(static_cast<Real<T>*>(problem.values), problem.pairs, nan);
  if (problem.vectors.data == nullptr) return;
  T entry = nan;
  if constexpr (core::is_complex<T>) entry.imag(nan);
  for (int j = 0; j < problem.pairs; ++j) {
    for (int i = 0; i < n; ++i) static_cast<T*>(problem.vectors.data)[offset_in(problem.vectors, i, j)] = entry;
  }
}

}  // namespace

template <class T>
void solve_tiny(std::span<TinyProblem> problems, int n, ProblemType type, int vector_bytes) {
  if (problems.empty()) return;
  const HeldExceptions held;
  const tiny::Batch batch{problems, n, type, core::scalar_type_of<T>};
  with_vector_bytes(vector_bytes, [&](auto bytes) { tiny::Kernels<bytes>::solve(batch); });
  for (const TinyProblem& problem : problems) {
    if (problem.status != Status::ok) fill_outputs_with_nan<T>(problem, n);
  }
}

template <class R>
bool solve_tiny_tridiagonals(std::span<TinyTridiagonal<R>> matrices, int vector_bytes) {
  const HeldExceptions held;
  return with_vector_bytes(vector_bytes, [&](auto bytes) { return tiny::Kernels<bytes>::solve(matrices); });
}

template bool solve_tiny_tridiagonals(std::span<TinyTridiagonal<float>>, int);
template bool solve_tiny_tridiagonals(std::span<TinyTridiagonal<double>>, int);
template void solve_tiny<float>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<double>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<std::complex<float>>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<std::complex<double>>(std::span<TinyProblem>, int, ProblemType, int);

}  // namespace batcheig::cpu
