// Stands in for kernels/hardware/polling.cuh.
#pragma once

#include <cstdint>

#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels::hw {

template <int Count>
struct alignas(4 * Count) Words {
  std::uint32_t words[Count];
};

/// A thread that polls sleeps until this has grown.
inline thread_local unsigned relaxed_stores = 0;

template <int Count>
void store_relaxed(Words<Count>* to, Words<Count> from, Site site = Site::here()) {
  emulation::check_alignment(to, sizeof(from), site);
  *to = from;
  ++relaxed_stores;
}

template <int Count>
void load_relaxed(Words<Count>& to, const Words<Count>* from) {
  to = *from;
}

template <class Poll>
void poll_until_even(Poll poll, Site site = Site::here()) {
  while (poll() % 2 != 0) emulation::await_counter(&relaxed_stores, relaxed_stores + 1, site);
}

}  // namespace batcheig::kernels::hw
