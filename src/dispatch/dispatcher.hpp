// Runs calls from any number of threads: the scheduler decides, and the dispatcher's threads do as it says.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "dispatch/call.hpp"
#include "dispatch/device_set.hpp"
#include "dispatch/process.hpp"
#include "dispatch/scheduler.hpp"
#include "dispatch/trace.hpp"

namespace batcheig::dispatch {

struct Policy {
  bool coalesce = true;
  std::size_t queue_limit = 64;
  const char* trace_file = nullptr;
  void (*adopt_thread)(std::thread& thread) = nullptr;  ///< Is called for each thread that the dispatcher starts.
};

/// Workers and threads are made when they are first needed. Whatever goes wrong becomes the status of some problems, so
/// every call ends. The calls must have been distributed over these devices.
class Dispatcher final : private ProcessListener {
 public:
  /// The devices must last until close().
  Dispatcher(const DeviceSet& devices, const Policy& policy);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher() override;

  /// Returns once the call has ended. Waking a thread takes as long as solving a small batch, so the caller borrows an
  /// idle worker and runs its own groups.
  void run(Call& call);

  /// Waits only for room in the queue.
  void submit(Call& call);

  void wait(Call& call);
  bool wait_for(Call& call, std::chrono::duration<double> timeout);
  void cancel(Call& call);

  /// Destroys the idle workers, and frees what their devices hold for them.
  void release_workspace();

  /// Waits for all calls, and ends the threads and workers. Afterwards one can still wait for or cancel an old call.
  void close();

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// A forked child must leave these behind as a whole.
  struct Threads {
    std::vector<std::thread> all;
    std::size_t idle = 0;
    std::condition_variable has_work;
  };

  void admit(Call& call);
  Assignment* take_ready(const Call* of);
  template <class Keeps>
  Assignment* hand_out(std::size_t preferred, Keeps keeps);
  void hand_out_all();
  void give_to_thread(Assignment& assignment);
  void serve();
  void carry_out(Assignment& assignment, Lock& lock);
  Result solve(Assignment& assignment) noexcept;

  void before_exit() override;
  void before_fork() override { mutex_.lock(); }
  void after_fork(bool in_child) override;

  const DeviceSet& devices_;
  std::size_t queue_limit_;
  void (*adopt_thread_)(std::thread&);
  std::optional<Trace> trace_;

  std::mutex mutex_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<core::Worker>> workers_;  ///< Null until it is first needed.
  std::vector<Assignment*> ready_;                      ///< Assignments that no thread has taken up yet.
  std::unique_ptr<Threads> threads_;
  std::condition_variable any_ended_;
  std::size_t jobs_ = 0;  ///< Submitted, and not ended.
  bool closed_ = false;
  std::optional<std::thread::id> exiting_thread_;
};

}  // namespace batcheig::dispatch
