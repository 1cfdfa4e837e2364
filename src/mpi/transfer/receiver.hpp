// The receiver of a migration: it solves another rank's problems, and sends back the results.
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

class Receiver {
 public:
  /// Waits for the header. The sender's device arrays arrive on `buffer_gpu`, which is on_host without NCCL.
  Receiver(const Communicator& comm, int sender, core::Location buffer_gpu)
      : sender_(sender),
        buffer_gpu_(buffer_gpu),
        header_(receive<MigrationHeader>(comm, 1).front()),
        schedule_(receive<core::Stack>(comm, header_.problems), core::size_of(header_.scalar), header_.quota),
        needs_(schedule_.needs()),
        slots_(schedule_.depth()) {
    header_.request.stream = nullptr;
  }

  /// The reports of the jobs that it has run.
  [[nodiscard]] const std::vector<batcheig::Report>& reports() const { return reports_; }

  void take_buffers(BumpAllocator& allocator) {
    packed_ = allocator.take(needs_.inputs);
    for (Slot& slot : slots_) {
      slot.inputs = allocator.take(needs_.unpacked_inputs);
      slot.outputs = allocator.take(needs_.outputs);
    }
  }

  /// Declines the migration if this rank has failed to prepare for it.
  void open(Channel& channel, const FailureText& preparation, Requests& sending) {
    if (preparation.empty() || schedule_.steps() == 0) return;
    channel.comm().send({&declined, 1}, sender_, Tag::ready, sending);
    step_ = schedule_.steps();
    failure_ = preparation;
    send_failure(channel);
  }

  /// Once it has finished. Returns its first failure.
  const FailureText& close() {
    failure_request_.wait();
    return failure_;
  }

  Activity advance(Channel& channel, BufferPool& buffer_pool, Solver& solver) {
    if (step_ == schedule_.steps()) return Activity::finished;
    Slot& slot = slots_[step_ % slots_.size()];
    if (transferring_) {
      if (!channel.has_ended(sendrecv_)) return Activity::transferring;
      if (channel.arrived(sendrecv_)) start_solving(slot, buffer_pool, solver);
      if (++step_ == schedule_.steps()) send_failure(channel);
    } else {
      if (!slot.job.wait_for(std::chrono::seconds(0))) return Activity::waiting;
      write_outcomes(slot);
      start_sendrecv(slot, channel);
    }
    transferring_ = !transferring_;
    return Activity::stepped;
  }

 private:
  /// Holds one chunk while it is solved. The solver writes the outputs ready to send.
  struct Slot {
    ByMemory<std::byte*> inputs;
    ByMemory<std::byte*> outputs;
    Job job;
  };

  template <class Value>
  [[nodiscard]] std::vector<Value> receive(const Communicator& comm, std::size_t count) const {
    std::vector<Value> values(count);
    Requests requests;
    comm.receive(std::as_writable_bytes(std::span(values)), sender_, Tag::header, requests);
    requests.wait();
    return values;
  }

  void send_failure(const Channel& channel) {
    channel.comm().send(std::as_bytes(std::span(&failure_, 1)), sender_, Tag::failure_text, failure_request_);
  }

  void write_outcomes(Slot& slot) {
    const batcheig::Report& solved = reports_.emplace_back(std::exchange(slot.job, {}).wait());
    failure_.keep(solved.cause());
    const ProblemReport never_started{.status = Status::device_failure};
    for (std::size_t k = 0; k < schedule_.returning(step_).size(); ++k) {
      const ProblemReport& report = k < solved.size() ? solved[k] : never_started;
      std::memcpy(slot.outputs.host + k * sizeof(report), &report, sizeof(report));
    }
  }

  void start_sendrecv(const Slot& slot, Channel& channel) {
    const core::ScalarSize size = schedule_.scalar_size();
    channel.comm().send({&ready, 1}, sender_, Tag::ready, sendrecv_.requests);
    channel.start(sendrecv_, sender_, filled_with(outputs_of(schedule_.returning(step_), size), slot.outputs),
                  filled_with(inputs_of(schedule_.outgoing(step_), size), packed_));
  }

  /// A chunk that cannot be submitted, for instance because it is too large for this rank, goes back unsolved.
  void start_solving(Slot& slot, BufferPool& buffer_pool, Solver& solver) try {
    const core::ScalarSize size = schedule_.scalar_size();
    const std::vector<core::Stack> local =
        point_into_buffers(schedule_.outgoing(step_), size, slot.inputs, slot.outputs);
    if (local.empty()) return;
    Payload payload = inputs_of(local, size);
    for (Segment& segment : payload.segments.device) segment.lines.location = buffer_gpu_;
    copy(buffer_pool, payload, Copy::out_of_buffer, packed_);
    slot.job = submit_received(solver, local, header_.scalar, header_.request);
  } catch (const std::exception& error) {
    failure_.keep("cannot start problems from another rank", error);
    slot.job = {};
  }

  int sender_;
  core::Location buffer_gpu_;
  MigrationHeader header_;
  ChunkSchedule schedule_;
  ChunkSchedule::Needs needs_;
  ByMemory<std::byte*> packed_;
  std::vector<Slot> slots_;

  std::size_t step_ = 0;
  bool transferring_ = false;
  SendRecv sendrecv_;
  std::vector<batcheig::Report> reports_;
  FailureText failure_;
  Requests failure_request_;
};

}  // namespace batcheig::mpi
