// What the BLAS needs before many threads may call it, each for serial work. A library is linked with one of two
// implementations: linalg/private_openblas.cpp or linalg/shared_lapack.cpp.
#pragma once

namespace batcheig::cpu::blas {

// The budget of cores calls these three, one at a time.

/// Gets the memory for up to `threads` callers at once, and returns how many of them the BLAS can serve.
int prepare_for_threads(int threads);

/// They enclose each span of time in which any thread of ours may call the BLAS.
void begin_use();
void end_use();

/// Lasts for one call of the BLAS or LAPACK.
class CallGuard {
 public:
  CallGuard();
  CallGuard(const CallGuard&) = delete;
  CallGuard& operator=(const CallGuard&) = delete;
  ~CallGuard();
};

}  // namespace batcheig::cpu::blas
