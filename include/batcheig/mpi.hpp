// The MPI front end, in the target batcheig::mpi.
//
//   batcheig::Solver solver = batcheig::mpi::make_solver(MPI_COMM_WORLD);
//   batcheig::mpi::Report report = batcheig::mpi::solve_batch(solver, comm, my_problems);
//   auto energies = batcheig::mpi::allgather_values(comm, my_problems, report);
//
// Every function that takes a communicator is collective, and uses MPI on the calling thread only. What is wrong on one
// rank throws the same exception on every rank, before any work, with a message that names that rank.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "batcheig/export.h"

namespace batcheig::mpi {

/// What carries arrays that are in device memory. Those in host memory always go through MPI.
enum class Transport : std::int32_t {
  automatic = 0,  ///< NCCL if every rank has it and one GPU of its own, and otherwise MPI.
  mpi = 1,        ///< Through host memory, so the MPI library need not know CUDA.
  nccl = 2,       ///< If NCCL cannot start, the call throws BackendUnavailable.
};

/// When problems go to other ranks.
enum class Balance : std::int32_t {
  automatic = 0,  ///< When the time saved beats the transfer.
  never = 1,
  always = 2,  ///< As if transfers were free and no GPU were shared: for trying out a machine.
};

/// The settings of a collective solve. `transport` and `balance` must be the same on every rank.
struct Options {
  /// `automatic` takes the environment's BATCHEIG_TRANSPORT (auto, mpi or nccl).
  Transport transport = Transport::automatic;
  Balance balance = Balance::automatic;
  /// The bytes a second that this rank can send to another node. Zero uses the figures in docs/mpi.md.
  double bandwidth = 0;
  /// The most bytes for problems in transit. Zero means 1 GiB. Two problems per partner are always allowed.
  std::size_t buffer_limit = 0;
};

/// A misuse on one rank. The message reads "rank 2: problem 3: a.ld is 4, but must be at least 5".
class BATCHEIG_EXPORT InvalidCall : public std::invalid_argument {
 public:
  InvalidCall(int rank, const std::string& complaint)
      : std::invalid_argument("rank " + std::to_string(rank) + ": " + complaint), rank_(rank) {}

  /// The lowest rank at fault.
  [[nodiscard]] int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

/// What became of this rank's problems, wherever they were solved. The times and loads are those of this rank's
/// devices, and include their work for other ranks.
class BATCHEIG_EXPORT Report : public batcheig::Report {
 public:
  struct Traffic;

  /// The report of an empty batch.
  Report() noexcept;
  Report(batcheig::Report outcomes, std::shared_ptr<const Traffic> traffic) noexcept;

  /// mpi or nccl, the same on every rank.
  [[nodiscard]] Transport transport() const noexcept;

  /// The rank that solved a problem. Throws std::out_of_range unless problem < size().
  [[nodiscard]] int solved_by(std::size_t problem) const;

  /// How many of this rank's problems others solved, and how many of theirs it solved.
  [[nodiscard]] std::size_t sent() const noexcept;
  [[nodiscard]] std::size_t received() const noexcept;

  /// The bytes that this rank sent: its own problems, and the results of other ranks' problems.
  [[nodiscard]] std::size_t bytes_sent() const noexcept;

 private:
  std::shared_ptr<const Traffic> traffic_;
};

/// A rank's share of its node.
class BATCHEIG_EXPORT Placement {
 public:
  struct Contents;

  explicit Placement(std::shared_ptr<const Contents> contents) noexcept;

  /// The CUDA ordinals of its GPUs, on which it should keep its matrices. There are none if it sees none.
  [[nodiscard]] const std::vector<std::int32_t>& devices() const noexcept;
  [[nodiscard]] std::int32_t threads() const noexcept;

  /// Its share in bytes of a GPU that other ranks use too, or else zero.
  [[nodiscard]] std::size_t workspace_limit() const noexcept;

 private:
  std::shared_ptr<const Contents> contents_;
};

/// Shares out each node's GPUs and cores among the ranks of `comm`. The placement serves any communicator, so a program
/// with pools takes it from MPI_COMM_WORLD.
BATCHEIG_EXPORT Placement place(MPI_Comm comm);

namespace detail {

/// A caller's structs with their sizes as it compiled them, so that they can gain fields.
struct Versioned {
  template <class Struct>
  explicit Versioned(const Struct* first) : data(first), size(sizeof(Struct)) {}

  const void* data;
  std::size_t size;
};

BATCHEIG_EXPORT Solver make_solver(MPI_Comm comm, Versioned options);

template <class T>
BATCHEIG_EXPORT Report solve(Solver* solver, MPI_Comm comm, Versioned problems, std::size_t count, Versioned request,
                             Versioned options);

template <class T>
BATCHEIG_EXPORT std::vector<std::vector<Real<T>>> allgather_values(MPI_Comm comm, Versioned problems, std::size_t count,
                                                                   const batcheig::Report& report);

template <class Problems>
using ScalarOf = typename std::remove_reference_t<decltype(*std::data(std::declval<Problems&>()))>::Scalar;

}  // namespace detail

/// A solver within this rank's share of its node. Options that are set already are left as they are.
inline Solver make_solver(MPI_Comm comm, const batcheig::Options& options = {}) {
  return detail::make_solver(comm, detail::Versioned(&options));
}

/// Solves every rank's problems, and leaves each result where Solver::solve_batch would. A rank may have none, and
/// ranks may differ in their scalar type and request. A problem with bad numbers fails alone, in its owner's report.
template <class T, class Count, class = batcheig::detail::IfCount<Count>>
Report solve_batch(Solver& solver, MPI_Comm comm, const Problem<T>* problems, Count count, const Request& request = {},
                   const Options& options = {}) {
  using detail::Versioned;
  return detail::solve<T>(&solver, comm, Versioned(problems), static_cast<std::size_t>(count), Versioned(&request),
                          Versioned(&options));
}

/// The same for a vector, array or span of problems.
template <class Problems, class T = detail::ScalarOf<Problems>>
Report solve_batch(Solver& solver, MPI_Comm comm, const Problems& problems, const Request& request = {},
                   const Options& options = {}) {
  return solve_batch<T>(solver, comm, std::data(problems), std::size(problems), request, options);
}

/// The same on a default solver, which is made as by make_solver(comm) and lasts as long as `comm` does.
template <class Problems, class T = detail::ScalarOf<Problems>>
Report solve_batch(MPI_Comm comm, const Problems& problems, const Request& request = {}, const Options& options = {}) {
  using detail::Versioned;
  return detail::solve<T>(nullptr, comm, Versioned(std::data(problems)), std::size(problems), Versioned(&request),
                          Versioned(&options));
}

/// The eigenvalues that were found for every problem of every rank, rank 0's first. A problem that failed has none.
template <class Problems, class T = detail::ScalarOf<Problems>>
std::vector<std::vector<Real<T>>> allgather_values(MPI_Comm comm, const Problems& problems,
                                                   const batcheig::Report& report) {
  return detail::allgather_values<T>(comm, detail::Versioned(std::data(problems)), std::size(problems), report);
}

/// "auto", "mpi" or "nccl", and "auto", "never" or "always"; a value out of range is "unknown".
BATCHEIG_EXPORT const char* to_string(Transport transport) noexcept;
BATCHEIG_EXPORT const char* to_string(Balance balance) noexcept;

}  // namespace batcheig::mpi
