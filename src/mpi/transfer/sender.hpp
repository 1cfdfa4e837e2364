// The end of a route that owns its problems.
#pragma once

#include <cstring>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "mpi/transfer/protocol.hpp"

namespace batcheig::mpi {

class Giver {
 public:
  /// A problem that another rank has dealt with.
  struct Outcome {
    std::size_t index;
    ProblemReport report;
  };

  Giver(int taker, const Manifest& manifest, std::vector<core::Task> tasks)
      : taker_(taker),
        manifest_(manifest),
        shipment_(std::move(tasks), cuda::size_of(manifest.scalar), manifest.allowance),
        needs_(shipment_.needs()) {}

  [[nodiscard]] int taker() const { return taker_; }

  /// The problems that are missing here are still the owner's to solve.
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }

  void take_buffers(Shelves& shelves) {
    inputs_ = shelves.take(needs_.inputs);
    outputs_ = shelves.take(needs_.outputs);
  }

  /// A giver without buffers sends an empty manifest.
  void open(Link& link, bool has_buffers, Requests& sending) {
    manifest_.tasks = has_buffers ? shipment_.tasks().size() : 0;
    steps_ = has_buffers ? shipment_.steps() : 0;
    link.comm().send(std::as_bytes(std::span(&manifest_, 1)), taker_, Tag::manifest, sending);
    link.comm().send(std::as_bytes(shipment_.tasks().first(manifest_.tasks)), taker_, Tag::manifest, sending);
  }

  Activity advance(Link& link, Depot& depot) {
    if (step_ == steps_) return Activity::finished;
    if (phase_ == Phase::packing) {
      pack(link, depot);
    } else if (phase_ == Phase::listening) {
      if (!listening_.have_ended()) return Activity::waiting;
      start_swap(link);
    } else {
      if (!link.has_ended(swap_)) return Activity::transferring;
      unpack(link, depot);
    }
    return Activity::stepped;
  }

 private:
  enum class Phase : std::uint8_t { packing, listening, swapping };

  void pack(Link& link, Depot& depot) {
    link.comm().receive({&word_, 1}, taker_, Tag::ready, listening_);
    going_ = inputs_of(shipment_.going(step_), shipment_.scalar_size());
    returning_ = outputs_of(shipment_.returning(step_), shipment_.scalar_size());
    try_to_copy(depot, going_, Copy::into_buffer, inputs_);
    phase_ = Phase::listening;
  }

  void start_swap(Link& link) {
    if (word_ == declined) {
      step_ = steps_;
      return;
    }
    link.start(swap_, taker_, filled_with(going_, inputs_), filled_with(returning_, outputs_));
    phase_ = Phase::swapping;
  }

  void unpack(const Link& link, Depot& depot) {
    sound_ = sound_ && link.arrived(swap_);
    try_to_copy(depot, returning_, Copy::out_of_buffer, outputs_);
    if (sound_) record_outcomes(shipment_.returning(step_));
    ++step_;
    phase_ = Phase::packing;
  }

  /// After a failure the steps go on, so that the taker ends too, but nothing that comes back is used.
  void try_to_copy(Depot& depot, const Cargo& cargo, Copy direction, const ByMemory<std::byte*>& buffers) try {
    if (sound_) copy(depot, cargo, direction, buffers);
  } catch (const std::exception&) {
    sound_ = false;
  }

  /// The taker's own troubles are not the problem's.
  void record_outcomes(std::span<const core::Task> tasks) {
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      ProblemReport report;
      std::memcpy(&report, outputs_.host + k * sizeof(report), sizeof(report));
      if (report.status == Status::out_of_memory || report.status == Status::device_failure) continue;
      outcomes_.push_back({tasks[k].index, report});
    }
  }

  int taker_;
  Manifest manifest_;
  Shipment shipment_;
  Shipment::Needs needs_;
  ByMemory<std::byte*> inputs_;
  ByMemory<std::byte*> outputs_;

  std::size_t step_ = 0;
  std::size_t steps_ = 0;
  Phase phase_ = Phase::packing;
  std::byte word_ = declined;
  Requests listening_;
  Cargo going_;
  Cargo returning_;
  Swap swap_;
  bool sound_ = true;
  std::vector<Outcome> outcomes_;
};

}  // namespace batcheig::mpi
