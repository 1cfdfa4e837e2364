// The exported symbols, as Fortran calls them: each argument is a pointer. The hidden lengths of the character
// arguments are never read, since callers in C often leave them out.
#include <cstddef>
#include <utility>

#include "batcheig/export.h"
#include "route.hpp"

namespace batcheig::lapack {
namespace {

template <std::size_t>
using Pointer = void*;

/// Supplies the hidden lengths, of which no routine has more than three.
template <std::size_t... k>
void forward(void* routine, void* const* pointers) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(Pointer<k>..., Length, Length, Length)>(routine)(pointers[k]..., 1, 1, 1);
}

template <Family family, Scalar scalar, std::size_t... k>
void enter(Symbol& symbol, const void* return_address, std::index_sequence<k...> /*positions*/, Pointer<k>... each) {
  static constexpr Routine routine(family, scalar);
  static_assert(routine.position(Argument::info) == sizeof...(k));
  const CallSite& site = call_site(symbol, return_address);
  // An array that route never sees can stay in registers.
  if (void* const pointers[] = {each...}; needs_no_routing({routine, site.has_64_bit_integers, pointers}, site)) {
    return forward<k...>(site.own_routine, pointers);
  }
  void* const pointers[] = {each...};
  route({symbol, site, pointers, forward<k...>});
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type, or nothing.
#define POINTERS_8(T) T p1, T p2, T p3, T p4, T p5, T p6, T p7, T p8
#define POINTERS_9(T) POINTERS_8(T), T p9
#define POINTERS_10(T) POINTERS_9(T), T p10
#define POINTERS_11(T) POINTERS_10(T), T p11
#define POINTERS_12(T) POINTERS_11(T), T p12
#define POINTERS_13(T) POINTERS_12(T), T p13
#define POINTERS_14(T) POINTERS_13(T), T p14
#define POINTERS_16(T) POINTERS_14(T), T p15, T p16
#define POINTERS_20(T) POINTERS_16(T), T p17, T p18, T p19, T p20
#define POINTERS_21(T) POINTERS_20(T), T p21
#define POINTERS_23(T) POINTERS_21(T), T p22, T p23
#define POINTERS_24(T) POINTERS_23(T), T p24
// NOLINTEND(bugprone-macro-parentheses)

#define SYMBOL(name, prefix, suffix, family, scalar, count)                                                       \
  [[gnu::flatten]] BATCHEIG_EXPORT void name(POINTERS_##count(void*)) {                                           \
    static constinit Symbol symbol{#name, {prefix, suffix}, {Family::family, Scalar::scalar}};                    \
    enter<Family::family, Scalar::scalar>(symbol, __builtin_return_address(0), std::make_index_sequence<count>(), \
                                          POINTERS_##count());                                                    \
  }

#define ROUTINE(scalar, matrix, family, count)                                   \
  SYMBOL(scalar##matrix##family##_, "", "", family, scalar, count)               \
  SYMBOL(scalar##matrix##family##_64_, "", "64_", family, scalar, count)         \
  SYMBOL(scipy_##scalar##matrix##family##_, "scipy_", "", family, scalar, count) \
  SYMBOL(scipy_##scalar##matrix##family##_64_, "scipy_", "64_", family, scalar, count)

#define FAMILY(family, real_count, complex_count) \
  ROUTINE(s, sy, family, real_count)              \
  ROUTINE(d, sy, family, real_count)              \
  ROUTINE(c, he, family, complex_count)           \
  ROUTINE(z, he, family, complex_count)

extern "C" {
FAMILY(ev, 9, 10)
FAMILY(evd, 11, 13)
FAMILY(evr, 21, 23)
FAMILY(evx, 20, 21)
FAMILY(gv, 12, 13)
FAMILY(gvd, 14, 16)
FAMILY(gvx, 23, 24)
FAMILY(gst, 8, 8)
}

}  // namespace batcheig::lapack
