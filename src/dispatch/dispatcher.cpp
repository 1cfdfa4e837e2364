#include "dispatch/dispatcher.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

namespace batcheig::dispatch {
namespace {

thread_local bool is_solving = false;

/// A caller that would wait anyway spares a worker the wait, and can then be merged with others.
void pass_fence(Call& call) {
  if (call.fence == nullptr) return;
  try {
    call.fence->wait();
    call.fence.reset();
  } catch (const std::exception&) {
    // The workers meet the same failure, and have tasks to report it with.
  }
}

}  // namespace

Dispatcher::Dispatcher(const DeviceSet& device_set, const Policy& policy)
    : device_set_(device_set),
      queue_limit_(policy.queue_limit),
      scheduler_(device_set, policy.coalesce),
      slots_(scheduler_.worker_count()) {
  if (policy.trace_file != nullptr) trace_.emplace(policy.trace_file, device_set);
  for (std::unique_ptr<WorkerSlot>& slot : slots_) slot = std::make_unique<WorkerSlot>();
  start_listening(device_set[0].backend());
}

Dispatcher::~Dispatcher() {
  close();
  stop_listening();
}

/// Starts all the work that can start, and tells of the calls that have ended. Returns the first assignment that the
/// current thread `keeps` for itself, if any.
template <class Keeps>
Assignment* Dispatcher::hand_out(std::size_t preferred, Keeps keeps) {
  Assignment* kept = nullptr;
  while (Assignment* assignment = scheduler_.next(preferred)) {
    if (kept == nullptr && keeps(*assignment)) {
      kept = assignment;
    } else {
      give_to_thread(*assignment);
    }
  }
  while (Call* call = scheduler_.take_ended()) {
    jobs_ -= call->is_job ? 1 : 0;
    call->ended.notify_all();
    any_ended_.notify_all();
  }
  return kept;
}

void Dispatcher::hand_out_all() {
  hand_out(Scheduler::no_worker, [](const Assignment&) { return false; });
}

void Dispatcher::run(Call& call) {
  pass_fence(call);
  Lock lock(mutex_);
  call.is_job = false;
  admit(call);
  const auto is_own = [&](const Assignment& assignment) { return &assignment.call() == &call; };
  for (std::size_t worker = Scheduler::no_worker; Assignment* own = hand_out(worker, is_own); worker = own->worker) {
    carry_out(*own, lock);
  }
  call.ended.wait(lock, [&] { return call.unfinished == 0; });
}

void Dispatcher::submit(Call& call) {
  Lock lock(mutex_);
  any_ended_.wait(lock, [&] { return jobs_ < queue_limit_; });
  call.is_job = true;
  admit(call);
  ++jobs_;
  hand_out_all();
}

/// Once the process is exiting, the libraries under any other thread may be unloaded at any moment.
void Dispatcher::admit(Call& call) {
  scheduler_.add(call);
  if (exiting_thread_ && (call.is_job || exiting_thread_ != std::this_thread::get_id())) scheduler_.cancel(call);
}

void Dispatcher::wait(Call& call) {
  Lock lock(mutex_);
  call.ended.wait(lock, [&] { return call.unfinished == 0; });
}

bool Dispatcher::wait_for(Call& call, std::chrono::duration<double> timeout) {
  // The clock's count of nanoseconds would overflow.
  constexpr std::chrono::duration<double> longest = std::chrono::years(100);
  Lock lock(mutex_);
  if (!(timeout.count() > 0)) return call.unfinished == 0;
  return call.ended.wait_for(lock, std::min(timeout, longest), [&] { return call.unfinished == 0; });
}

void Dispatcher::cancel(Call& call) {
  const Lock lock(mutex_);
  if (call.unfinished == 0) return;
  scheduler_.cancel(call);
  hand_out_all();
}

void Dispatcher::give_to_thread(Assignment& assignment) {
  WorkerSlot& slot = *slots_[assignment.worker];
  try {
    if (!slot.thread.joinable()) slot.thread = std::thread(&Dispatcher::serve, this, assignment.worker);
  } catch (const std::exception&) {
    return scheduler_.finish(assignment, {.kind = Result::Kind::out_of_memory});
  }
  slot.work = &assignment;
  slot.has_work.notify_one();
}

void Dispatcher::serve(std::size_t worker) {
  Lock lock(mutex_);
  WorkerSlot& slot = *slots_[worker];
  const auto is_own = [&](const Assignment& assignment) { return assignment.worker == worker; };
  while (true) {
    slot.has_work.wait(lock, [&] { return slot.work != nullptr || closed_; });
    if (slot.work == nullptr) return;
    carry_out(*slot.work, lock);
    slot.work = hand_out(worker, is_own);
  }
}

void Dispatcher::carry_out(Assignment& assignment, Lock& lock) {
  lock.unlock();
  const Trace::Clock::time_point start = Trace::Clock::now();
  is_solving = true;
  Result result = solve(assignment);
  is_solving = false;
  result.seconds = std::chrono::duration<double>(Trace::Clock::now() - start).count();
  if (trace_) trace_->record(assignment, start, result);
  lock.lock();
  scheduler_.finish(assignment, result);
}

/// A worker that throws is in an unknown state, so the next assignment gets a new one.
Result Dispatcher::solve(Assignment& assignment) noexcept {
  core::Device& device = device_set_[assignment.device];
  std::unique_ptr<core::Worker>& worker = slots_[assignment.worker]->worker;
  core::Settings settings = assignment.call().settings;
  if (assignment.parts.size() > 1) settings.progress = nullptr;
  settings.tasks_on_device = assignment.parts.front().total;
  try {
    if (assignment.call().fence) assignment.call().fence->wait();
    if (!worker) worker = device.make_worker();
    const core::GroupStatistics statistics = worker->solve(assignment.tasks(), settings);
    if (settings.goal != core::Goal::factors) count_solved(device.backend(), assignment.tasks());
    return {.statistics = statistics};
  } catch (const std::bad_alloc&) {
    worker.reset();
    return {.kind = Result::Kind::out_of_memory};
  } catch (const std::exception&) {
    worker.reset();
    return {.kind = device.is_lost() ? Result::Kind::device_lost : Result::Kind::failed};
  }
}

void Dispatcher::release_workspace() {
  std::vector<std::unique_ptr<core::Worker>> idle(slots_.size());
  {
    const Lock lock(mutex_);
    for (std::size_t worker = 0; worker < slots_.size(); ++worker) {
      if (scheduler_.is_idle(worker)) idle[worker] = std::move(slots_[worker]->worker);
    }
  }
  idle.clear();
  for (std::size_t device = 0; device < device_set_.size(); ++device) device_set_[device].release_workspace();
}

void Dispatcher::close() {
  Lock lock(mutex_);
  any_ended_.wait(lock, [&] { return scheduler_.calls().empty(); });
  closed_ = true;
  lock.unlock();
  for (const std::unique_ptr<WorkerSlot>& slot : slots_) {
    slot->has_work.notify_one();
    if (slot->thread.joinable()) slot->thread.join();
    slot->worker.reset();
  }
  trace_.reset();
}

void Dispatcher::before_exit() {
  Lock lock(mutex_);
  if (closed_) return;
  exiting_thread_ = std::this_thread::get_id();
  for (Call* call : std::vector(scheduler_.calls().begin(), scheduler_.calls().end())) scheduler_.cancel(*call);
  hand_out_all();
  // A signal handler that calls exit() never returns to the solve that it has interrupted.
  if (!is_solving) any_ended_.wait(lock, [&] { return scheduler_.calls().empty(); });
}

/// A child has none of the threads. It can neither join them nor destroy what they were using, so all that is leaked.
void Dispatcher::after_fork(bool in_child) {
  const Lock lock(mutex_, std::adopt_lock);
  if (!in_child) return;
  for (std::unique_ptr<WorkerSlot>& slot : slots_)
    static_cast<void>(std::exchange(slot, std::make_unique<WorkerSlot>()).release());
  new (&any_ended_) std::condition_variable;
  scheduler_.abandon();
  while (Call* call = scheduler_.take_ended()) new (&call->ended) std::condition_variable;
  jobs_ = 0;
  if (trace_) trace_->stop();
}

}  // namespace batcheig::dispatch
