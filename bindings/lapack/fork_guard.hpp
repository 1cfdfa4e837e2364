// Keeps a fork from copying the dynamic linker, or the solver's constructors, in the middle of their work.
#pragma once

namespace batcheig::lapack {

/// For a scope, which a fork waits for. Any number of threads may hold one, so it adds no order between locks.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

  /// Whether this process comes from a fork that gave up waiting.
  static bool was_overrun();
};

}  // namespace batcheig::lapack
