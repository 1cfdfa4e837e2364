#include "cpu/cores.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>

// Weak, so that they are null under another BLAS.
extern "C" {
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace batcheig::cpu {
namespace {

enum class Blas { serial, threaded };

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

}  // namespace

int core_count() {
  static const int count = omp_get_num_procs();
  return count;
}

int team_limit() {
  const bool may_start_a_team = omp_get_active_level() < omp_get_max_active_levels();
  return may_start_a_team ? std::min(omp_get_max_threads(), core_count()) : 1;
}

void run_on_team(int threads, std::size_t items, const std::function<void(std::size_t, int)>& work) {
  const Lease lease(threads, Blas::serial);
#pragma omp parallel num_threads(threads)
  {
    // An OpenMP BLAS would otherwise start a team of its own under a team of one. The setting ends with the region.
    omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
    for (std::size_t item = 0; item < items; ++item) work(item, omp_get_thread_num());
  }
}

void run_with_threaded_blas(const std::function<void()>& work) {
  const Lease lease(core_count(), Blas::threaded);
  work();
}

}  // namespace batcheig::cpu
