// The BLAS runtime over a static OpenBLAS that nobody else in the process sees.
//
// The linker sends OpenBLAS's calls of a function NAME to __wrap_NAME here; src/cpu/CMakeLists.txt lists them. So it
// starts no thread, and gets its buffers from us. Its own allocator has one global lock, or none in a serial build,
// serves a fixed number of threads, and retries for ever when the address space is full.
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "cpu/linalg/openblas_buffer.hpp"
#include "cpu/threading/blas_runtime.hpp"

namespace batcheig::cpu::blas {
namespace {

/// Stands before its memory, in a list that only grows.
struct Buffer {
  static constexpr std::size_t header_bytes = std::size_t{64} << 10U;  ///< The largest page.

  std::atomic<bool> is_taken = false;
  Buffer* next = nullptr;

  static Buffer& of(void* memory) { return *reinterpret_cast<Buffer*>(static_cast<std::byte*>(memory) - header_bytes); }
  void* memory() { return reinterpret_cast<std::byte*>(this) + header_bytes; }

  bool try_to_take() {
    return !is_taken.load(std::memory_order_relaxed) && !is_taken.exchange(true, std::memory_order_acquire);
  }
};

std::atomic<Buffer*> buffers;
std::atomic<int> buffer_count;

/// A thread returns to the buffer that is in its cache, so in the end no two compete for one.
thread_local Buffer* last_taken = nullptr;

bool add_buffer() {
  void* memory = map_leaving_room(Buffer::header_bytes + openblas_buffer_bytes);
  if (memory == nullptr) return false;
  auto* buffer = new (memory) Buffer{.next = buffers};
  while (!buffers.compare_exchange_weak(buffer->next, buffer)) continue;
  ++buffer_count;
  return true;
}

/// A thread with a lease finds one that was prepared for it, unless the others move on while it looks.
Buffer& take_any_buffer() {
  while (true) {
    for (Buffer* buffer = buffers; buffer != nullptr; buffer = buffer->next) {
      if (buffer->try_to_take()) return *buffer;
    }
    if (!add_buffer()) sched_yield();
  }
}

void free_buffers_in_child() {
  for (Buffer* buffer = buffers; buffer != nullptr; buffer = buffer->next) buffer->is_taken = false;
}
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, free_buffers_in_child);

}  // namespace

int prepare_for_threads(int threads) {
  while (buffer_count < threads) {
    if (!add_buffer()) return buffer_count;
  }
  return threads;
}

void begin_use() {}
void end_use() {}

CallGuard::CallGuard() = default;
CallGuard::~CallGuard() = default;

extern "C" {

void* __wrap_blas_memory_alloc(int /*position*/) {
  if (last_taken == nullptr || !last_taken->try_to_take()) last_taken = &take_any_buffer();
  return last_taken->memory();
}

void __wrap_blas_memory_free(void* memory) { Buffer::of(memory).is_taken.store(false, std::memory_order_release); }

/// In place of OPENBLAS_NUM_THREADS, which is for the program's own BLAS.
int __wrap_openblas_num_threads_env() { return 1; }

/// Without its threads, OpenBLAS's fork handler has nothing to do either.
int __wrap_blas_thread_init() { return 0; }

/// At exit OpenBLAS would forget its kernels, which a later destructor may still need.
void __wrap_gotoblas_dynamic_quit() {}

// These are never called on one thread, and their thread-local arrays would take 60 KiB of every stack in the process.
void __wrap_sgemv_thread_n() { std::abort(); }
void __wrap_dgemv_thread_n() { std::abort(); }
void __wrap_cgemv_thread_n() { std::abort(); }
void __wrap_cgemv_thread_o() { std::abort(); }
void __wrap_cgemv_thread_r() { std::abort(); }
void __wrap_cgemv_thread_s() { std::abort(); }
void __wrap_zgemv_thread_n() { std::abort(); }
void __wrap_zgemv_thread_o() { std::abort(); }
void __wrap_zgemv_thread_r() { std::abort(); }
void __wrap_zgemv_thread_s() { std::abort(); }
}

}  // namespace batcheig::cpu::blas
