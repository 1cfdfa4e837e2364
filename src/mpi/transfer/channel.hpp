// The transfers of one call between this rank and its partners.
//
// The MPI part of a transfer always completes, so no message is left unmatched. The NCCL part may fail. A rank that
// sees it fail aborts its NCCL communicator and tells its partners to abort theirs, since they would otherwise wait for
// ever.
#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mpi/balance/plan.hpp"
#include "mpi/transfer/communicator.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

using Buffers = ByMemory<std::span<std::byte>>;

/// A send to a partner and a receive from it, which run together.
struct SendRecv {
  Requests requests;
  std::size_t position = 0;  ///< Its position in NCCL's queue, from one. Zero if it does not use NCCL.
};

class Channel {
 public:
  /// Without `nccl`, MPI carries everything.
  Channel(const Communicator& comm, std::unique_ptr<Nccl> nccl, std::span<const int> partners)
      : comm_(comm), uses_nccl_(nccl != nullptr), nccl_(std::move(nccl)), partners_(uses_nccl_ ? partners.size() : 0) {
    for (std::size_t k = 0; k < partners_.size(); ++k) {
      partners_[k].rank = partners[k];
      comm_.receive({&partners_[k].final_status, 1}, partners[k], Tag::final_status, partners_[k].request);
    }
  }

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] bool uses_nccl() const { return uses_nccl_; }
  [[nodiscard]] std::size_t bytes_sent() const { return bytes_sent_; }

  /// Two partners must start their transfers in the same order.
  void start(SendRecv& sendrecv, int partner, const Buffers& out, const Buffers& in) {
    bytes_sent_ += out.host.size() + out.device.size();
    comm_.receive(in.host, partner, Tag::host_arrays, sendrecv.requests);
    comm_.send(out.host, partner, Tag::host_arrays, sendrecv.requests);
    sendrecv.position = 0;
    if (!uses_nccl_) {
      comm_.receive(in.device, partner, Tag::device_arrays, sendrecv.requests);
      comm_.send(out.device, partner, Tag::device_arrays, sendrecv.requests);
    } else if (!out.device.empty() || !in.device.empty()) {
      queue_.push_back({partner, out.device, in.device});
      sendrecv.position = ended_ + queue_.size();
      advance();
    }
  }

  [[nodiscard]] bool has_ended(SendRecv& sendrecv) const {
    return sendrecv.requests.have_ended() && (arrived(sendrecv) || !nccl_);
  }

  /// For a transfer that has ended, whether its device arrays arrived.
  [[nodiscard]] bool arrived(const SendRecv& sendrecv) const { return sendrecv.position <= ended_; }

  /// Polls NCCL, and starts the next queued transfer when one ends.
  void advance() {
    for (Partner& partner : partners_) {
      if (nccl_ && partner.request.have_ended() && partner.final_status == broken) abort_nccl();
    }
    try {
      while (nccl_ && !queue_.empty()) {
        if (!std::exchange(started_, true)) nccl_->start_sendrecv(queue_[0].partner, queue_[0].out, queue_[0].in);
        if (!nccl_->is_idle()) return;
        started_ = false;
        queue_.pop_front();
        ++ended_;
      }
    } catch (const std::exception& error) {
      failure_ = error.what();
      abort_nccl();
    }
  }

  /// Tells the partners that all of this rank's transfers have ended.
  void announce_done() {
    if (nccl_) send_final_status(done);
  }

  /// Waits for every partner's final status. Returns the NCCL communicator, or null if it was aborted.
  std::unique_ptr<Nccl> close() {
    status_sends_.wait();
    for (Partner& partner : partners_) partner.request.wait();
    return std::move(nccl_);
  }

  /// NCCL's error message, if it failed on this rank.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  static constexpr std::byte done{0};
  static constexpr std::byte broken{1};

  struct Partner {
    int rank = 0;
    std::byte final_status = done;
    Requests request;
  };

  struct NcclSendRecv {
    int partner;
    std::span<std::byte> out;
    std::span<std::byte> in;
  };

  void send_final_status(const std::byte& word) {
    for (const Partner& partner : partners_) comm_.send({&word, 1}, partner.rank, Tag::final_status, status_sends_);
  }

  void abort_nccl() {
    send_final_status(broken);
    nccl_.reset();
  }

  const Communicator& comm_;
  bool uses_nccl_;
  std::unique_ptr<Nccl> nccl_;
  std::vector<Partner> partners_;
  Requests status_sends_;
  std::deque<NcclSendRecv> queue_;
  bool started_ = false;
  std::size_t ended_ = 0;
  std::size_t bytes_sent_ = 0;
  std::string failure_;
};

}  // namespace batcheig::mpi
