// The functions of batcheig/mpi.h.
#include <algorithm>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "api/c/batch.hpp"
#include "api/c/guard.hpp"
#include "api/c/solver.hpp"
#include "batcheig/mpi.h"
#include "mpi/api/collective.hpp"
#include "mpi/api/context.hpp"

namespace batcheig::mpi {
namespace {

using c::required;

/// What a batcheig_batch holds for the front end.
struct Extension {
  Options options;
  std::optional<Report> report;
};

Extension& extension_of(batcheig_batch* batch) {
  std::shared_ptr<void>& extension = required(batch, "batch").mpi;
  if (extension == nullptr) extension = std::make_shared<Extension>();
  return *static_cast<Extension*>(extension.get());
}

const Report& report_of(const batcheig_batch* batch) {
  const auto* const extension = static_cast<const Extension*>(required(batch, "batch").mpi.get());
  if (!batch->report || extension == nullptr || !extension->report) {
    throw std::invalid_argument("the batch has not been solved by batcheig_mpi_solve");
  }
  return *extension->report;
}

using AnyProblems = decltype(batcheig_batch::problems);

/// A stack is turned into a list in `copy`, so that the caller's batch stays a stack.
Batch borrow(const batcheig_batch& batch, AnyProblems& copy) {
  const auto as_batch = [&]<class T>(const c::Problems<T>& problems) {
    const std::vector<Problem<T>>& list =
        problems.stack ? copy.emplace<c::Problems<T>>(problems).as_list() : problems.list();
    return Batch{std::span(list), batch.request};
  };
  return std::visit(as_batch, batch.problems);
}

/// MPI would abort on converting a handle before MPI_Init. The null handle makes Context::of throw instead.
MPI_Comm from_fortran(MPI_Fint comm) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0 ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

void require_room(const std::vector<std::vector<double>>& found, Index count, const void* values, Index stride) {
  if (count != std::ssize(found)) {
    throw std::invalid_argument("count is " + std::to_string(count) + ", but the ranks have " +
                                std::to_string(found.size()) + " problems");
  }
  Index most = 0;
  for (const std::vector<double>& each : found) most = std::max(most, std::ssize(each));
  if (stride < most) {
    throw std::invalid_argument("stride is " + std::to_string(stride) + ", but must be at least " +
                                std::to_string(most));
  }
  c::require_array(static_cast<const char*>(values), std::min(count, stride), "values");
}

template <class R>
void write_strided(const std::vector<std::vector<double>>& found, R* values, Index stride) {
  for (const std::vector<double>& each : found) {
    R* const end = values + stride;
    std::fill(std::copy(each.begin(), each.end(), values), end, std::numeric_limits<R>::quiet_NaN());
    values = end;
  }
}

}  // namespace
}  // namespace batcheig::mpi

namespace mpi = batcheig::mpi;
using batcheig::c::give;
using batcheig::c::guard;
using batcheig::c::required;

batcheig_error batcheig_mpi_solve(batcheig_solver* solver, MPI_Comm comm, batcheig_batch* batch) {
  return guard([&] {
    mpi::AnyProblems copy;
    const mpi::Report report = mpi::solve(solver, comm, [&] {
      required(batch, "batch").report.reset();
      return mpi::Arguments{mpi::borrow(*batch, copy), mpi::extension_of(batch).options};
    });
    mpi::extension_of(batch).report = report;
    batcheig::c::conclude(batch, report);
  });
}

batcheig_error batcheig_mpi_refuse(MPI_Comm comm, const char* reason) {
  return guard([&] {
    mpi::Context::of(comm).start_call(
        [&]() -> mpi::CallHeader { throw std::invalid_argument(&required(reason, "reason")); });
  });
}

batcheig_error batcheig_mpi_place(MPI_Comm comm, batcheig_options* options) {
  if (options == nullptr) return batcheig_mpi_refuse(comm, "options is null");
  int64_t device_count = 0;
  const int32_t* devices = nullptr;
  int32_t threads = 0;
  int64_t workspace_limit = 0;
  batcheig_error error = batcheig_mpi_get_placement(comm, &device_count, &devices, &threads, &workspace_limit);
  if (error == BATCHEIG_SUCCESS) error = batcheig_options_set_devices(options, device_count, devices);
  if (error == BATCHEIG_SUCCESS) error = batcheig_options_set_threads(options, threads);
  if (error == BATCHEIG_SUCCESS) error = batcheig_options_set_workspace_limit(options, workspace_limit);
  return error;
}

