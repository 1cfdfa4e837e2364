// Solving batches.
//
// The inline functions pass the library the size of each struct as the caller compiled it, and the library gives
// defaults to the fields beyond. So Options, Problem and Request can gain fields at the end without breaking a
// built program.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>

#include "batcheig/export.h"
#include "batcheig/factor.hpp"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"
#include "batcheig/types.hpp"

namespace batcheig {

struct Options {
  /// `automatic` takes the environment's BATCHEIG_BACKEND (auto, cpu or cuda), and then CUDA if there is a GPU.
  Backend backend = Backend::automatic;
  Tridiagonal tridiagonal = Tridiagonal::automatic;
  /// Fills in Report::seconds, at a small cost.
  bool time_stages = false;
  /// Bytes of workspace on each device; a batch that needs more goes through in pieces, and a problem that needs more
  /// by itself is refused. Zero leaves it to the device.
  std::size_t workspace_limit = 0;
};

/// Owns the workers, streams and workspace that calls reuse. Any number of threads may call one solver at once.
class BATCHEIG_EXPORT Solver {
 public:
  Solver() : Solver(Options{}) {}

  /// Throws BackendUnavailable, or std::invalid_argument for a bad option or a bad BATCHEIG_BACKEND.
  explicit Solver(const Options& options) : Solver(&options, sizeof(Options)) {}

  /// A solver that was moved from can only be assigned to or destroyed.
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Where this solver runs: cpu or cuda.
  [[nodiscard]] Backend backend() const noexcept;

  /// Returns once all outputs are written. Work that produces inputs on a device must have finished before the call.
  /// Throws InvalidProblem before any work; a problem with bad numbers fails alone, with its status in the report.
  template <class T>
  Report solve_batch(const Problem<T>* problems, std::size_t count, const Request& request = {}) {
    return solve(problems, count, sizeof(Problem<T>), &request, sizeof(Request));
  }

  /// The same for a vector, array or span of problems.
  template <class Problems>
  Report solve_batch(const Problems& problems, const Request& request = {}) {
    return solve_batch(std::data(problems), std::size(problems), request);
  }

  /// Factors the B of each problem, for Problem::factor in later calls of any type. It reads only `b` and `triangle`.
  /// Misuses throw and bad numbers are reported as in solve_batch.
  template <class T>
  Factorisation factorise(const Problem<T>* problems, std::size_t count) {
    return keep_factors(problems, count, sizeof(Problem<T>));
  }

  template <class Problems>
  Factorisation factorise(const Problems& problems) {
    return factorise(std::data(problems), std::size(problems));
  }

 private:
  class Implementation;

  Solver(const Options* options, std::size_t options_size);

  template <class T>
  Report solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
               std::size_t request_size);

  template <class T>
  Factorisation keep_factors(const Problem<T>* problems, std::size_t count, std::size_t problem_size);

  std::unique_ptr<Implementation> implementation_;
};

/// The process's solver with default options. It is made on first use, and may be used until the process ends.
BATCHEIG_EXPORT Solver& default_solver();

template <class T>
Report solve_batch(const Problem<T>* problems, std::size_t count, const Request& request = {}) {
  return default_solver().solve_batch(problems, count, request);
}

template <class Problems>
Report solve_batch(const Problems& problems, const Request& request = {}) {
  return default_solver().solve_batch(problems, request);
}

/// The GPUs that the CUDA backend can use: zero without a driver, or in a build without CUDA.
BATCHEIG_EXPORT int gpu_count();

/// The library's version, as "major.minor.patch".
BATCHEIG_EXPORT const char* version() noexcept;

}  // namespace batcheig
