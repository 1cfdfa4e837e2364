// T = S W S^T for a real tridiagonal T, with the diagonal d and the subdiagonal e, by the implicit QL method with
// Wilkinson's shift (Dubrulle, Martin and Wilkinson, 1968). Coupling i, that is e[i], joins rows i and i + 1.
//
// Negligible couplings part T into blocks. In a sweep each lane works on its own first block of three rows or more,
// and is left as it is in the other rows. So no lane waits for another until it has none, and none affects another's
// bits. Blocks of two rows take one Jacobi rotation at the end, and the rare T whose small eigenvalues a sweep would
// spoil takes nothing but Jacobi rotations.
#pragma once

#include "cpu/tiny/scaling.hpp"

namespace batcheig::cpu::tiny {

template <class V, class Order>
class Tridiagonal {
 public:
  void prepare(BumpAllocator& allocator, Order n, bool with_vectors) {
    n_ = n;
    with_vectors_ = with_vectors;
    d_ = allocator.take<V>(n);
    e_ = allocator.take<V>(n);
    in_block_ = allocator.take<Mask<V>>(n);
    s_ = allocator.take<V>(with_vectors ? n * n : 0);
  }

  /// To be filled with a T at the scale that normalise() gives. steqr replaces d by the eigenvalues, ascending.
  [[nodiscard]] V* d() const { return d_; }
  [[nodiscard]] V* e() const { return e_; }

  [[nodiscard]] V* eigenvector(int j) const { return s_ + j * n_; }
  [[nodiscard]] Mask<V> converged() const { return ~(has_block_ | jacobi_pending_); }

  // The steps of steqr.

  void start() {
    const Mask<V> reversed = put_larger_end_last();
    if (with_vectors_) start_vectors(reversed);
    e_[n_ - 1] = V{};
    last_ = Rotation{};
    jacobi_pending_ = Mask<V>{};
    begin_ = 0;
    find_blocks();
    if (const Mask<V> lanes = sweep_would_spread_penalties(); any(lanes)) {
      iterate_jacobi(lanes);
      begin_ = 0;
      find_blocks();
    }
  }

  /// The next sweep is over the couplings [begin(), end()). There are none once every lane has converged.
  [[nodiscard]] int begin() const { return begin_; }
  [[nodiscard]] int end() const { return end_; }

  /// One step of a sweep, which chases a bulge f from the bottom of each block to its top. The rotation, with the
  /// cosine c and the sine s, takes (f, g) to (0, r).
  void chase(int i) {
    const Mask<V> inside = in_block_[i];
    const Mask<V> continues = inside & in_block_[i + 1];
    const V f = select(continues, last_.s * e_[i], e_[i]);
    const V b = select(continues, last_.c * e_[i], e_[i]);
    const V g = select(continues, last_.g, d_[i + 1] - shift_);

    const V square = f * f + g * g;
    const Mask<V> turns = inside & (square > negligible_square<V>);
    const V inverse_square = 1 / square;
    const V reciprocal = inverse_sqrt(square);
    const V t = (d_[i] - d_[i + 1]) * f + 2 * b * g;
    const Rotation next{.c = select(turns, g * reciprocal, broadcast<V>(1)),
                        .s = select(turns, f * reciprocal, V{}),
                        .g = select(turns, g * inverse_square * t - b, b)};
    move_diagonal(i, i + 1, turns, f * inverse_square * t);
    e_[i + 1] = select(continues, select(turns, square * reciprocal, V{}), e_[i + 1]);
    e_[i] = select(inside, next.g, e_[i]);
    last_ = next;
    if (with_vectors_) rotate(i, i + 1, next.c, next.s);
  }

  /// Finds the block that each lane takes next, and its shift.
  void find_blocks() {
    Mask<V> found{};
    Mask<V> inside{};
    V first{};
    V second{};
    V coupling{};
    Mask<V> next = n_ > 1 ? deflate(begin_) : Mask<V>{};
    for (int i = begin_; i < n_ - 1; ++i) {
      const Mask<V> coupled = next;
      next = i < n_ - 2 ? deflate(i + 1) : Mask<V>{};
      const Mask<V> starts = coupled & next & ~found;
      first = select(starts, d_[i], first);
      second = select(starts, d_[i + 1], second);
      coupling = select(starts, e_[i], coupling);
      found |= starts;
      in_block_[i] = inside = (inside & coupled) | starts;
    }
    in_block_[n_ - 1] = Mask<V>{};
    has_block_ = found;
    end_ = begin_;
    if (!any(found)) return;
    shift_ = first - coupling * jacobi_tangent(first, second, coupling);
    while (!any(in_block_[begin_])) ++begin_;
    for (end_ = n_ - 1; !any(in_block_[end_ - 1]);) --end_;
  }

