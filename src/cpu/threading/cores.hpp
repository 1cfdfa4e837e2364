// The process's one budget of cores, shared by every solver and worker. A caller waits its turn for the cores that it
// needs, so that concurrent calls never oversubscribe the machine.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/threading/function_ref.hpp"

namespace batcheig::cpu {

/// The cores in the process's affinity mask.
int core_count();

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

/// Calls work(item, thread) for each item of [0, items), starting them in order, on `threads` <= team_limit() threads
/// under which the BLAS is serial. `work` must not throw.
void run_on_team(int threads, std::size_t items, FunctionRef<std::size_t, int> work);

enum class Blas : std::uint8_t { serial, threaded };

/// Calls `work`, which must not throw, with team_limit() cores held for share_out and, if asked, for the BLAS.
void run_alone(Blas blas, FunctionRef<> work);

/// Calls work(item) for each item of [0, items), with the BLAS serial: on the cores that run_alone holds for this
/// thread, or in a plain loop under run_on_team. `work` must not throw.
void share_out(int items, FunctionRef<int> work);

}  // namespace batcheig::cpu
