#include "cpu/threading/cores.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

// Weak, so that they are null under another BLAS.
extern "C" {
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace batcheig::cpu {
namespace {

thread_local int thread_limit = 0;
thread_local int cores_to_share = 1;

/// OpenBLAS's pthread build ignores OpenMP's settings, and has one thread count for the whole process.
bool blas_has_own_threads() {
  constexpr int pthread_build = 1;
  return openblas_get_parallel != nullptr && openblas_get_parallel() == pthread_build;
}

/// A forked child would wait forever for its parent's idle OpenMP threads. They start again when they are needed.
void stop_idle_threads() { omp_pause_resource_all(omp_pause_soft); }
[[maybe_unused]] const int fork_handler = pthread_atfork(stop_idle_threads, nullptr, nullptr);

class Budget {
 public:
  /// Never destroyed, so that a static destructor may still solve.
  static Budget& of_process() {
    static auto* const budget = new Budget;
    return *budget;
  }

  /// First come, first served, or a stream of small requests would starve a large one.
  void take(int cores, Blas blas) {
    std::unique_lock lock(mutex_);
    const std::uint64_t ticket = next_ticket_++;
    changed_.wait(lock, [&] { return ticket == now_serving_ && in_use_ + cores <= core_count(); });
    ++now_serving_;
    in_use_ += cores;
    if (blas == Blas::serial && blas_threads_to_restore_ == 0 && blas_has_own_threads()) {
      blas_threads_to_restore_ = openblas_get_num_threads();
      openblas_set_num_threads(1);
    }
    changed_.notify_all();
  }

  void give_back(int cores) {
    const std::lock_guard lock(mutex_);
    in_use_ -= cores;
    if (in_use_ == 0 && blas_threads_to_restore_ != 0) {
      openblas_set_num_threads(blas_threads_to_restore_);
      blas_threads_to_restore_ = 0;
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t now_serving_ = 0;
  int in_use_ = 0;
  int blas_threads_to_restore_ = 0;
};

class Lease {
 public:
  Lease(int cores, Blas blas) : cores_(cores) { Budget::of_process().take(cores, blas); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { Budget::of_process().give_back(cores_); }

 private:
  int cores_;
};

/// Sets the calling thread's OpenMP thread count, which an OpenMP BLAS follows, for a scope.
class OpenMpThreads {
 public:
  explicit OpenMpThreads(int threads) { omp_set_num_threads(threads); }
  OpenMpThreads(const OpenMpThreads&) = delete;
  OpenMpThreads& operator=(const OpenMpThreads&) = delete;
  ~OpenMpThreads() { omp_set_num_threads(outer_); }

 private:
  int outer_ = omp_get_max_threads();
};

/// Lowers the count of a BLAS's own threads for a scope. A lease makes that safe: it has every core, or the count is 1.
class OwnBlasThreads {
 public:
  explicit OwnBlasThreads(int most) {
    if (!blas_has_own_threads() || openblas_get_num_threads() <= most) return;
    outer_ = openblas_get_num_threads();
    openblas_set_num_threads(most);
  }
  OwnBlasThreads(const OwnBlasThreads&) = delete;
  OwnBlasThreads& operator=(const OwnBlasThreads&) = delete;
  ~OwnBlasThreads() {
    if (outer_ != 0) openblas_set_num_threads(outer_);
  }

 private:
  int outer_ = 0;
};

void loop_in_parallel(int threads, std::size_t items, FunctionRef<std::size_t, int> work) {
  const OpenMpThreads serial_blas(1);
  // OpenMP would allocate even a team of one, and anew each time.
  if (threads == 1) {
    for (std::size_t item = 0; item < items; ++item) work(item, 0);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    omp_set_num_threads(1);  // A list in OMP_NUM_THREADS keeps a team from inheriting that.
#pragma omp for schedule(dynamic) nowait
    for (std::size_t item = 0; item < items; ++item) work(item, omp_get_thread_num());
  }
}

}  // namespace

int core_count() {
  static const int count = omp_get_num_procs();
  return count;
}

int team_limit() {
  const bool may_start_a_team = omp_get_active_level() < omp_get_max_active_levels();
  return may_start_a_team ? std::min(thread_limit > 0 ? thread_limit : omp_get_max_threads(), core_count()) : 1;
}

ThreadLimit::ThreadLimit(int threads) : outer_(thread_limit) {
  if (threads > 0) thread_limit = threads;
}

ThreadLimit::~ThreadLimit() { thread_limit = outer_; }

void run_on_team(int threads, std::size_t items, FunctionRef<std::size_t, int> work) {
  const Lease lease(threads, Blas::serial);
  loop_in_parallel(threads, items, work);
}

void run_alone(Blas blas, FunctionRef<> work) {
  const int cores = team_limit();
  const int blas_threads = blas == Blas::threaded ? cores : 1;
  // One thread count for the whole process cannot also serve another caller's team.
  const Lease lease(blas == Blas::threaded && blas_has_own_threads() ? core_count() : cores, blas);
  const OwnBlasThreads own_threads(blas_threads);
  const OpenMpThreads openmp_threads(blas_threads);
  cores_to_share = cores;
  work();
  cores_to_share = 1;
}

void share_out(int items, FunctionRef<int> work) {
  const int cores = std::exchange(cores_to_share, 1);
  const OwnBlasThreads serial_blas(1);
  // OpenMP ends the threads that a smaller team leaves out, so a few items get the whole team too.
  loop_in_parallel(items > 1 ? cores : 1, items, [&](std::size_t item, int) { work(static_cast<int>(item)); });
  cores_to_share = cores;
}

}  // namespace batcheig::cpu
