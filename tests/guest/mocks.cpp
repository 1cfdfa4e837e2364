#include "mocks.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

namespace mocks = batcheig::guest::mocks;

#define ORIGINAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

bool give_mock_cores(std::size_t bytes, cpu_set_t* cores) {
  const char* count = std::getenv(mocks::cores_variable);
  if (count == nullptr) return false;
  CPU_ZERO_S(bytes, cores);
  for (int core = 0; core < std::atoi(count); ++core) CPU_SET_S(core, bytes, cores);
  return true;
}

FILE* file_with(const std::string& text) {
  FILE* file = fdopen(memfd_create("mock", 0), "w+");
  std::fputs(text.c_str(), file);
  std::rewind(file);
  return file;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int sched_getaffinity(pid_t thread, std::size_t bytes, cpu_set_t* cores) noexcept {
  return give_mock_cores(bytes, cores) ? 0 : ORIGINAL(sched_getaffinity)(thread, bytes, cores);
}

/// libgomp doubles its mask for as long as this fails.
int pthread_getaffinity_np(pthread_t thread, std::size_t bytes, cpu_set_t* cores) noexcept {
  if (std::getenv(mocks::cores_variable) != nullptr && bytes < sizeof(cpu_set_t)) return EINVAL;
  return give_mock_cores(bytes, cores) ? 0 : ORIGINAL(pthread_getaffinity_np)(thread, bytes, cores);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) noexcept {
  if (mocks::threads_that_can_start-- <= 0) return EAGAIN;
  return ORIGINAL(pthread_create)(thread, attributes, body, argument);
}

void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
  if (mocks::buffers_come_slowly && bytes >= std::size_t{128} << 20U && gettid() != getpid()) sleep(1);
  return ORIGINAL(mmap)(address, bytes, protection, flags, file, offset);
}

/// What std::ifstream calls.
FILE* fopen64(const char* path, const char* mode) {
  if (mocks::cgroup_files == nullptr || std::strstr(path, "cgroup") == nullptr) return ORIGINAL(fopen64)(path, mode);
  const auto file = mocks::cgroup_files->find(path);
  return file == mocks::cgroup_files->end() ? nullptr : file_with(file->second);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++mocks::allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