batcheig_error batcheig_mpi_get_placement(MPI_Comm comm, int64_t* device_count, const int32_t** devices,
                                          int32_t* threads, int64_t* workspace_limit) {
  return guard([&] {
    const mpi::Placement placement = mpi::place(comm);
    give(device_count, placement.devices().size());
    give(devices, placement.devices().data());
    give(threads, placement.threads());
    give(workspace_limit, placement.workspace_limit());
  });
}

batcheig_error batcheig_mpi_allgather_values(MPI_Comm comm, const batcheig_batch* batch, int64_t count, void* values,
                                             int64_t stride, int32_t* found) {
  return guard([&] {
    mpi::AnyProblems copy;
    const std::vector<std::vector<double>> all = mpi::gather_values(comm, [&] {
      if (!required(batch, "batch").report) throw std::invalid_argument("the batch has not been solved");
      return mpi::Solved{mpi::borrow(*batch, copy), *batch->report};
    });
    mpi::Context::of(comm).comm.agree_on([&] { mpi::require_room(all, count, values, stride); });
    const auto write = [&]<class T>(const batcheig::c::Problems<T>&) {
      mpi::write_strided(all, static_cast<batcheig::Real<T>*>(values), stride);
    };
    std::visit(write, batch->problems);
    for (std::size_t k = 0; k < all.size() && found != nullptr; ++k) found[k] = static_cast<int32_t>(all[k].size());
  });
}

batcheig_error batcheig_mpi_solve_fortran(batcheig_solver* solver, MPI_Fint comm, batcheig_batch* batch) {
  return batcheig_mpi_solve(solver, mpi::from_fortran(comm), batch);
}

batcheig_error batcheig_mpi_refuse_fortran(MPI_Fint comm, const char* reason) {
  return batcheig_mpi_refuse(mpi::from_fortran(comm), reason);
}

batcheig_error batcheig_mpi_place_fortran(MPI_Fint comm, batcheig_options* options) {
  return batcheig_mpi_place(mpi::from_fortran(comm), options);
}

batcheig_error batcheig_mpi_get_placement_fortran(MPI_Fint comm, int64_t* device_count, const int32_t** devices,
                                                  int32_t* threads, int64_t* workspace_limit) {
  return batcheig_mpi_get_placement(mpi::from_fortran(comm), device_count, devices, threads, workspace_limit);
}

batcheig_error batcheig_mpi_allgather_values_fortran(MPI_Fint comm, const batcheig_batch* batch, int64_t count,
                                                     void* values, int64_t stride, int32_t* found) {
  return batcheig_mpi_allgather_values(mpi::from_fortran(comm), batch, count, values, stride, found);
}

batcheig_error batcheig_mpi_batch_set_transport(batcheig_batch* batch, batcheig_transport transport) {
  return guard([&] { mpi::extension_of(batch).options.transport = static_cast<mpi::Transport>(transport); });
}

batcheig_error batcheig_mpi_batch_set_balance(batcheig_batch* batch, batcheig_balance balance) {
  return guard([&] { mpi::extension_of(batch).options.balance = static_cast<mpi::Balance>(balance); });
}

batcheig_error batcheig_mpi_batch_set_bandwidth(batcheig_batch* batch, double bytes_per_second) {
  return guard([&] { mpi::extension_of(batch).options.bandwidth = bytes_per_second; });
}

batcheig_error batcheig_mpi_batch_set_buffer_limit(batcheig_batch* batch, int64_t bytes) {
  return guard([&] { mpi::extension_of(batch).options.buffer_limit = static_cast<std::size_t>(bytes); });
}

batcheig_error batcheig_mpi_batch_get_transport(const batcheig_batch* batch, batcheig_transport* transport) {
  return guard([&] { required(transport, "transport") = static_cast<int32_t>(mpi::report_of(batch).transport()); });
}

batcheig_error batcheig_mpi_batch_get_solved_by(const batcheig_batch* batch, int64_t count, int32_t* ranks) {
  return guard([&] {
    const mpi::Report& report = mpi::report_of(batch);
    batcheig::c::require_count(count, report.size());
    batcheig::c::require_array(ranks, count, "ranks");
    for (std::size_t k = 0; k < report.size(); ++k) ranks[k] = report.solved_by(k);
  });
}

batcheig_error batcheig_mpi_batch_get_traffic(const batcheig_batch* batch, int64_t* sent, int64_t* received,
                                              int64_t* bytes) {
  return guard([&] {
    const mpi::Report& report = mpi::report_of(batch);
    give(sent, report.sent());
    give(received, report.received());
    give(bytes, report.bytes_sent());
  });
}
