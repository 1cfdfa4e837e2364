// The process's one budget of cores, shared by every solver and worker. A caller waits its turn for the cores that it
// needs, so that concurrent calls never oversubscribe the machine.
#pragma once

#include <cstddef>
#include <functional>

namespace batcheig::cpu {

/// The cores in the process's affinity mask.
int core_count();

/// The cores that the calling thread's OpenMP settings let it use.
int team_limit();

/// Calls work(item, thread) for each item of [0, items), starting them in order, on `threads` <= team_limit() threads
/// under which the BLAS is serial. `work` must not throw.
void run_on_team(int threads, std::size_t items, const std::function<void(std::size_t, int)>& work);

/// Calls `work` on this thread, while the BLAS has all the cores.
void run_with_threaded_blas(const std::function<void()>& work);

}  // namespace batcheig::cpu
