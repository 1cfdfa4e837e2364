// Lists are kept from call to call, so that a warm call allocates nothing. This bounds what an idle solver then holds.
#pragma once

#include <cstddef>
#include <vector>

namespace batcheig::core {

inline constexpr std::size_t most_kept_records = std::size_t{1} << 17U;

/// Empties a list, and frees its memory if that is too much to keep.
template <class Record>
void clear_for_reuse(std::vector<Record>& records) noexcept {
  records.clear();
  if (records.capacity() > most_kept_records) records = std::vector<Record>();
}

}  // namespace batcheig::core
