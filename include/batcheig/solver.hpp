// Solving batches.
//
// The inline functions pass the library the size of each struct as the caller compiled it, and the library gives
// defaults to the fields beyond. So Options, Problem, Stack and Request can gain fields at the end without breaking a
// built program. The structs within them, such as MatrixView and Selection, cannot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>

#include "batcheig/export.h"
#include "batcheig/factor.hpp"
#include "batcheig/job.hpp"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"
#include "batcheig/stack.hpp"
#include "batcheig/types.hpp"

namespace batcheig {

struct Options {
  /// `automatic` follows the environment's BATCHEIG_BACKEND, if that is cpu or cuda. Otherwise the solver uses the
  /// GPUs, but takes the CPU if there is no GPU, or if the CPU is faster for a batch in host memory.
  Backend backend = Backend::automatic;
  Tridiagonal tridiagonal = Tridiagonal::automatic;
  /// Fills in Report::seconds, at a small cost.
  bool time_stages = false;
  /// The most bytes of workspace on each device. A batch that needs more is solved in pieces, and a single problem that
  /// needs more is refused. With zero, the device's memory is the limit.
  std::size_t workspace_limit = 0;
  /// The CUDA ordinals of the GPUs to use, which the solver copies; all visible ones if there are none. A GPU that is
  /// listed twice counts as two devices, which share its memory.
  const std::int32_t* devices = nullptr;
  std::size_t device_count = 0;
  /// The most host threads that work on one call. Zero follows OpenMP's settings and the affinity mask.
  std::int32_t threads = 0;
  /// Merges calls that are waiting for a GPU. Results can then differ in the last bits from run to run.
  bool coalesce = true;
  /// The most jobs that may be unfinished before `submit` waits.
  std::size_t queue_limit = 64;
  /// If not null, the file that receives a timeline of the solver's work, which Perfetto opens.
  const char* trace_file = nullptr;
};

/// The time and memory that a batch is expected to need on an idle solver.
struct Estimate {
  double seconds = 0;               ///< From the cost model: good for comparing, and within a small factor.
  std::size_t workspace_bytes = 0;  ///< On the device that needs most. A solver with one device uses no more.
};

namespace detail {
/// A count is deduced, or else the {} in solve_batch(array, {}) would pass for a count of zero.
template <class Count>
using IfCount = std::enable_if_t<std::is_convertible_v<Count, std::size_t>>;
}  // namespace detail

/// Owns the workers, streams and workspace that calls reuse. Any number of threads may call one solver at once.
class BATCHEIG_EXPORT Solver {
 public:
  Solver() : Solver(Options{}) {}

  /// Throws BackendUnavailable, or std::invalid_argument for a bad option or a bad BATCHEIG_BACKEND.
  explicit Solver(const Options& options) : Solver(&options, sizeof(Options)) {}

  /// A solver that was moved from can only be assigned to or destroyed.
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;

  /// Waits for the jobs that were submitted.
  ~Solver();

  /// cuda if this solver uses a GPU, and otherwise cpu.
  [[nodiscard]] Backend backend() const noexcept;

  /// Returns once all outputs are written. Device arrays are used after the work already in Request::stream.
  /// Throws InvalidProblem before any work; a problem with bad numbers fails alone, with its status in the report.
  template <class T, class Count, class = detail::IfCount<Count>>
  Report solve_batch(const Problem<T>* problems, Count count, const Request& request = {}) {
    return solve(problems, static_cast<std::size_t>(count), sizeof(Problem<T>), &request, sizeof(Request));
  }

  /// The same for a vector, array or span of problems.
  template <class Problems>
  Report solve_batch(const Problems& problems, const Request& request = {}) {
    return solve_batch(std::data(problems), std::size(problems), request);
  }

  /// As solve_batch, but returns once the problems are checked and queued. The array of problems may then be freed.
  template <class T, class Count, class = detail::IfCount<Count>>
  [[nodiscard]] Job submit(const Problem<T>* problems, Count count, const Request& request = {}) {
    return enqueue(problems, static_cast<std::size_t>(count), sizeof(Problem<T>), &request, sizeof(Request));
  }

  template <class Problems>
  [[nodiscard]] Job submit(const Problems& problems, const Request& request = {}) {
    return submit(std::data(problems), std::size(problems), request);
  }

  /// Checks the problems as solve_batch does, but reads no array and solves nothing.
  template <class T, class Count, class = detail::IfCount<Count>>
  [[nodiscard]] Estimate estimate(const Problem<T>* problems, Count count, const Request& request = {}) {
    return predict(problems, static_cast<std::size_t>(count), sizeof(Problem<T>), &request, sizeof(Request));
  }

  template <class Problems>
  [[nodiscard]] Estimate estimate(const Problems& problems, const Request& request = {}) {
    return estimate(std::data(problems), std::size(problems), request);
  }

