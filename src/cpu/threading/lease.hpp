// Cores that one caller has taken from the process's budget.
#pragma once

#include "cpu/threading/pool_thread.hpp"

namespace batcheig::cpu {

/// The right to run one thread, and the pool's thread for it, which starts when it is first needed.
struct Core {
  PoolThread thread;
  Core* next = nullptr;  ///< In its lease.
  bool is_leased = false;
};

class Lease {
 public:
  /// Waits its turn for `cores` <= core_count(). Takes fewer if the BLAS cannot serve that many threads, and throws
  /// std::bad_alloc if it can serve none.
  explicit Lease(int cores);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  [[nodiscard]] Core& first() const { return *first_; }

 private:
  Core* first_;
};

}  // namespace batcheig::cpu
