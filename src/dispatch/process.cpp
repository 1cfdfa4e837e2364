#include "dispatch/process.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

namespace batcheig::dispatch {
namespace {

std::atomic<std::size_t> solved_on_cpu;
std::atomic<std::size_t> solved_on_cuda;

void print_report() {
  const char* wanted = std::getenv("BATCHEIG_REPORT");
  if (wanted == nullptr || std::string_view(wanted) != "1") return;
  const std::size_t cpu = solved_on_cpu;
  const std::size_t cuda = solved_on_cuda;
  std::fprintf(stderr, "batcheig: solved %zu problems (%zu cpu, %zu cuda)\n", cpu + cuda, cpu, cuda);
}

class Register {
 public:
  /// Never destroyed, since solvers may be.
  static Register& of_process() {
    static auto* const the_register = new Register;
    return *the_register;
  }

  void add(ProcessListener& listener, Backend backend) {
    const std::lock_guard lock(mutex_);
    listeners_.push_back(&listener);
    if (!std::exchange(has_seen_a_solver_, true)) {
      std::atexit([] {
        of_process().before_exit();
        print_report();
      });
    }
    // Exit handlers run in reverse order, and CUDA may have added its own since the first solver was made.
    if (backend == Backend::cuda && !std::exchange(has_seen_cuda_, true)) {
      std::atexit([] { of_process().before_exit(); });
    }
  }

  void remove(ProcessListener& listener) {
    const std::lock_guard lock(mutex_);
    std::erase(listeners_, &listener);
  }

 private:
  Register() {
    pthread_atfork([] { of_process().before_fork(); }, [] { of_process().after_fork(false); },
                   [] { of_process().after_fork(true); });
  }

  void before_exit() {
    const std::lock_guard lock(mutex_);
    for (ProcessListener* listener : listeners_) listener->before_exit();
  }

  void before_fork() {
    mutex_.lock();
    for (ProcessListener* listener : listeners_) listener->before_fork();
  }

  void after_fork(bool in_child) {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    for (ProcessListener* listener : listeners_) listener->after_fork(in_child);
    if (in_child) solved_on_cpu = solved_on_cuda = 0;
  }

  std::mutex mutex_;
  std::vector<ProcessListener*> listeners_;
  bool has_seen_a_solver_ = false;
  bool has_seen_cuda_ = false;
};

/// At load, when no fork can find the register half made.
[[maybe_unused]] const Register& made_at_load = Register::of_process();

}  // namespace

void ProcessListener::start_listening(Backend backend) { Register::of_process().add(*this, backend); }
void ProcessListener::stop_listening() { Register::of_process().remove(*this); }

void count_solved(Backend backend, std::span<const core::Outcome> outcomes) {
  std::size_t tried = 0;
  for (const core::Outcome& outcome : outcomes) tried += outcome.report.status == Status::cancelled ? 0 : outcome.count;
  (backend == Backend::cuda ? solved_on_cuda : solved_on_cpu) += tried;
}

void warn_of_lost_gpu(core::Location gpu, const char* cause) {
  static std::atomic<std::uint64_t> warned_of;
  const std::uint64_t bit = std::uint64_t{1} << (gpu % 64);
  if ((warned_of.fetch_or(bit) & bit) != 0) return;
  std::fprintf(stderr, "batcheig: warning: GPU %d is lost, and will not be used again (%s)\n", gpu, cause);
}

}  // namespace batcheig::dispatch