  /// Frees the workspace, on the devices and on the host, that no call is using. Later calls allocate it again.
  void release_workspace();

  /// Factors the B of each problem, for Problem::factor in later calls of any type. It reads only `b`, `triangle` and
  /// the request's stream. Misuses throw and bad numbers are reported as in solve_batch.
  template <class T, class Count, class = detail::IfCount<Count>>
  Factorisation factorise(const Problem<T>* problems, Count count, const Request& request = {}) {
    return keep_factors(problems, static_cast<std::size_t>(count), sizeof(Problem<T>), &request, sizeof(Request));
  }

  template <class Problems>
  Factorisation factorise(const Problems& problems, const Request& request = {}) {
    return factorise(std::data(problems), std::size(problems), request);
  }

  // The same four calls, for a stack.

  template <class T>
  Report solve_batch(const Stack<T>& stack, const Request& request = {}) {
    return solve(&stack, sizeof(stack), &request, sizeof(Request));
  }

  template <class T>
  [[nodiscard]] Job submit(const Stack<T>& stack, const Request& request = {}) {
    return start(&stack, sizeof(stack), &request, sizeof(Request));
  }

  template <class T>
  [[nodiscard]] Estimate estimate(const Stack<T>& stack, const Request& request = {}) {
    return predict(&stack, sizeof(stack), &request, sizeof(Request));
  }

  template <class T>
  Factorisation factorise(const Stack<T>& stack, const Request& request = {}) {
    return keep_factors(&stack, sizeof(stack), &request, sizeof(Request));
  }

  /// Puts the solve of a stack in device memory into Request::stream, and returns without waiting. The stream may be
  /// capturing a CUDA graph. `statuses` is a device array that receives each problem's status. Arrays, factors and
  /// workspace must stay in place until the stream has done the work, and for as long as a graph of it is used.
  ///
  /// Without a `workspace`, the solver takes its own, in stream order. With too small a one, the stack is solved
  /// in pieces. A stack in host memory is solved before the call returns, and its statuses are on the host.
  ///
  /// Throws InvalidProblem or std::invalid_argument before any work, and DeviceError.
  template <class T>
  void enqueue(const Stack<T>& stack, Status* statuses, const Request& request = {}, Workspace workspace = {}) {
    solve_on_stream(&stack, sizeof(stack), &request, sizeof(Request), statuses, workspace);
  }

  /// The bytes of workspace that `enqueue` needs for full speed, or zero on a solver without a GPU. It reads no array,
  /// so the pointers may still be null. If there is a B, set b.ld or factor_count to say so.
  template <class T>
  [[nodiscard]] std::size_t workspace_bytes(const Stack<T>& stack, const Request& request = {}) {
    return measure_workspace(&stack, sizeof(stack), &request, sizeof(Request));
  }

 private:
  class Implementation;

  Solver(const Options* options, std::size_t options_size);

  template <class T>
  Report solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
               std::size_t request_size);

  template <class T>
  Job enqueue(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
              std::size_t request_size);

  template <class T>
  Estimate predict(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                   std::size_t request_size);

  template <class T>
  Factorisation keep_factors(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                             const Request* request, std::size_t request_size);

  template <class T>
  Report solve(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size);

  template <class T>
  Job start(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size);

  template <class T>
  Estimate predict(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size);

  template <class T>
  Factorisation keep_factors(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                             std::size_t request_size);

  template <class T>
  void solve_on_stream(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size,
                       Status* statuses, Workspace workspace);

  template <class T>
  std::size_t measure_workspace(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                                std::size_t request_size);

  std::unique_ptr<Implementation> implementation_;
};

/// The solver of the free functions solve_batch and enqueue. It is made on first use, and lasts until the process ends.
BATCHEIG_EXPORT Solver& default_solver();

template <class T, class Count, class = detail::IfCount<Count>>
Report solve_batch(const Problem<T>* problems, Count count, const Request& request = {}) {
  return default_solver().solve_batch(problems, count, request);
}

template <class Problems>
Report solve_batch(const Problems& problems, const Request& request = {}) {
  return default_solver().solve_batch(problems, request);
}

template <class T>
void enqueue(const Stack<T>& stack, Status* statuses, const Request& request = {}, Workspace workspace = {}) {
  default_solver().enqueue(stack, statuses, request, workspace);
}

/// How many GPUs the CUDA backend can use: zero without a driver, or in a build without CUDA.
BATCHEIG_EXPORT int gpu_count();

/// Why there is no usable GPU, or why some are left out, with CUDA's own text. It is "" if all GPUs are usable.
/// The text lasts until the thread asks again.
BATCHEIG_EXPORT const char* gpu_diagnosis();

/// The library's version, as "major.minor.patch".
BATCHEIG_EXPORT const char* version() noexcept;

}  // namespace batcheig
