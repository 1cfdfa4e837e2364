// LAPACK's protocol for illegal arguments and workspace queries.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>

#include "batcheig/types.hpp"

/// The program's own if it has one, and otherwise its LAPACK's. Null if it has neither among its global symbols.
extern "C" [[gnu::weak]] void xerbla_(const char* routine, const int* position, std::size_t routine_length);

namespace batcheig::lapack {

constexpr bool is_letter(char given, char capital) { return given == capital || given == capital + ('a' - 'A'); }

inline void report_illegal(std::string driver, int position) {
  driver.resize(6, ' ');
  if (xerbla_ != nullptr) return xerbla_(driver.c_str(), &position, driver.size());
  std::printf(" ** On entry to %s parameter number %2d had an illegal value\n", driver.c_str(), position);
}

/// What must hold of the argument at a position, counted from one.
struct Rule {
  int position;
  bool holds;
};

/// The position of the first illegal argument, or zero.
inline int first_broken(std::initializer_list<Rule> rules) {
  const auto* const broken = std::ranges::find(rules, false, &Rule::holds);
  return broken == rules.end() ? 0 : broken->position;
}

/// WORK, RWORK or IWORK. None is used, but each must be as long as LAPACK demands, so that a program that runs here
/// also runs without the drop-in.
template <class Entry>
struct Workspace {
  Entry* data;
  int length;
  int length_position;
  std::int64_t needed;

  [[nodiscard]] bool is_query() const { return length == -1; }
  [[nodiscard]] Rule rule() const { return {length_position, length >= least_length()}; }

  /// Past 2^24 the nearest float may be too small, and the caller would come back with too little.
  void announce() const {
    auto length_as_entry = static_cast<Real<Entry>>(least_length());
    if constexpr (std::is_same_v<Real<Entry>, float>) {
      if (static_cast<std::int64_t>(length_as_entry) < least_length()) {
        length_as_entry = std::nextafter(length_as_entry, std::numeric_limits<float>::infinity());
      }
    }
    data[0] = length_as_entry;
  }

  /// LAPACK's own count overflows from n = 32,767. This one stops at the largest float that an int can hold.
  [[nodiscard]] std::int64_t least_length() const { return std::clamp<std::int64_t>(needed, 1, 0x7fff'ff80); }
};

/// Answers a workspace query or reports an illegal argument, and sets INFO. Returns whether the call goes on.
template <class... Entries>
bool admit(const char* driver, int illegal, int& info, const Workspace<Entries>&... workspaces) {
  const bool query = (workspaces.is_query() || ...);
  if (illegal == 0) {
    (workspaces.announce(), ...);
    if (!query) illegal = first_broken({workspaces.rule()...});
  }
  info = -illegal;
  if (illegal != 0) {
    report_illegal(driver, illegal);
  }
  return illegal == 0 && !query;
}

}  // namespace batcheig::lapack
