// What concerns the whole process: its exit, its forks, and the count of what it has solved.
#pragma once

#include <span>

#include "batcheig/types.hpp"
#include "core/task.hpp"

namespace batcheig::dispatch {

/// Something with threads of its own. It is told of exit and fork from start_listening() until stop_listening().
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

/// For the line that BATCHEIG_REPORT=1 prints at exit. Tasks that were cancelled do not count.
void count_solved(Backend backend, std::span<const core::Task> tasks);

}  // namespace batcheig::dispatch
