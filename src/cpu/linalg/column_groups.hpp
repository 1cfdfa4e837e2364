// How the columns that trsm and unmtr work on are shared between the cores, and fitted into their work.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "cpu/linalg/micropanel.hpp"
#include "cpu/linalg/parallel.hpp"

namespace batcheig::cpu {

/// The elements of work for that many columns, each of which needs `rows`. Very many columns go through in turns.
constexpr std::size_t column_work_size(int rows, int columns) {
  const int at_once = std::min(columns, std::max(columns / 2, 2048));
  return static_cast<std::size_t>(rows) * ((at_once + widest_micropanel - 1) / widest_micropanel * widest_micropanel);
}

/// Calls work(group, memory) for groups of x's columns, side by side. `memory` has `rows` elements for each column of
/// the group, and for those that fill up its last micropanel of that width.
template <class T, class Work>
void for_each_column_group(Strided<T> x, int rows, int width, std::span<T> memory, const Work& work) {
  const Index panels = (x.columns + width - 1) / width;
  if (panels == 0) return;
  const Index room = static_cast<Index>(memory.size()) / rows / width;
  const Index turns = (panels + room - 1) / room;
  const int parts = parallel::part_count<T>(0.5 * x.rows * x.rows * x.columns / static_cast<double>(turns));
  for (Index turn = 0; turn < turns; ++turn) {
    const Index first = panels * turn / turns;
    const Index count = panels * (turn + 1) / turns - first;
    share_out(parts, [&](int part) {
      const Index offset = count * part / parts;
      const auto begin = static_cast<int>((first + offset) * width);
      const int end = std::min(static_cast<int>((first + count * (part + 1) / parts) * width), x.columns);
      if (begin < end) work(x.part(0, begin, x.rows, end - begin), memory.data() + offset * width * rows);
    });
  }
}

}  // namespace batcheig::cpu
