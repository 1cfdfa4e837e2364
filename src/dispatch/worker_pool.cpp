#include "dispatch/worker_pool.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include "core/failure.hpp"

namespace batcheig::dispatch {
namespace {

void fail_all(const Assignment& assignment, Status status) {
  for (core::Task& task : assignment.tasks) core::fail(task, assignment.settings->scalar, {status});
}

}  // namespace

WorkerPool::WorkerPool(core::Device& device) : device_(device), slots_(device.worker_count()) {}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  can_start_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool WorkerPool::try_borrow(Assignment& assignment) noexcept {
  const std::lock_guard lock(mutex_);
  if (queue_front_ != nullptr || !has_idle_worker()) return false;
  reserve_worker(assignment);
  return true;
}

void WorkerPool::run_borrowed(Assignment& assignment) noexcept {
  solve(assignment);
  const std::lock_guard lock(mutex_);
  finish(assignment);
  if (queue_front_ != nullptr) can_start_.notify_one();
}

void WorkerPool::post(Assignment& assignment) noexcept {
  std::unique_lock lock(mutex_);
  try {
    if (threads_.size() < std::min(posted_ + 1, slots_.size())) threads_.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    if (threads_.empty()) {
      fail_all(assignment, Status::out_of_memory);
      assignment.done = true;
      return;
    }
  }
  ++posted_;
  (queue_front_ == nullptr ? queue_front_ : queue_back_->next_in_queue) = &assignment;
  queue_back_ = &assignment;
  lock.unlock();
  can_start_.notify_one();
}

void WorkerPool::wait(const Assignment& assignment) noexcept {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return assignment.done; });
}

void WorkerPool::serve() noexcept {
  std::unique_lock lock(mutex_);
  while (true) {
    can_start_.wait(lock, [&] { return closing_ || (queue_front_ != nullptr && has_idle_worker()); });
    if (closing_) return;
    Assignment& assignment = *queue_front_;
    queue_front_ = assignment.next_in_queue;
    reserve_worker(assignment);
    lock.unlock();
    solve(assignment);
    lock.lock();
    --posted_;
    finish(assignment);
    finished_.notify_all();
  }
}

/// A worker that throws is in an unknown state, so the next assignment gets a new one.
void WorkerPool::solve(Assignment& assignment) noexcept {
  std::unique_ptr<core::Worker>& worker = slots_[assignment.worker].worker;
  try {
    if (!worker) worker = device_.make_worker();
    assignment.statistics = worker->solve(assignment.tasks, *assignment.settings);
  } catch (const std::bad_alloc&) {
    worker.reset();
    fail_all(assignment, Status::out_of_memory);
  } catch (const std::exception&) {
    worker.reset();
    fail_all(assignment, Status::device_failure);
  }
}

bool WorkerPool::has_idle_worker() const { return !std::ranges::all_of(slots_, &Slot::busy); }

/// Always the first idle worker: then a repeated call meets the same workers again, whose arenas already fit it.
void WorkerPool::reserve_worker(Assignment& assignment) {
  const auto slot = std::ranges::find(slots_, false, &Slot::busy);
  slot->busy = true;
  assignment.worker = slot - slots_.begin();
}

void WorkerPool::finish(Assignment& assignment) {
  slots_[assignment.worker].busy = false;
  assignment.done = true;
}

}  // namespace batcheig::dispatch
