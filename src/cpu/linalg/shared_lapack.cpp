// The BLAS runtime over a shared LAPACK, which the program uses too, and which may be another one at each run.
// Most need nothing: they are safe for any number of threads, and follow OpenMP's thread count. OpenBLAS needs all
// this.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "cpu/linalg/openblas_buffer.hpp"
#include "cpu/threading/blas_runtime.hpp"

// Weak, so that they are null under another BLAS.
extern "C" {
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
}

namespace batcheig::cpu::blas {
namespace {

/// Numbered as openblas_get_parallel does.
enum class OpenBlas { absent = -1, serial, pthreads, openmp };

OpenBlas openblas() { return openblas_get_parallel == nullptr ? OpenBlas::absent : OpenBlas{openblas_get_parallel()}; }

/// Calls hold it for reading. A fork holds it for writing, or the child might find OpenBLAS's own lock taken. So does
/// each call of a serial OpenBLAS, which may have no locks at all.
const pthread_rwlock_t unlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t calls = unlocked;

[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { pthread_rwlock_wrlock(&calls); }, [] { pthread_rwlock_unlock(&calls); }, [] { calls = unlocked; });

constexpr int most_callers_of_any_build = 1024;

/// OpenBLAS has a table of twice MAX_THREADS buffers, and its own threads may hold half of them.
int most_callers() {
  constexpr std::string_view key = "MAX_THREADS=";
  constexpr int least_of_any_build = 25;
  const char* setting = std::strstr(openblas_get_config(), key.data());
  if (setting == nullptr) return least_of_any_build;
  return std::clamp(std::atoi(setting + key.size()), 1, most_callers_of_any_build);
}

/// OpenBLAS retries an allocation for ever, but keeps its buffers. So we take them all once, each when it is seen to
/// fit. Returns how many there are.
int allocate_buffers(int existing, int wanted) {
  std::array<void*, most_callers_of_any_build> taken;
  int count = 0;
  for (; count < wanted; ++count) {
    if (count >= existing) {
      void* trial = map_leaving_room(openblas_buffer_bytes);
      if (trial == nullptr) break;
      munmap(trial, openblas_buffer_bytes);
    }
    taken[count] = blas_memory_alloc(0);
  }
  for (void* buffer : std::span(taken).first(count)) blas_memory_free(buffer);
  return count;
}

int prepare_buffers(int wanted) {
  static int existing = 0;
  if (blas_memory_alloc == nullptr) return wanted;
  if (existing < wanted) existing = allocate_buffers(existing, wanted);
  return std::min(existing, wanted);
}

int programs_thread_count = 1;

}  // namespace

int prepare_for_threads(int threads) {
  if (openblas() == OpenBlas::absent) return threads;
  if (openblas() == OpenBlas::serial) return prepare_buffers(1) == 1 ? threads : 0;
  static const int most = most_callers();
  return prepare_buffers(std::min(threads, most));
}

/// OpenBLAS's pthread build ignores OpenMP's settings, and has one thread count for the whole process.
void begin_use() {
  if (openblas() != OpenBlas::pthreads) return;
  programs_thread_count = openblas_get_num_threads();
  if (programs_thread_count != 1) openblas_set_num_threads(1);
}

/// A count that the program has set meanwhile stays.
void end_use() {
  if (programs_thread_count != 1 && openblas_get_num_threads() == 1) openblas_set_num_threads(programs_thread_count);
}

CallGuard::CallGuard() {
  if (openblas() == OpenBlas::absent) return;
  (openblas() == OpenBlas::serial ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&calls);
}

CallGuard::~CallGuard() {
  if (openblas() != OpenBlas::absent) pthread_rwlock_unlock(&calls);
}

}  // namespace batcheig::cpu::blas
