// The sender of a migration: it owns the problems, sends their inputs, and unpacks their results.
#pragma once

#include <cstring>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "mpi/transfer/protocol.hpp"

namespace batcheig::mpi {

class Sender {
 public:
  /// The result of a problem that the receiver has solved, or has found to be bad.
  struct Outcome {
    std::size_t index;
    ProblemReport report;
  };

  Sender(int receiver, const MigrationHeader& header, std::vector<core::Stack> problems)
      : receiver_(receiver),
        header_(header),
        schedule_(std::move(problems), core::size_of(header.scalar), header.quota),
        needs_(schedule_.needs()) {}

  [[nodiscard]] int receiver() const { return receiver_; }

  /// The owner must still solve any problem that is not listed here.
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }

  void take_buffers(BumpAllocator& allocator) {
    inputs_ = allocator.take(needs_.inputs);
    outputs_ = allocator.take(needs_.outputs);
  }

  /// Sends the header and the problems. A sender without buffers sends no problems.
  void open(Channel& channel, bool has_buffers, Requests& sending) {
    header_.problems = has_buffers ? schedule_.problems().size() : 0;
    steps_ = has_buffers ? schedule_.steps() : 0;
    channel.comm().send(std::as_bytes(std::span(&header_, 1)), receiver_, Tag::header, sending);
    channel.comm().send(std::as_bytes(schedule_.problems().first(header_.problems)), receiver_, Tag::header, sending);
    if (steps_ == 0) return;
    channel.comm().receive(std::as_writable_bytes(std::span(&receivers_failure_, 1)), receiver_, Tag::failure_text,
                           failure_request_);
  }

  /// Once it has finished. Returns the first failure at either end.
  const FailureText& close() {
    failure_request_.wait();
    failure_.keep_from(receiver_, receivers_failure_);
    return failure_;
  }

  Activity advance(Channel& channel, BufferPool& buffer_pool) {
    if (step_ == steps_) return Activity::finished;
    if (phase_ == Phase::packing) {
      pack(channel, buffer_pool);
    } else if (phase_ == Phase::awaiting_ready) {
      if (!ready_request_.have_ended()) return Activity::waiting;
      start_sendrecv(channel);
    } else {
      if (!channel.has_ended(sendrecv_)) return Activity::transferring;
      unpack(channel, buffer_pool);
    }
    return Activity::stepped;
  }

 private:
  enum class Phase : std::uint8_t { packing, awaiting_ready, transferring };

  void pack(Channel& channel, BufferPool& buffer_pool) {
    channel.comm().receive({&reply_, 1}, receiver_, Tag::ready, ready_request_);
    outgoing_ = inputs_of(schedule_.outgoing(step_), schedule_.scalar_size());
    returning_ = outputs_of(schedule_.returning(step_), schedule_.scalar_size());
    try_to_copy(buffer_pool, outgoing_, Copy::into_buffer, inputs_);
    phase_ = Phase::awaiting_ready;
  }

  void start_sendrecv(Channel& channel) {
    if (reply_ == declined) {
      step_ = steps_;
      return;
    }
    channel.start(sendrecv_, receiver_, filled_with(outgoing_, inputs_), filled_with(returning_, outputs_));
    phase_ = Phase::transferring;
  }

  void unpack(const Channel& channel, BufferPool& buffer_pool) {
    intact_ = intact_ && channel.arrived(sendrecv_);
    try_to_copy(buffer_pool, returning_, Copy::out_of_buffer, outputs_);
    if (intact_) record_outcomes(schedule_.returning(step_));
    ++step_;
    phase_ = Phase::packing;
  }

  /// After a failure the steps continue, so that the receiver can finish, but its results are discarded.
  void try_to_copy(BufferPool& buffer_pool, const Payload& payload, Copy direction,
                   const ByMemory<std::byte*>& buffers) try {
    if (intact_) copy(buffer_pool, payload, direction, buffers);
  } catch (const std::exception& error) {
    failure_.keep("cannot copy arrays for another rank", error);
    intact_ = false;
  }

  /// Leaves out a problem that failed for the receiver's lack of memory or its GPU, so that the owner solves it.
  void record_outcomes(std::span<const core::Stack> problems) {
    for (std::size_t k = 0; k < problems.size(); ++k) {
      ProblemReport report;
      std::memcpy(&report, outputs_.host + k * sizeof(report), sizeof(report));
      if (report.status == Status::out_of_memory || report.status == Status::device_failure) continue;
      outcomes_.push_back({problems[k].index, report});
    }
  }

  int receiver_;
  MigrationHeader header_;
  ChunkSchedule schedule_;
  ChunkSchedule::Needs needs_;
  ByMemory<std::byte*> inputs_;
  ByMemory<std::byte*> outputs_;

  std::size_t step_ = 0;
  std::size_t steps_ = 0;
  Phase phase_ = Phase::packing;
  std::byte reply_ = declined;
  Requests ready_request_;
  Payload outgoing_;
  Payload returning_;
  SendRecv sendrecv_;
  bool intact_ = true;
  std::vector<Outcome> outcomes_;
  FailureText failure_;
  FailureText receivers_failure_;
  Requests failure_request_;
};

}  // namespace batcheig::mpi
