// The process's one budget of cores, shared by every solver and worker. A caller waits its turn for the cores that it
// needs, so that concurrent calls never oversubscribe the machine.
//
// A team is the calling thread and some of the library's own; OpenMP is only asked for the caller's limits. Work runs
// in the default floating-point environment, with a serial BLAS. It must not throw, nor start another team.
#pragma once

#include <pthread.h>

#include <cstddef>

#include "cpu/threading/function_ref.hpp"

namespace batcheig::cpu {

/// The cores that the launcher gave the process, however its threads have been pinned since.
int core_count();

/// Lets one of the library's own threads run on all those cores. It has inherited the affinity of its creator.
void use_process_cores(pthread_t thread = pthread_self());

/// The cores that the calling thread may use: as many as its ThreadLimit says, or else its OpenMP settings.
int team_limit();

/// Stands in for the calling thread's OpenMP thread count during a scope, unless `threads` is zero.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int outer_;
};

/// Calls work(item, thread) for each item of [0, items), roughly in order, on up to `threads` <= team_limit() threads.
/// The team is smaller if threads or their memory cannot be had. If not even one can, it throws before any work.
void run_on_team(int threads, std::size_t items, FunctionRef<std::size_t, int> work);

/// Calls `work` with up to team_limit() cores held for share_out. It throws as run_on_team does.
void run_alone(FunctionRef<> work);

/// Calls work(item) for each item of [0, items): on the cores that run_alone holds for this thread, or else in a plain
/// loop. Item k < shared_cores() goes to thread k unless that is late, so its data stays in one cache from call to
/// call.
void share_out(int items, FunctionRef<int> work);

/// The threads that share_out has on this thread.
int shared_cores();

}  // namespace batcheig::cpu