  void finish() {
    for (int i = 0; i < n_ - 1; ++i) {
      if (const Mask<V> lanes = e_[i] != 0; any(lanes)) jacobi_rotation(i, i + 1, e_[i], lanes);
    }
    sort();
  }

 private:
  struct Rotation {
    V c;
    V s;
    V g;  ///< What it leaves of its coupling.
  };

  /// A sweep keeps the small entries of a graded T accurate only if it starts at the large ones. So this reverses the
  /// order of the rows where need be, and returns those lanes.
  Mask<V> put_larger_end_last() {
    if (n_ <= 2) return Mask<V>{};
    const Mask<V> lanes = abs(d_[0]) + abs(e_[0]) > abs(d_[n_ - 1]) + abs(e_[n_ - 2]);
    for (int i = 0; i < n_ / 2; ++i) exchange(lanes, d_[i], d_[n_ - 1 - i]);
    for (int i = 0; i < (n_ - 1) / 2; ++i) exchange(lanes, e_[i], e_[n_ - 2 - i]);
    return lanes;
  }

  /// S starts as the permutation that T has been through.
  void start_vectors(Mask<V> reversed) {
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) eigenvector(j)[i] = V{};
      eigenvector(j)[j] = select(reversed, V{}, broadcast<V>(1));
      eigenvector(j)[n_ - 1 - j] += select(reversed, broadcast<V>(1), V{});
    }
  }

  /// The lanes in which a block has penalties, that is huge diagonal entries, at both ends, which a sweep would mix
  /// into the rows between. It starts from the last less the first, so that happens if they cancel, or the first rounds
  /// away.
  [[nodiscard]] Mask<V> sweep_would_spread_penalties() const {
    constexpr Lane<V> harmless_ratio = 32;
    Mask<V> found{};
    V top = d_[0];
    V top_coupling = e_[0];
    for (int i = 1; i < n_ - 1; ++i) {
      const Mask<V> starts = e_[i - 1] == 0;
      top = select(starts, d_[i], top);
      top_coupling = select(starts, e_[i], top_coupling);
      const Mask<V> ends = (e_[i] != 0) & (e_[i + 1] == 0);
      const V rest = max(max(abs(d_[i]), abs(e_[i])), abs(top_coupling));
      const V first = abs(top);
      const V gap = abs(d_[i + 1] - top);
      const Mask<V> rounds_away = first < 1024 * std::numeric_limits<Lane<V>>::epsilon() * gap;
      found |= ends & (first > harmless_ratio * rest) & ((gap < first / 4) | rounds_away);
    }
    return found;
  }

  /// The lanes in which an entry between rows i and j is not negligible beside those two rows.
  [[nodiscard]] Mask<V> couples(int i, int j, V entry) const {
    constexpr Lane<V> roundoff = std::numeric_limits<Lane<V>>::epsilon() / 2;
    return entry * entry > abs(d_[i] * d_[j]) * (roundoff * roundoff) + negligible_square<V>;
  }

  /// Sets coupling i to zero where it is negligible, and returns the other lanes.
  Mask<V> deflate(int i) {
    const Mask<V> coupled = couples(i, i + 1, e_[i]);
    e_[i] = select(coupled, e_[i], V{});
    return coupled;
  }

  /// Of the smaller angle that makes a 2 x 2 matrix diagonal.
  static V jacobi_tangent(V first, V second, V coupling) {
    const V half_gap = (second - first) / 2;
    return coupling / (half_gap + copysign(sqrt(half_gap * half_gap + coupling * coupling), half_gap));
  }

  /// Makes the entry between rows i and j zero in these lanes, and returns the tangent of the angle.
  V jacobi_rotation(int i, int j, V& entry, Mask<V> lanes) {
    const V tangent = select(lanes, jacobi_tangent(d_[i], d_[j], entry), V{});
    move_diagonal(i, j, lanes, tangent * entry);
    entry = select(lanes, V{}, entry);
    if (with_vectors_) {
      const V c = cosine_of(tangent);
      rotate(i, j, c, tangent * c);
    }
    return tangent;
  }

  static V cosine_of(V tangent) { return 1 / sqrt(1 + tangent * tangent); }

  /// Makes T diagonal in these lanes by the cyclic Jacobi method. It is several times slower than the QL method, but
  /// mixes a huge row with a small one only through a small angle.
  [[gnu::cold, gnu::noinline]] void iterate_jacobi(Mask<V> lanes) {
    constexpr int most_sweeps = 30;
    V filled[tiny_limit * (tiny_limit - 1) / 2] = {};
    for (int i = 0; i < n_ - 1; ++i) {
      off_diagonal(filled, i, i + 1) = select(lanes, e_[i], V{});
      e_[i] = select(lanes, V{}, e_[i]);
    }
    jacobi_pending_ = lanes;
    for (int sweeps = 0; sweeps < most_sweeps && any(jacobi_pending_); ++sweeps) jacobi_pending_ = jacobi_sweep(filled);
  }

  /// In a packed triangle without its diagonal.
  static V& off_diagonal(V* filled, int i, int j) {
    const int column = std::max(i, j);
    return filled[column * (column - 1) / 2 + std::min(i, j)];
  }

  /// Returns the lanes that it changed.
  Mask<V> jacobi_sweep(V* filled) {
    Mask<V> changed{};
    for (int i = 0; i < n_; ++i) {
      for (int j = i + 1; j < n_; ++j) {
        const Mask<V> lanes = couples(i, j, off_diagonal(filled, i, j));
        if (!any(lanes)) continue;
        changed |= lanes;
        const V tangent = jacobi_rotation(i, j, off_diagonal(filled, i, j), lanes);
        const V c = cosine_of(tangent);
        for (int k = 0; k < n_; ++k) {
          if (k != i && k != j) rotate_pair(off_diagonal(filled, k, i), off_diagonal(filled, k, j), c, tangent * c);
        }
      }
    }
    return changed;
  }

  /// A rotation keeps the trace: what d[i] loses, d[j] gains.
  void move_diagonal(int i, int j, Mask<V> lanes, V amount) {
    d_[i] = select(lanes, d_[i] - amount, d_[i]);
    d_[j] = select(lanes, d_[j] + amount, d_[j]);
  }

  /// With c = 1 and s = 0 it changes at most the sign of a zero.
  static void rotate_pair(V& left, V& right, V c, V s) {
    const V x = left;
    const V y = right;
    left = c * x - s * y;
    right = s * x + c * y;
  }

  /// Mixes columns j and k of S.
  void rotate(int j, int k, V c, V s) {
    V* const left = eigenvector(j);
    V* const right = eigenvector(k);
    for (int i = 0; i < n_; ++i) rotate_pair(left[i], right[i], c, s);
  }

  /// Batcher's merge exchange (Knuth's Algorithm 5.2.2M), whose comparisons are the same in all lanes.
  void sort() {
    const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(n_))) / 2;
    for (int p = half; p > 0; p /= 2) {
      merge_pass(p, 0, p);
      for (int q = half; q > p; q /= 2) merge_pass(p, p, q - p);
    }
  }

  void merge_pass(int bit, int value, int distance) {
    for (int j = 0; j + distance < n_; ++j) {
      if ((j & bit) == value) put_in_order(j, j + distance);
    }
  }

  void put_in_order(int j, int k) {
    const Mask<V> descends = d_[k] < d_[j];
    exchange(descends, d_[j], d_[k]);
    if (!with_vectors_ || !any(descends)) return;
    for (int i = 0; i < n_; ++i) exchange(descends, eigenvector(j)[i], eigenvector(k)[i]);
  }

  static void exchange(Mask<V> lanes, V& x, V& y) {
    const V old_x = x;
    x = select(lanes, y, x);
    y = select(lanes, old_x, y);
  }

  V* d_;
  V* e_;
  V* s_;               ///< By columns.
  Mask<V>* in_block_;  ///< For each coupling from begin_ on, the lanes whose block holds it.
  Order n_;
  bool with_vectors_;
  int begin_;  ///< No lane has work left before this coupling.
  int end_;
  Mask<V> has_block_;
  Mask<V> jacobi_pending_;
  V shift_;
  Rotation last_;
};

/// Each step of a sweep waits for the root and the quotient of the one before. So several groups take turns.
template <class V, class Order>
void steqr(std::span<Tridiagonal<V, Order>> groups, Order n) {
  constexpr int most_sweeps_per_row = 30;
  for (auto& group : groups) group.start();
  bool more = n > 2;
  for (int sweeps = 0; more && sweeps < most_sweeps_per_row * n; ++sweeps) {
    int begin = n;
    for (auto& group : groups) begin = std::min(begin, group.begin());
    for (int i = n - 2; i >= begin; --i) {
      for (auto& group : groups) {
        if (group.begin() <= i && i < group.end()) group.chase(i);
      }
    }
    more = false;
    for (auto& group : groups) {
      if (group.begin() < group.end()) group.find_blocks();
      more |= group.begin() < group.end();
    }
  }
  for (auto& group : groups) group.finish();
}

}  // namespace batcheig::cpu::tiny
