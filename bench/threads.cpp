#include "threads.hpp"

#include <omp.h>

#include <exception>

// Weak, so that any other BLAS links too.
extern "C" [[gnu::weak]] int openblas_get_num_threads();
extern "C" [[gnu::weak]] void openblas_set_num_threads(int threads);

namespace bench {

int core_count() {
  static const int count = omp_get_max_threads();
  return count;
}

void parallel_for(int count, int threads, const std::function<void(int index, int thread)>& body) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads) default(none) shared(count, body, failure)
  for (int index = 0; index < count; ++index) {
    try {
      body(index, omp_get_thread_num());
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void dismiss_idle_threads() { omp_pause_resource_all(omp_pause_soft); }

SerialBlas::SerialBlas() {
  if (openblas_set_num_threads == nullptr) return;
  previous_threads_ = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (previous_threads_ > 0) openblas_set_num_threads(previous_threads_);
}

}  // namespace bench
