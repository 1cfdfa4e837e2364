// The first steps of a merge: setting aside the eigenpairs that need no root of the secular equation.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "cpu/tridiagonal/merge.hpp"

namespace batcheig::cpu {

/// What may be neglected, relative to the coupling or to the entries of D that it bears on. It is never relative to the
/// whole matrix, so a huge entry elsewhere costs the small eigenvalues no accuracy.
template <class R>
inline constexpr R deflation_tolerance = 2 * std::numeric_limits<R>::epsilon();

template <class R>
class Deflation {
 public:
  explicit Deflation(const Merge<R>& merge) : m_(merge), counts_(*merge.counts), next_pair_(merge.pairs + merge.size) {}

  /// Finds the poles. The pairs that are set aside fill `pairs` from the back, leaving its front for the roots.
  void run() {
    counts_ = {.coupled = {choose_partners(0, m_.left_size()), choose_partners(m_.left_size(), m_.size)}, .poles = 0};
    int left = 0;
    int right = m_.left_size();
    while (left < m_.left_size() || right < m_.size) {
      const bool from_left = right == m_.size || (left < m_.left_size() && m_.values[left] <= m_.values[right]);
      add_column(from_left ? left++ : right++);
    }
  }

 private:
  using Source = typename Eigenpair<R>::Source;

  [[nodiscard]] R z_of(int column) const {
    const R edge = m_.half_column(column)[column < m_.left_size() ? m_.left_size() - 1 : 0];
    return (column >= m_.left_size() && m_.coupling < 0 ? -edge : edge) * (std::numbers::sqrt2_v<R> / 2);
  }

  /// The pole of a coupled column lies within 1 / epsilon units of zero, which keeps the secular equation in range.
  [[nodiscard]] bool is_coupled(int column) const {
    const R rho = m_.rho() * m_.unit;
    return rho * std::abs(z_of(column)) >
           deflation_tolerance<R> * std::max(rho, std::abs(m_.values[column])) + std::numeric_limits<R>::min();
  }

  /// Returns how many of the columns [begin, end) are coupled.
  int choose_partners(int begin, int end) {
    std::iota(m_.partner + begin, m_.partner + end, begin);
    int front = begin;
    for (int back = end - 1; front <= back;) {
      if (is_coupled(front)) {
        ++front;
      } else {
        if (is_coupled(back)) std::swap(m_.partner[front++], m_.partner[back]);
        --back;
      }
    }
    return front - begin;
  }

  /// The columns must come in the order of their values.
  void add_column(int column) {
    const int place = m_.partner[column];
    if (!is_coupled(column)) return set_aside({m_.values[column], Source::uncoupled, place});

    const int row = column < m_.left_size() ? place : counts_.coupled[0] + place - m_.left_size();
    const R value = m_.values[column] / m_.unit;
    m_.z[row] = z_of(column);
    if (counts_.poles == 0 || !join_last_chain(row, value)) start_chain(row, value);
  }

  void start_chain(int row, R value) {
    const int chain = counts_.poles++;
    m_.pole[chain] = value;
    m_.pole_z[chain] = std::abs(m_.z[row]);
    m_.last_row[chain] = row;
    m_.previous_row[row] = no_row;
  }

  /// Succeeds if the rotation that moves the chain's z onto the row's leaves a negligible entry off the diagonal.
  bool join_last_chain(int row, R value) {
    const int chain = counts_.poles - 1;
    const R gap = value - m_.pole[chain];
    const R chain_weight = m_.pole_z[chain] * m_.pole_z[chain];
    const R weight = chain_weight + m_.z[row] * m_.z[row];
    const R scale = std::max(R{1}, std::min(std::abs(value), std::abs(m_.pole[chain])));
    if (gap * m_.pole_z[chain] * std::abs(m_.z[row]) > deflation_tolerance<R> * scale * weight) return false;

    const R shift = gap * (chain_weight / weight);
    set_aside({(m_.pole[chain] + shift) * m_.unit, Source::joined, row});
    m_.pole[chain] = std::max(m_.pole[chain], value - shift);
    m_.pole_z[chain] = std::sqrt(weight);
    m_.previous_row[row] = m_.last_row[chain];
    m_.last_row[chain] = row;
    return true;
  }

  void set_aside(const Eigenpair<R>& pair) { *--next_pair_ = pair; }

  const Merge<R>& m_;
  MergeCounts& counts_;
  Eigenpair<R>* next_pair_;
};

/// Carries out, once for each pair of partners, the move that Deflation chose.
template <class R>
void trade_places(const Merge<R>& merge, int column) {
  if (merge.partner[column] <= column) return;
  R* const entries = merge.half_column(column);
  std::swap_ranges(entries, entries + merge.halves[merge.side_of(column)].rows,
                   merge.half_column(merge.partner[column]));
}

}  // namespace batcheig::cpu
