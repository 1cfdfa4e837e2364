#include "solve.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>

#include "batcheig/solver.hpp"
#include "scratch.hpp"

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

/// The most pairs that the call can find.
template <class T>
Index room_needed(const Call<T>& call) {
  return std::min(call.select.last, call.a.n) - call.select.first;
}

/// The order of the first leading minor that holds a NaN or an infinity, which is where potrf would stop.
template <class T>
int first_minor_not_finite(const MatrixView<T>& b, Triangle triangle) {
  for (int i = 0; i < b.n; ++i) {
    for (int j = 0; j <= i; ++j) {
      const T entry = triangle == Triangle::lower ? b.data[i + j * b.ld] : b.data[j + i * b.ld];
      if (!std::isfinite(std::real(entry)) || (j < i && !std::isfinite(std::imag(entry)))) return i + 1;
    }
  }
  return static_cast<int>(b.n);
}

template <class T>
Outcome fail(const Call<T>& call) {
  std::fill_n(call.values, room_needed(call), std::numeric_limits<Real<T>>::quiet_NaN());
  return {.info = static_cast<int>(room_needed(call))};
}

template <class T>
Outcome deliver(const Problem<T>& solved, int found, const Call<T>& call) {
  std::copy_n(solved.values, found, call.values);
  const MatrixView<T>& from = solved.vectors;
  const MatrixView<T>& to = call.vectors;
  for (int j = 0; to.data != nullptr && j < found; ++j) std::copy_n(from.data + j * from.ld, to.n, to.data + j * to.ld);
  return {.found = found};
}

/// If it throws, it has written nothing, and another solver can start over.
template <class T>
Outcome solve_with(Solver& solver, const Call<T>& call) {
  const Index n = call.a.n;
  Problem<T> problem{.a = call.a, .b = {call.b.data, n, call.b.ld}, .triangle = call.triangle, .select = call.select};

  const Factorisation cholesky = solver.factorise(&problem, 1);
  require_numerical_outcome(cholesky.report);
  if (!cholesky.report.ok()) {
    const int minor = cholesky.report[0].minor;
    return {.info = static_cast<int>(n) + (minor > 0 ? minor : first_minor_not_finite(call.b, call.triangle))};
  }

  // The caller's arrays will not do as outputs: the vectors may go over A, and Z has room only for the pairs that
  // exist.
  const bool eigenvalues_only = call.vectors.data == nullptr;
  const std::size_t vector_bytes = eigenvalues_only ? 0 : n * room_needed(call) * sizeof(T);
  const Scratch scratch(vector_bytes + n * sizeof(Real<T>));
  problem.factor = cholesky.factors.data();
  problem.vectors = {scratch.at<T>(0), n, n};
  problem.values = scratch.at<Real<T>>(vector_bytes);

  const Report report = solver.solve_batch(&problem, 1, {.type = call.type, .eigenvalues_only = eigenvalues_only});
  require_numerical_outcome(report);
  problem.factor->copy_to(call.b, call.triangle);
  return report.ok() ? deliver(problem, report[0].found, call) : fail(call);
}

/// Never destroyed, like the default solver.
Solver& cpu_solver() {
  static Solver* solver = nullptr;
  static std::once_flag once;  // Unlike the guard of a static, it survives a fork by another thread.
  std::call_once(once, [] { solver = new Solver({.backend = Backend::cpu}); });
  return *solver;
}

bool backend_is_left_open() {
  const char* name = std::getenv("BATCHEIG_BACKEND");
  return name == nullptr || *name == '\0' || std::string_view(name) == to_string(Backend::automatic);
}

// CUDA does not survive a fork, and LAPACK's callers fork as they please.
std::atomic<bool> may_have_started_cuda;
bool forked_after_cuda = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { forked_after_cuda = may_have_started_cuda; });

Solver& first_choice(Index n) {
  // The solver weighs one trip to the GPU, but a driver makes three. And a program of small problems never starts CUDA.
  constexpr Index smallest_gpu_order = 128;
  if (n < smallest_gpu_order && backend_is_left_open()) return cpu_solver();

  if (forked_after_cuda) return cpu_solver();
  may_have_started_cuda = true;
  return default_solver();
}

void warn_of_gpu_once(const char* driver, const std::exception& cause) {
  static std::atomic_flag warned;
  if (warned.test_and_set()) return;
  std::fprintf(stderr, "batcheig: %s: the CPU takes the calls that fail on the GPU, first for: %s\n", driver,
               cause.what());
}

/// LAPACK's callers are not prepared for a GPU that is full, lost or too small.
template <class T>
Outcome solve_somewhere(const Call<T>& call) {
  Solver& solver = first_choice(call.a.n);
  if (solver.backend() == Backend::cpu) return solve_with(solver, call);
  try {
    return solve_with(solver, call);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    warn_of_gpu_once(call.driver, error);
    return solve_with(cpu_solver(), call);
  }
}

}  // namespace

template <class T>
Outcome solve(const Call<T>& call) noexcept {
  if (call.a.n == 0) return {};
  try {
    return solve_somewhere(call);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "batcheig: %s: %s\n", call.driver, error.what());
    return fail(call);
  }
}

template Outcome solve(const Call<float>&) noexcept;
template Outcome solve(const Call<double>&) noexcept;
template Outcome solve(const Call<std::complex<float>>&) noexcept;
template Outcome solve(const Call<std::complex<double>>&) noexcept;

}  // namespace batcheig::lapack
