// The front end's own copy of a caller's communicator, and the few things that it does with MPI.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace batcheig::mpi {

/// Throws std::runtime_error for an error code. MPI returns one only if the communicator's error handler does not
/// abort.
void require_success(int code);

/// Messages that are under way.
class Requests {
 public:
  [[nodiscard]] MPI_Request* add() { return &requests_.emplace_back(); }
  [[nodiscard]] bool have_ended();
  void wait();

 private:
  std::vector<MPI_Request> requests_;
};

enum class Tag : int { header, ready, host_arrays, device_arrays, failure_text, final_status };

/// MPI counts in an int, so longer messages go in pieces.
inline constexpr std::size_t longest_message = std::size_t{1} << 30U;

class Communicator {
 public:
  /// These two are collective, and so is the destructor.
  static Communicator duplicate(MPI_Comm comm);
  [[nodiscard]] Communicator on_this_node() const;

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// These start a message, whose size both ends must know. Nothing is sent for an empty one.
  void send(std::span<const std::byte> bytes, int to, Tag tag, Requests& requests) const;
  void receive(std::span<std::byte> bytes, int from, Tag tag, Requests& requests) const;

  template <class Value>
  [[nodiscard]] std::vector<Value> allgather(const Value& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> all(size_);
    require_success(MPI_Allgather(&mine, sizeof(Value), MPI_BYTE, all.data(), sizeof(Value), MPI_BYTE, comm_));
    return all;
  }

  /// The numbers of all ranks, one rank after the other.
  [[nodiscard]] std::vector<double> concatenate(std::span<const double> mine) const;

  /// Calls `answer` on each rank and gathers the results. If it throws on any rank, all ranks throw that error, with
  /// the rank in its message.
  template <class Answer>
  auto ask(const Answer& answer) const {
    struct Reply {
      Fault fault = Fault::none;
      std::invoke_result_t<Answer> value{};
    } mine;
    std::string message;
    try {
      mine.value = answer();
    } catch (...) {
      mine.fault = describe_current_exception(message);
    }
    std::vector<std::invoke_result_t<Answer>> values;
    for (const Reply& reply : allgather(mine)) {
      if (reply.fault != Fault::none) raise(reply.fault, static_cast<int>(values.size()), message);
      values.push_back(reply.value);
    }
    return values;
  }

  /// The same for an action that returns nothing.
  template <class Action>
  void agree_on(const Action& action) const {
    ask([&] {
      action();
      return char{};
    });
  }

 private:
  enum class Fault : std::uint8_t { none, misuse, unavailable, out_of_memory, other };

  explicit Communicator(MPI_Comm owned);

  static Fault describe_current_exception(std::string& message);
  [[noreturn]] void raise(Fault fault, int rank, std::string message) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace batcheig::mpi
