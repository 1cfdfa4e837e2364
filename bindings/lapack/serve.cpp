#include "serve.hpp"

#include <algorithm>
#include <complex>
#include <limits>

#include "solver_library.hpp"

namespace batcheig::lapack {
namespace {

using enum Argument;

template <class T>
Call<T> call_of(const Arguments& arguments, const Service& service, const char* name) {
  const Routine& routine = arguments.routine();
  const auto matrix = [&](Argument data, Argument ld) {
    return MatrixView<T>{arguments.array<T>(data), arguments.integer(n), arguments.integer(ld)};
  };
  const MatrixView<T> vectors = routine.takes(z) ? matrix(z, ldz) : matrix(a, lda);
  return {.routine = name,
          .type = routine.takes(itype) ? static_cast<ProblemType>(arguments.integer(itype)) : ProblemType::ax_bx,
          .triangle = arguments.is_letter(uplo, 'U') ? Triangle::upper : Triangle::lower,
          .select = arguments.selection(),
          .a = matrix(a, lda),
          .b = routine.takes(b) ? matrix(b, ldb) : MatrixView<T>{},
          .values = routine.takes(w) ? arguments.array<Real<T>>(w) : nullptr,
          .vectors = arguments.wants_vectors() ? vectors : MatrixView<T>{},
          .threads = service.threads,
          .may_use_gpu = service.may_use_gpu,
          .has_fallback = service.has_fallback};
}

template <class T>
Outcome outcome_of(const Call<T>& call, Family family) {
  if (call.a.n == 0) return {.succeeded = true};
  const Functions<T>* const solver = load_solver();
  if (solver == nullptr) return {};
  return family == Family::gst ? solver->reduce(call) : solver->solve(call);
}

/// Fills the results with NaN, and returns INFO. Hardly any caller of hegst looks at that, since LAPACK's cannot fail.
template <class T>
Index mark_as_failed(const Call<T>& call, Family family) {
  constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
  if (family == Family::gst) {
    for (Index j = 0; j < call.a.n; ++j) call.a.data[j + j * call.a.ld] = nan;
    return call.a.n;
  }
  const Index pairs = std::min(call.select.last, call.a.n) - call.select.first;
  std::fill_n(call.values, pairs, nan);
  return pairs;
}

void describe_vectors(const Arguments& arguments, Index found, Index failed) {
  const Index order = arguments.integer(n);
  if (arguments.routine().takes(ifail)) {
    for (Index j = 0; j < found; ++j) arguments.set_integer(ifail, 0, j);
    for (Index j = 0; j < failed; ++j) arguments.set_integer(ifail, j + 1, j);
  }
  // LAPACK writes ISUPPZ only if all pairs are asked for, and callers count on that when they size it.
  const bool asks_for_all = found == order && (order == 1 || !arguments.is_letter(range, 'V'));
  if (!arguments.routine().takes(isuppz) || !asks_for_all) return;
  for (Index j = 0; j < found; ++j) {
    arguments.set_integer(isuppz, 1, 2 * j);
    arguments.set_integer(isuppz, order, 2 * j + 1);
  }
}

template <class T>
bool serve_as(const Arguments& arguments, const Service& service) {
  const Routine& routine = arguments.routine();
  const auto name = routine.name();
  const Call<T> call = call_of<T>(arguments, service, name.data());
  const Outcome outcome = outcome_of(call, routine.family);
  if (!outcome.succeeded && service.has_fallback) return false;

  const Index failed = outcome.succeeded || outcome.bad_minor > 0 ? 0 : mark_as_failed(call, routine.family);
  arguments.set_integer(info, outcome.bad_minor > 0 ? call.a.n + outcome.bad_minor : failed);
  if (routine.takes(m)) arguments.set_integer(m, outcome.found);
  if (arguments.wants_vectors()) describe_vectors(arguments, outcome.found, failed);
  arguments.announce_workspace(false);
  return true;
}

}  // namespace

bool serve(const Arguments& arguments, const Service& service) {
  const Routine& routine = arguments.routine();
  if (routine.is_complex()) {
    return (routine.is_single() ? serve_as<std::complex<float>> : serve_as<std::complex<double>>)(arguments, service);
  }
  return (routine.is_single() ? serve_as<float> : serve_as<double>)(arguments, service);
}

}  // namespace batcheig::lapack
