// The OpenMP functions that the library calls, for the drop-in's solver, which loads no OpenMP runtime. The library
// opens no team and only asks for limits. The drop-in gives it the program's thread count with each call.
#include <sched.h>

#include <array>
#include <climits>

namespace {

using Mask = std::array<cpu_set_t, 8>;

/// The drop-in loads this library on a thread that may use all the process's cores. They are the one place.
const Mask cores = [] {
  Mask mask{};
  sched_getaffinity(0, sizeof(Mask), mask.data());
  return mask;
}();

}  // namespace

extern "C" {

int omp_get_active_level() { return 0; }
int omp_get_max_active_levels() { return 1; }
int omp_get_max_threads() { return 1; }
int omp_get_thread_limit() { return INT_MAX; }
void omp_set_num_threads(int /*threads*/) {}

int omp_get_num_places() { return 1; }
int omp_get_place_num_procs(int /*place*/) { return CPU_COUNT_S(sizeof(Mask), cores.data()); }

void omp_get_place_proc_ids(int /*place*/, int* ids) {
  for (int core = 0; core < int{CHAR_BIT * sizeof(Mask)}; ++core) {
    if (CPU_ISSET_S(core, sizeof(Mask), cores.data())) *ids++ = core;
  }
}
}
