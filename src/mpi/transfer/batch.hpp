// Problems of any scalar type, so that the rest of the front end needs no templates. It moves problems one by one, so
// every core::Stack in it is a stack of one.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "api/report_contents.hpp"
#include "batcheig/solver.hpp"
#include "core/stack.hpp"
#include "mpi/balance/plan.hpp"

namespace batcheig::mpi {

/// A kind of problem, by which ranks compare their speeds.
struct Sample {
  core::ScalarType scalar = core::ScalarType::float64;
  int n = 0;
};

/// A rank's own problems, which it borrows from the caller.
struct Batch {
  template <class T>
  using Problems = std::span<const Problem<T>>;

  std::variant<Problems<float>, Problems<double>, Problems<std::complex<float>>, Problems<std::complex<double>>>
      problems;
  Request request;

  [[nodiscard]] core::ScalarType scalar() const;
  [[nodiscard]] std::size_t size() const;

  /// The seconds that `solver` expects to need. Throws if a problem is described wrongly.
  [[nodiscard]] double estimate(Solver& solver) const;

  /// Throws InvalidProblem if outputs overlap. No solver would notice, once the problems are spread over the ranks.
  void check_outputs() const;

  /// A typical problem: its order is the mean of the orders, weighted by their cost.
  [[nodiscard]] Sample sample() const;

  /// The problems that select any pair, with the place of each array. `some_gpu` is on_host for a solver without GPUs.
  [[nodiscard]] std::vector<core::Stack> locate(core::Location some_gpu) const;

  batcheig::Report solve(Solver& solver) const;
  [[nodiscard]] Job submit(Solver& solver, std::span<const std::size_t> chosen) const;
};

/// Queues problems that have come from another rank.
Job submit_received(Solver& solver, std::span<const core::Stack> stacks, core::ScalarType scalar,
                    const Request& request);

Speed speed_of(Solver& solver, const Sample& sample);

/// The CUDA ordinals of the solver's GPUs, without duplicates.
std::vector<core::Location> gpus_of(const batcheig::Report& report);
std::vector<core::Location> gpus_of(Solver& solver);

/// Adds the times and loads of a job to those of the whole call.
void add_statistics(const batcheig::Report& job, batcheig::Report::Contents& call);

/// A copy of a report with another cause.
batcheig::Report with_cause(const batcheig::Report& report, const char* cause);

}  // namespace batcheig::mpi
