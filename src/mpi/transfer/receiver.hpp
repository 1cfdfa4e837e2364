// The end of a route that solves its problems.
#pragma once

#include <chrono>
#include <cstring>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "mpi/transfer/batch.hpp"
#include "mpi/transfer/protocol.hpp"

namespace batcheig::mpi {

class Taker {
 public:
  /// Waits for the manifest. The arrays that the giver has on a GPU will be at `landing`.
  Taker(const Communicator& comm, int giver, core::Location landing)
      : giver_(giver),
        landing_(landing),
        manifest_(receive<Manifest>(comm, 1).front()),
        shipment_(receive<core::Task>(comm, manifest_.tasks), cuda::size_of(manifest_.scalar), manifest_.allowance),
        needs_(shipment_.needs()),
        slots_(shipment_.depth()) {
    manifest_.request.stream = nullptr;
  }

  /// Of the jobs that it has run.
  [[nodiscard]] const std::vector<batcheig::Report>& reports() const { return reports_; }

  void take_buffers(Shelves& shelves) {
    packed_ = shelves.take(needs_.inputs);
    for (Slot& slot : slots_) {
      slot.inputs = shelves.take(needs_.unpacked_inputs);
      slot.outputs = shelves.take(needs_.outputs);
    }
  }

  void open(Link& link, bool has_buffers, Requests& sending) {
    if (has_buffers || shipment_.steps() == 0) return;
    link.comm().send({&declined, 1}, giver_, Tag::ready, sending);
    step_ = shipment_.steps();
  }

  Activity advance(Link& link, Depot& depot, Solver& solver) {
    if (step_ == shipment_.steps()) return Activity::finished;
    Slot& slot = slots_[step_ % slots_.size()];
    if (swapping_) {
      if (!link.has_ended(swap_)) return Activity::transferring;
      if (link.arrived(swap_)) start_solving(slot, depot, solver);
      ++step_;
    } else {
      if (!slot.job.wait_for(std::chrono::seconds(0))) return Activity::waiting;
      write_outcomes(slot);
      start_swap(slot, link);
    }
    swapping_ = !swapping_;
    return Activity::stepped;
  }

 private:
  /// Holds one parcel while it is solved. Its outputs are written in the form in which they travel.
  struct Slot {
    ByMemory<std::byte*> inputs;
    ByMemory<std::byte*> outputs;
    Job job;
  };

  template <class Value>
  [[nodiscard]] std::vector<Value> receive(const Communicator& comm, std::size_t count) const {
    std::vector<Value> values(count);
    Requests requests;
    comm.receive(std::as_writable_bytes(std::span(values)), giver_, Tag::manifest, requests);
    requests.wait();
    return values;
  }

  void write_outcomes(Slot& slot) {
    const batcheig::Report& solved = reports_.emplace_back(std::exchange(slot.job, {}).wait());
    const ProblemReport never_started{.status = Status::device_failure};
    for (std::size_t k = 0; k < shipment_.returning(step_).size(); ++k) {
      const ProblemReport& report = k < solved.size() ? solved[k] : never_started;
      std::memcpy(slot.outputs.host + k * sizeof(report), &report, sizeof(report));
    }
  }

  void start_swap(const Slot& slot, Link& link) {
    const cuda::ScalarSize size = shipment_.scalar_size();
    link.comm().send({&ready, 1}, giver_, Tag::ready, swap_.requests);
    link.start(swap_, giver_, filled_with(outputs_of(shipment_.returning(step_), size), slot.outputs),
               filled_with(inputs_of(shipment_.going(step_), size), packed_));
  }

  /// A parcel that cannot start, as when it is too large for this rank, goes back unsolved.
  void start_solving(Slot& slot, Depot& depot, Solver& solver) try {
    const cuda::ScalarSize size = shipment_.scalar_size();
    const std::vector<core::Task> guests = rehouse(shipment_.going(step_), size, slot.inputs, slot.outputs);
    if (guests.empty()) return;
    Cargo cargo = inputs_of(guests, size);
    for (Piece& piece : cargo.pieces.device) piece.lines.location = landing_;
    copy(depot, cargo, Copy::out_of_buffer, packed_);
    slot.job = submit_tasks(solver, guests, manifest_.scalar, manifest_.request);
  } catch (const std::exception&) {
    slot.job = {};
  }

  int giver_;
  core::Location landing_;
  Manifest manifest_;
  Shipment shipment_;
  Shipment::Needs needs_;
  ByMemory<std::byte*> packed_;
  std::vector<Slot> slots_;

  std::size_t step_ = 0;
  bool swapping_ = false;
  Swap swap_;
  std::vector<batcheig::Report> reports_;
};

}  // namespace batcheig::mpi
