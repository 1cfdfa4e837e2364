#include "solver_library.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "fork_guard.hpp"

namespace batcheig::lapack {
namespace {

using Mask = std::array<cpu_set_t, 8>;

// Threads that come at once all call dlopen, which loads the library only for the first.
std::atomic<const Interface*> solver;
std::atomic<bool> load_has_failed;
Mask cores_at_start;

[[gnu::constructor]] void at_start() { sched_getaffinity(0, sizeof(Mask), cores_at_start.data()); }

/// The solver takes its cores from the thread that loads it, which the program may have pinned by now.
class OnAllCores {
 public:
  OnAllCores() {
    sched_getaffinity(0, sizeof(Mask), own_.data());
    sched_setaffinity(0, sizeof(Mask), cores_at_start.data());
  }

  OnAllCores(const OnAllCores&) = delete;
  OnAllCores& operator=(const OnAllCores&) = delete;
  ~OnAllCores() { sched_setaffinity(0, sizeof(Mask), own_.data()); }

 private:
  Mask own_{};
};

/// On the heap, since dlopen needs most of a small thread's stack.
struct Paths {
  std::array<char, PATH_MAX> path;
  std::array<char, PATH_MAX> real;
};

/// Beside the drop-in's real file. Its own name may be a link, or relative to a folder that the program has left.
const char* solver_path(Paths& room) {
  auto& [path, real] = room;
  Dl_info drop_in;
  void* handle = nullptr;
  dladdr1(&solver, &drop_in, &handle, RTLD_DL_LINKMAP);
  dlinfo(handle, RTLD_DI_ORIGIN, real.data());
  const char* const file = basename(drop_in.dli_fname);
  if (std::snprintf(path.data(), path.size(), "%s/%s", real.data(), file) >= PATH_MAX) return path.data();
  if (realpath(path.data(), real.data()) == nullptr) real = path;
  const auto folder_length = static_cast<int>(basename(real.data()) - real.data());
  std::snprintf(path.data(), path.size(), "%.*s%s", folder_length, real.data(), BATCHEIG_SOLVER_FILE);
  return path.data();
}

const Interface* interface_in(void* handle) { return static_cast<const Interface*>(dlsym(handle, interface_symbol)); }

/// A program that calls batcheig itself shares its library with the drop-in, and so its cores and its GPU's memory.
const Interface* programs_own_solver() {
  if (const Interface* const global = interface_in(RTLD_DEFAULT)) return global;
  void* const handle = dlopen(BATCHEIG_LIBRARY_FILE, RTLD_LAZY | RTLD_NOLOAD);
  return handle == nullptr ? nullptr : interface_in(handle);
}

const Interface* find_or_load() {
  const ForkGuard guard;
  if (const Interface* const own = programs_own_solver()) return own;
  auto* const paths = static_cast<Paths*>(std::calloc(1, sizeof(Paths)));
  if (paths == nullptr) return nullptr;
  const OnAllCores affinity;
  void* const handle = dlopen(solver_path(*paths), RTLD_NOW | RTLD_LOCAL);
  std::free(paths);
  return handle == nullptr ? nullptr : interface_in(handle);
}

}  // namespace

const Interface* load_solver() {
  if (solver != nullptr || load_has_failed) return solver;
  const Interface* const found = find_or_load();
  const char* const cause = dlerror();
  if (found == nullptr && !load_has_failed.exchange(true)) {
    std::fprintf(stderr, "batcheig: the drop-in cannot load its solver: %s\n",
                 cause != nullptr ? cause : "out of memory");
  }
  const Interface* none = nullptr;
  solver.compare_exchange_strong(none, found);
  return solver;
}

const Interface* loaded_solver() { return solver != nullptr ? solver.load() : programs_own_solver(); }

}  // namespace batcheig::lapack
