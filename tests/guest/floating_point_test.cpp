#include <algorithm>
#include <array>
#include <cfenv>
#include <limits>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "host.hpp"
#include "mocks.hpp"

namespace batcheig::guest {
namespace {

/// Those of gfortran's -ffpe-trap=invalid,zero,overflow.
constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

/// Each size of batch takes other kernels, and the last problem of each holds a NaN.
template <class T>
void solve_every_kind() {
  for (const auto& [count, n] : {std::pair{70, 1}, {70, 2}, {70, 7}, {40, 16}, {9, 40}, {5, 130}, {1, 400}}) {
    Strings<T> strings(count, n);
    strings.solve();
    for (const Request& request :
         {Request{.eigenvalues_only = true}, Request{.verify = true}, Request{.cutoff = 1e-4}}) {
      require(default_solver().submit(strings.problems, request).wait().ok(), "a job is ok");
      require(strings.values_are_right(), "a job has the right values");
    }
    const std::vector<T> not_finite(n * n, std::numeric_limits<Real<T>>::quiet_NaN());
    strings.problems.back().a.data = not_finite.data();
    require(default_solver().solve_batch(strings.problems).failures() == 1, "a NaN fails alone");
  }
}

void solve_every_type() {
  solve_every_kind<float>();
  solve_every_kind<double>();
  solve_every_kind<std::complex<float>>();
  solve_every_kind<std::complex<double>>();
  solve_through_drop_in(50);
}

TEST(FloatingPoint, ACallerMayTrapExceptions) {
  run_as_program({{mocks::cores_variable, "2"}}, [] {
    feenableexcept(traps);
    const int enabled = fegetexcept();
    solve_every_type();
    require(fegetexcept() == enabled, "the traps are as they were");
  });
}

/// The eigenvalues of A = [2 1; 1 2] s and B = I s are 1 and 3, also where s is subnormal.
void solve_subnormal_problem() {
  constexpr double s = 0x1p-1040;
  constexpr std::array a{2 * s, s, s, 2 * s};
  constexpr std::array b{s, 0., 0., s};
  std::array<double, 2> values{};
  const Problem<double> problem{.a = {a.data(), 2, 2}, .b = {b.data(), 2, 2}, .values = values.data()};
  require(solve_batch(&problem, 1, {.eigenvalues_only = true}).ok(), "subnormal matrices are ok");
  require(std::abs(values[0] - 1) + std::abs(values[1] - 3) < 1e-14, "subnormal matrices have the right values");
}

#ifdef __x86_64__
TEST(FloatingPoint, ACallerMayFlushSubnormalNumbers) {
  run_as_program({{mocks::cores_variable, "2"}}, [] {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    const unsigned controls = _mm_getcsr() & ~_MM_EXCEPT_MASK;
    solve_every_type();
    solve_subnormal_problem();
    require((_mm_getcsr() & ~_MM_EXCEPT_MASK) == controls, "the controls are as they were");
  });
}
#endif

TEST(FloatingPoint, TheCallersRoundingChangesNoBitAndItsFlagsStay) {
  run_as_program({}, [] {
    Strings nearest(4, 40);
    Strings upward(4, 40);
    nearest.solve();
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_DIVBYZERO);
    upward.solve();
    solve_subnormal_problem();
    require(std::fegetround() == FE_UPWARD, "the rounding is as it was");
    require(std::fetestexcept(traps | FE_UNDERFLOW) == FE_DIVBYZERO, "the flags are as they were");
    const double* values = nearest.problems.front().values;
    require(std::equal(values, values + 4 * 40, upward.problems.front().values), "the values are the same");
  });
}

}  // namespace
}  // namespace batcheig::guest
