#include "cpu/threading/pool_thread.hpp"

#include <pthread.h>

#include <csignal>

#include "cpu/threading/cores.hpp"
#include "cpu/threading/solve_environment.hpp"
#include "cpu/threading/stack.hpp"

namespace batcheig::cpu {
namespace {

/// Signals to the process are for the program's threads. Its crash handler and its profiler should see ours too.
sigset_t signals_to_block() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int signal : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPROF}) sigdelset(&signals, signal);
  return signals;
}

int create_thread(pthread_t& thread, void* (*body)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, own_stack_bytes());
  const sigset_t blocked = signals_to_block();
  sigset_t callers_signals;
  pthread_sigmask(SIG_BLOCK, &blocked, &callers_signals);
  const int error = pthread_create(&thread, &attributes, body, argument);
  pthread_sigmask(SIG_SETMASK, &callers_signals, nullptr);
  pthread_attr_destroy(&attributes);
  return error;
}

}  // namespace

int PoolThread::start() {
  if (is_started_) return 0;
  const auto body = [](void* self) -> void* { static_cast<PoolThread*>(self)->serve(); };
  pthread_t thread;
  if (const int error = create_thread(thread, body, this)) return error;
  use_process_cores(thread);  // Or it would first have to wait for the one core of a pinned caller.
  is_started_ = true;
  return 0;
}

void PoolThread::serve() {
  pthread_setname_np(pthread_self(), "batcheig");
  const SolveEnvironment environment;
  use_process_cores();  // LLVM's OpenMP may pin any thread that calls it.
  while (true) {
    state_.wait_for(State::offered);
    if (!state_.change(State::offered, State::running)) continue;
    (*task_)(argument_);
    state_.set(State::idle);
  }
}

}  // namespace batcheig::cpu
