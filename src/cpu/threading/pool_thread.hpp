// One of the library's own threads. It takes nothing over from the thread that starts it, and lasts until the process
// ends. One caller at a time gives it tasks.
#pragma once

#include <cstdint>

#include "cpu/threading/function_ref.hpp"
#include "cpu/threading/shared_state.hpp"

namespace batcheig::cpu {

/// Each has two cache lines to itself, since processors fetch them in pairs.
class alignas(128) PoolThread {
 public:
  /// Starts the thread unless it is running. Returns zero, or the error number of pthread_create.
  int start();

  /// Has the thread call task(argument). The offer ends with a withdraw() that succeeds, or else with wait().
  void offer(const FunctionRef<int>& task, int argument) {
    task_ = &task;
    argument_ = argument;
    state_.set(State::offered);
  }

  /// Takes the task back, unless the thread has begun it.
  bool withdraw() { return state_.change(State::offered, State::idle); }

  void wait() { state_.wait_for(State::idle); }

 private:
  enum class State : std::uint8_t { idle, offered, running };

  [[noreturn]] void serve();

  SharedState<State> state_;
  const FunctionRef<int>* task_ = nullptr;
  int argument_ = 0;
  bool is_started_ = false;
};

}  // namespace batcheig::cpu
