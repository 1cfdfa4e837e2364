// What the front end keeps for each communicator, until that is freed or MPI ends.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "batcheig/mpi.hpp"
#include "mpi/transfer/batch.hpp"
#include "mpi/transfer/endpoint.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

enum class CallKind : std::uint8_t { solve_batch, place, make_solver, allgather_values };

/// What each rank sends first in any collective call, so that mismatched calls are detected.
struct CallHeader {
  CallKind kind = CallKind::solve_batch;
  bool lacks_placement = false;
  bool has_nccl = false;  ///< NCCL is running, on the GPU of this call's solver.
  Transport transport = Transport::automatic;
  Balance balance = Balance::automatic;
  Sample sample{};
  double seconds = 0;
};

class Context : public Endpoint {
 public:
  /// Collective the first time for each communicator.
  static Context& of(MPI_Comm comm);

  explicit Context(MPI_Comm callers);

  /// Collective. Gathers every rank's header. Throws on every rank if `header` throws on one, or if they disagree.
  std::vector<CallHeader> start_call(const std::function<CallHeader()>& header) const;

  /// Collective.
  const Placement& place();
  [[nodiscard]] bool is_placed() const { return placement_.has_value(); }

  /// Call place() before either of these.
  [[nodiscard]] Solver make_solver(batcheig::Options options) const;
  Solver& own_solver();

  /// Collective. Throws BackendUnavailable on every rank unless each has NCCL and one GPU.
  void join_nccl(const std::vector<core::Location>& gpus);

  int node = 0;  ///< The lowest rank on this node.

 private:
  const Communicator node_comm_;
  std::optional<Placement> placement_;
  std::optional<Solver> solver_;
};

/// The visible GPUs. CUDA is asked only the first time.
const std::vector<GpuInfo>& gpu_infos();

}  // namespace batcheig::mpi
