// Sharing the host's cores.
#pragma once

#include <functional>

namespace bench {

/// The cores of the affinity mask, or OMP_NUM_THREADS.
int core_count();

/// Calls body(index, thread) for every index below `count`, in order as threads come free. Passes on an exception.
void parallel_for(int count, int threads, const std::function<void(int index, int thread)>& body);

/// Ends the threads of parallel_for. They would spin for some milliseconds, on cores that the next timing needs.
void dismiss_idle_threads();

/// Keeps OpenBLAS on the calling thread for a scope.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int previous_threads_ = 0;
};

}  // namespace bench
