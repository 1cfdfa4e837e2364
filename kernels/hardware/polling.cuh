// Words that one block writes while others poll them. The tests have a header of the same name, as for hardware.cuh.
#pragma once

#include <cstdint>

#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels::hw {

/// One access to global memory, of 4, 8 or 16 bytes. Each 8 of them are atomic, and no other access is ordered by it.
template <int Count>
struct alignas(4 * Count) Words {
  std::uint32_t words[Count];
};

BATCHEIG_DEVICE void store_relaxed(Words<1>* to, Words<1> from) {
  asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(to), "r"(from.words[0]) : "memory");
}
BATCHEIG_DEVICE void store_relaxed(Words<2>* to, Words<2> from) {
  asm volatile("{.reg .b64 a; mov.b64 a, {%1, %2}; st.relaxed.gpu.global.b64 [%0], a;}" ::"l"(to), "r"(from.words[0]),
               "r"(from.words[1])
               : "memory");
}
BATCHEIG_DEVICE void store_relaxed(Words<4>* to, Words<4> from) {
  asm volatile(
      "{.reg .b64 a, b; mov.b64 a, {%1, %2}; mov.b64 b, {%3, %4}; st.relaxed.gpu.global.v2.b64 [%0], {a, b};}" ::"l"(
          to),
      "r"(from.words[0]), "r"(from.words[1]), "r"(from.words[2]), "r"(from.words[3])
      : "memory");
}

BATCHEIG_DEVICE void load_relaxed(Words<1>& to, const Words<1>* from) {
  asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(to.words[0]) : "l"(from) : "memory");
}
BATCHEIG_DEVICE void load_relaxed(Words<2>& to, const Words<2>* from) {
  asm volatile("{.reg .b64 a; ld.relaxed.gpu.global.b64 a, [%2]; mov.b64 {%0, %1}, a;}"
               : "=r"(to.words[0]), "=r"(to.words[1])
               : "l"(from)
               : "memory");
}
BATCHEIG_DEVICE void load_relaxed(Words<4>& to, const Words<4>* from) {
  asm volatile("{.reg .b64 a, b; ld.relaxed.gpu.global.v2.b64 {a, b}, [%4]; mov.b64 {%0, %1}, a; mov.b64 {%2, %3}, b;}"
               : "=r"(to.words[0]), "=r"(to.words[1]), "=r"(to.words[2]), "=r"(to.words[3])
               : "l"(from)
               : "memory");
}

/// Calls `poll` until it returns an even number. Only a store_relaxed may bring that about. Needs a cooperative launch.
template <class Poll>
BATCHEIG_DEVICE void poll_until_even(Poll poll) {
  unsigned bits = 0;
  do {
    bits = poll();
    asm("" : "+r"(bits));  // The compiler would test the last bit of each word that went into them.
  } while (bits % 2 != 0);
}

}  // namespace batcheig::kernels::hw
