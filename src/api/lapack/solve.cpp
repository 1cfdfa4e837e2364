// The solver's side of the LAPACK drop-in.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <string>

#include "api/lapack/interface.hpp"
#include "api/lapack/scratch.hpp"
#include "api/solver_implementation.hpp"
#include "batcheig/solver.hpp"
#include "cpu/reduce_to_standard.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::lapack {
namespace {

/// Nothing but the program's exit cancels a blocking call, so no other solver would take it either.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled, because the program is exiting") {}
};

/// INFO can only speak of the numbers, so any other failure leaves as an exception.
void require_numerical_outcome(const Report& report) {
  const Status status = report[0].status;
  if (status == Status::cancelled) throw Cancelled();
  if (status != Status::out_of_memory && status != Status::device_failure) return;
  const std::string cause = report.cause();
  throw std::runtime_error(to_string(status) + (cause.empty() ? "" : " (" + cause + ")"));
}

/// The order of the first leading minor that holds a NaN or an infinity, which is where potrf would stop. Zero if none.
template <class T>
int first_minor_not_finite(const MatrixView<T>& matrix, Triangle triangle) {
  const bool lower = triangle == Triangle::lower;
  Index first = matrix.n;
  for (Index j = 0; j < matrix.n; ++j) {
    for (Index i = lower ? j : 0; i < (lower ? matrix.n : j + 1); ++i) {
      const T entry = matrix.data[i + j * matrix.ld];
      if (std::isfinite(std::real(entry)) && (i == j || std::isfinite(std::imag(entry)))) continue;
      first = std::min(first, std::max(i, j));
    }
  }
  return first == matrix.n ? 0 : static_cast<int>(first) + 1;
}

template <class T>
Outcome deliver(const Problem<T>& solved, int found, const Call<T>& call) {
  std::copy_n(solved.values, found, call.values);
  const MatrixView<T>& from = solved.vectors;
  const MatrixView<T>& to = call.vectors;
  for (int j = 0; to.data != nullptr && j < found; ++j) std::copy_n(from.data + j * from.ld, to.n, to.data + j * to.ld);
  return {.succeeded = true, .found = found};
}

template <class T>
Outcome solve_factored(Solver& solver, const Call<T>& call, const Factor* factor) {
  // The caller's arrays will not do as outputs: the vectors may go over A, and Z has room only for the pairs that
  // exist.
  const Index n = call.a.n;
  const bool eigenvalues_only = call.vectors.data == nullptr;
  const Index most_pairs = std::min(call.select.last, n) - call.select.first;
  const std::size_t vector_bytes = eigenvalues_only ? 0 : n * most_pairs * sizeof(T);
  const Scratch scratch(vector_bytes + n * sizeof(Real<T>));
  const Problem<T> problem{.a = {call.a.data, n, call.a.ld},
                           .factor = factor,
                           .triangle = call.triangle,
                           .select = call.select,
                           .values = scratch.at<Real<T>>(vector_bytes),
                           .vectors = {scratch.at<T>(0), n, n}};

  const Report report = solver.solve_batch(&problem, 1, {.type = call.type, .eigenvalues_only = eigenvalues_only});
  require_numerical_outcome(report);
  if (factor != nullptr && (report.ok() || !call.has_fallback)) factor->copy_to(call.b, call.triangle);
  return report.ok() ? deliver(problem, report[0].found, call) : Outcome{};
}

/// If it throws, it has written nothing, and another solver can start over.
template <class T>
Outcome solve_with(Solver& solver, const Call<T>& call) {
  if (call.b.data == nullptr) return solve_factored(solver, call, nullptr);

  const Problem<T> problem{.b = {call.b.data, call.b.n, call.b.ld}, .triangle = call.triangle};
  const Factorisation cholesky = solver.factorise(&problem, 1);
  require_numerical_outcome(cholesky.report);
  if (cholesky.report.ok()) return solve_factored(solver, call, cholesky.factors.data());

  int minor = cholesky.report[0].minor;
  if (minor == 0) minor = first_minor_not_finite(call.b, call.triangle);
  return {.bad_minor = minor > 0 ? minor : static_cast<int>(call.b.n)};
}

/// Never destroyed, like the default solver.
Solver& cpu_solver() {
  static Solver* solver = nullptr;
  static std::once_flag once;  // Unlike the guard of a static, it survives a fork by another thread.
  std::call_once(once, [] { solver = new Solver({.backend = Backend::cpu}); });
  return *solver;
}

// CUDA does not survive a fork, and LAPACK's callers fork as they please.
std::atomic<bool> may_have_started_cuda;
bool forked_after_cuda = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { forked_after_cuda = may_have_started_cuda; });

Solver& solver_with_gpus() {
  if (forked_after_cuda) return cpu_solver();
  may_have_started_cuda = true;
  return default_solver();
}

bool has_gpu() noexcept {
  try {
    return solver_with_gpus().backend() == Backend::cuda;
  } catch (const std::exception&) {
    return false;
  }
}

void warn_of_gpu_once(const char* routine, const std::exception& cause) {
  static std::atomic_flag warned;
  if (warned.test_and_set()) return;
  std::fprintf(stderr, "batcheig: %s: the CPU takes the calls that fail on the GPU, first for: %s\n", routine,
               cause.what());
}

/// LAPACK's callers are not prepared for a GPU that is full, lost or too small.
template <class T>
Outcome solve(const Call<T>& call) {
  // The solver would find this too, but the report would count the problem.
  if (call.has_fallback && first_minor_not_finite(call.a, call.triangle) > 0) return {};

  Solver& solver = call.may_use_gpu ? solver_with_gpus() : cpu_solver();
  if (solver.backend() == Backend::cpu) return solve_with(solver, call);
  try {
    return solve_with(solver, call);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    warn_of_gpu_once(call.routine, error);
    return solve_with(cpu_solver(), call);
  }
}

template <class T>
Outcome reduce(const Call<T>& call) {
  const int n = static_cast<int>(call.a.n);
  cpu::reduce_to_standard(call.type, call.triangle, n, call.a.data, call.a.ld, call.b.data, call.b.ld);
  return {.succeeded = true};
}

template <class T, Outcome (*function)(const Call<T>&)>
Outcome guarded(const Call<T>& call) noexcept {
  try {
    if (call.a.n > max_order) throw std::invalid_argument("N must be at most " + std::to_string(max_order));
    const cpu::ThreadLimit limit(call.threads);
    return function(call);
  } catch (const std::exception& error) {
    if (!call.has_fallback) std::fprintf(stderr, "batcheig: %s: %s\n", call.routine, error.what());
    return {};
  }
}

template <class T>
constexpr Functions<T> functions{guarded<T, solve<T>>, guarded<T, reduce<T>>};

}  // namespace

const Interface batcheig_lapack_interface_1{
    functions<float>, functions<double>,     functions<std::complex<float>>, functions<std::complex<double>>,
    has_gpu,          api::has_made_a_solver};

}  // namespace batcheig::lapack
