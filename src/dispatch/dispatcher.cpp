#include "dispatch/dispatcher.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <typeinfo>
#include <utility>

namespace batcheig::dispatch {
namespace {

thread_local bool is_solving = false;

}  // namespace

Dispatcher::Dispatcher(const DeviceSet& devices, const Policy& policy)
    : devices_(devices),
      queue_limit_(policy.queue_limit),
      adopt_thread_(policy.adopt_thread),
      scheduler_(devices, policy.coalesce),
      workers_(scheduler_.worker_count()),
      threads_(std::make_unique<Threads>()) {
  if (policy.trace_file != nullptr) trace_.emplace(policy.trace_file, devices);
  ready_.reserve(workers_.size());
  start_listening(devices[0].backend());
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
    call->changed.notify_all();
    any_ended_.notify_all();
  }
  return kept;
}

void Dispatcher::hand_out_all() {
  hand_out(Scheduler::no_worker, [](const Assignment&) { return false; });
}

void Dispatcher::run(Call& call) {
  Lock lock(mutex_);
  call.is_job = false;
  admit(call);
  const auto is_own = [&](const Assignment& assignment) { return &assignment.call() == &call; };
  for (std::size_t worker = Scheduler::no_worker;;) {
    Assignment* own = hand_out(worker, is_own);
    call.changed.wait(lock,
                      [&] { return own != nullptr || (own = take_ready(&call)) != nullptr || call.unfinished == 0; });
    if (own == nullptr) return;
    worker = own->worker;
    carry_out(*own, lock);
  }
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
  call.changed.wait(lock, [&] { return call.unfinished == 0; });
}

bool Dispatcher::wait_for(Call& call, std::chrono::duration<double> timeout) {
  // The clock's count of nanoseconds would overflow.
  constexpr std::chrono::duration<double> longest = std::chrono::years(100);
  Lock lock(mutex_);
  if (!(timeout.count() > 0)) return call.unfinished == 0;
  return call.changed.wait_for(lock, std::min(timeout, longest), [&] { return call.unfinished == 0; });
}

void Dispatcher::cancel(Call& call) {
  const Lock lock(mutex_);
  if (call.unfinished == 0) return;
  scheduler_.cancel(call);
  hand_out_all();
}

/// If no further thread can start, the assignment waits for one that there is, or for the caller that waits for it.
void Dispatcher::give_to_thread(Assignment& assignment) {
  try {
    if (ready_.size() >= threads_->idle) {
      threads_->all.emplace_back(&Dispatcher::serve, this);
      ++threads_->idle;
      if (adopt_thread_ != nullptr) adopt_thread_(threads_->all.back());
    }
  } catch (const std::exception& error) {
    if (threads_->all.empty() && assignment.call().is_job) {
      return scheduler_.finish(assignment, {.kind = Result::Kind::no_thread,
                                            .cause = std::string("no thread could be started: ") + error.what()});
    }
    assignment.call().changed.notify_all();
  }
  ready_.push_back(&assignment);
  threads_->has_work.notify_one();
}

/// The first that is ready, of this call or else of any. Null if there is none.
Assignment* Dispatcher::take_ready(const Call* of) {
  const auto found =
      std::ranges::find_if(ready_, [&](const Assignment* one) { return of == nullptr || &one->call() == of; });
  if (found == ready_.end()) return nullptr;
  Assignment* const assignment = *found;
  ready_.erase(found);
  return assignment;
}

void Dispatcher::serve() {
  Lock lock(mutex_);
  while (true) {
    threads_->has_work.wait(lock, [&] { return !ready_.empty() || closed_; });
    if (ready_.empty()) return;
    --threads_->idle;
    for (Assignment* work = take_ready(nullptr); work != nullptr;) {
      carry_out(*work, lock);
      // What is ready already comes first, or it could wait for ever while threads are short.
      const bool is_needed = ready_.size() > threads_->idle;
      work = hand_out(work->worker, [&](const Assignment&) { return !is_needed; });
    }
    ++threads_->idle;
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
  core::Device& device = devices_[assignment.device];
  std::unique_ptr<core::Worker>& worker = workers_[assignment.worker];
  const core::StackSpan group = assignment.group();
  core::Settings settings = assignment.call().settings;
  settings.problems_on_device = assignment.parts.front().total;
  try {
    if (assignment.call().fence) assignment.call().fence->wait();
    if (!worker) worker = device.make_worker();
    assignment.outcomes.reserve(group.size());
    const core::GroupStatistics statistics = worker->solve(group, settings, assignment.outcomes);
    if (assignment.outcomes.problems() < group.size()) throw std::bad_alloc();
    if (settings.goal != core::Goal::factors) count_solved(device.backend(), assignment.outcomes.records());
    return {.statistics = statistics};
  } catch (const std::bad_alloc& error) {
    worker.reset();
    // The standard exception says nothing that the status does not.
    return {.kind = Result::Kind::out_of_memory, .cause = typeid(error) == typeid(std::bad_alloc) ? "" : error.what()};
  } catch (const std::exception& error) {
    worker.reset();
    if (!device.is_lost()) return {.kind = Result::Kind::failed, .cause = error.what()};
    warn_of_lost_gpu(device.location(), error.what());
    return {.kind = Result::Kind::device_lost, .cause = error.what()};
  }
}

void Dispatcher::release_workspace() {
  std::vector<std::unique_ptr<core::Worker>> idle(workers_.size());
  {
    const Lock lock(mutex_);
    for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
      if (scheduler_.is_idle(worker)) idle[worker] = std::move(workers_[worker]);
    }
  }
  idle.clear();
  for (std::size_t device = 0; device < devices_.size(); ++device) devices_[device].release_workspace();
}

void Dispatcher::close() {
  Lock lock(mutex_);
  any_ended_.wait(lock, [&] { return scheduler_.calls().empty(); });
  closed_ = true;
  lock.unlock();
  threads_->has_work.notify_all();
  for (std::thread& thread : threads_->all) thread.join();
  threads_->all.clear();
  for (std::unique_ptr<core::Worker>& worker : workers_) worker.reset();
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
  static_cast<void>(std::exchange(threads_, std::make_unique<Threads>()).release());
  for (std::unique_ptr<core::Worker>& worker : workers_) static_cast<void>(worker.release());
  ready_.clear();
  new (&any_ended_) std::condition_variable;
  scheduler_.abandon();
  while (Call* call = scheduler_.take_ended()) new (&call->changed) std::condition_variable;
  jobs_ = 0;
  if (trace_) trace_->stop();
}

}  // namespace batcheig::dispatch
