// What concerns the whole process: its exit, its forks, and the count of what it has solved.
#pragma once

#include <mutex>
#include <span>

#include "batcheig/types.hpp"
#include "core/outcomes.hpp"

namespace batcheig::dispatch {

/// Something with threads or locks. It is told of exit and fork from start_listening() until stop_listening().
class ProcessListener {
 public:
  virtual ~ProcessListener() = default;

  /// Runs before CUDA and the BLAS shut down, provided that they were started before start_listening().
  virtual void before_exit() = 0;
  virtual void before_fork() = 0;
  virtual void after_fork(bool in_child) = 0;

 protected:
  void start_listening(Backend backend);
  void stop_listening();
};

/// A mutex that no other thread holds during a fork, so that the child can use what it guards.
class ForkSafeMutex final : private ProcessListener {
 public:
  ForkSafeMutex() { start_listening(Backend::cpu); }
  ~ForkSafeMutex() override { stop_listening(); }

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  void before_exit() override {}
  void before_fork() override { lock(); }
  void after_fork(bool /*in_child*/) override { unlock(); }

  std::mutex mutex_;
};

/// For the line that BATCHEIG_REPORT=1 prints at exit. Problems that were cancelled do not count.
void count_solved(Backend backend, std::span<const core::Outcome> outcomes);

/// Prints a warning, the first time that any solver loses this GPU.
void warn_of_lost_gpu(core::Location gpu, const char* cause);

}  // namespace batcheig::dispatch
