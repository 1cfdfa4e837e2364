// The workers of one device, and the threads that drive them.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "core/device.hpp"

namespace batcheig::dispatch {

/// A group on its way through a pool. Its owner must keep it in place until it is done.
struct Assignment {
  std::span<core::Task> tasks;
  const core::Settings* settings = nullptr;

  // Written by the pool.
  core::GroupStatistics statistics{};
  std::size_t worker = 0;
  bool done = false;
  Assignment* next_in_queue = nullptr;
};

/// Workers and threads are made when they are first needed. Whatever goes wrong becomes the status of the tasks, so
/// an assignment always gets done. All members may be called from any thread.
class WorkerPool {
 public:
  explicit WorkerPool(core::Device& device);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Reserves a worker for run_borrowed, if one is idle and nothing is queued.
  bool try_borrow(Assignment& assignment) noexcept;

  /// Solves on the calling thread, and gives the worker back.
  void run_borrowed(Assignment& assignment) noexcept;

  /// Queues the assignment for the pool's threads, first come, first served.
  void post(Assignment& assignment) noexcept;

  void wait(const Assignment& assignment) noexcept;

 private:
  struct Slot {
    std::unique_ptr<core::Worker> worker;
    bool busy = false;
  };

  void serve() noexcept;
  void solve(Assignment& assignment) noexcept;

  // These need the lock.
  [[nodiscard]] bool has_idle_worker() const;
  void reserve_worker(Assignment& assignment);
  void finish(Assignment& assignment);

  core::Device& device_;
  std::mutex mutex_;
  std::condition_variable can_start_;
  std::condition_variable finished_;
  std::vector<Slot> slots_;
  std::vector<std::thread> threads_;
  Assignment* queue_front_ = nullptr;
  Assignment* queue_back_ = nullptr;
  std::size_t posted_ = 0;  ///< Queued, or running on the pool's threads.
  bool closing_ = false;
};

}  // namespace batcheig::dispatch
