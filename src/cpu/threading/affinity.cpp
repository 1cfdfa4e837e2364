// Which cores the launcher gave the process.
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

/// One cpu_set_t has room for only 1024 cores.
using Mask = std::array<cpu_set_t, 8>;

Mask first_thread_mask() {
  Mask mask{};
  sched_getaffinity(getpid(), sizeof(Mask), mask.data());
  return mask;
}

/// Read when the library is loaded, before the program can pin its threads.
Mask& mask_at_load() {
  static Mask mask = first_thread_mask();
  return mask;
}
[[maybe_unused]] const Mask& read_at_load = mask_at_load();

/// Under OMP_PROC_BIND, libgomp has pinned the first thread earlier still. Its places are the cores that it found.
void add_openmp_places(Mask& mask) {
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET_S(core, sizeof(Mask), mask.data());
  }
}

struct ProcessCores {
  Mask mask;
  int count;
};

const ProcessCores& process_cores() {
  static ProcessCores cores;
  static std::once_flag once;  // Unlike the guard of a static, it survives a fork by another thread.
  std::call_once(once, [] {
    cores.mask = mask_at_load();
    add_openmp_places(cores.mask);
    cores.count = std::max(1, CPU_COUNT_S(sizeof(Mask), cores.mask.data()));
  });
  return cores;
}

}  // namespace

int core_count() { return process_cores().count; }

void use_process_cores(pthread_t thread) { pthread_setaffinity_np(thread, sizeof(Mask), process_cores().mask.data()); }

}  // namespace batcheig::cpu
