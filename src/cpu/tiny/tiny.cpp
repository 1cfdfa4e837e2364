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

void solve(const tiny::Batch& batch, [[maybe_unused]] int vector_bytes) {
  const HeldExceptions held;
#ifdef __x86_64__
  if (vector_bytes == 64) return tiny::solve_with_avx512(batch);
  if (vector_bytes == 32) return tiny::solve_with_avx2(batch);
#endif
  tiny::solve_portably(batch);
}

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
  solve({problems, n, type, core::scalar_type_of<T>}, vector_bytes);
  for (const TinyProblem& problem : problems) {
    if (problem.status != Status::ok) fill_outputs_with_nan<T>(problem, n);
  }
}

template void solve_tiny<float>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<double>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<std::complex<float>>(std::span<TinyProblem>, int, ProblemType, int);
template void solve_tiny<std::complex<double>>(std::span<TinyProblem>, int, ProblemType, int);

}  // namespace batcheig::cpu
