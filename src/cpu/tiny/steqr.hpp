// T = S W S^T for a real tridiagonal T, with the diagonal d and the subdiagonal e, by the implicit QL method with
// Wilkinson's shift (Dubrulle, Martin and Wilkinson, 1968). Coupling i, that is e[i], joins rows i and i + 1.
//
// Negligible couplings part T into blocks. In a sweep each lane works on its own first block of three rows or more,
// and is left as it is in the other rows. So no lane waits for another until it has none, and none affects another's
// bits. Blocks of two rows take one Jacobi rotation at the end.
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
  [[nodiscard]] Mask<V> converged() const { return ~has_block_; }

  // The steps of steqr.

  void start() {
    if (with_vectors_) start_from_identity();
    e_[n_ - 1] = V{};
    detach_penalties();
    last_ = Rotation{};
    begin_ = 0;
    find_blocks();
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
    move_diagonal(i, turns, f * inverse_square * t);
    e_[i + 1] = select(continues, select(turns, square * reciprocal, V{}), e_[i + 1]);
    e_[i] = select(inside, next.g, e_[i]);
    last_ = next;
    if (with_vectors_) rotate(i, next.c, next.s);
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
    for (int i = 0; i < n_ - 1; ++i) jacobi_rotation(i, e_[i] != 0);
    sort();
  }

 private:
  struct Rotation {
    V c;
    V s;
    V g;  ///< What it leaves of its coupling.
  };

  void start_from_identity() {
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) eigenvector(j)[i] = broadcast<V>(i == j ? 1 : 0);
    }
  }

  /// Parts a block from a last row that is greater than the couplings before it by 1 / sqrt(epsilon). If the first row
  /// were as great, a sweep would carry the last through all the others, and leave them with its rounding errors. The
  /// angle is so small that what the rotation drops is negligible.
  void detach_penalties() {
    constexpr Lane<V> ratio = 1 << std::numeric_limits<Lane<V>>::digits / 2;
    for (int i = n_ - 2; i > 0; --i) {
      const Mask<V> is_last = (e_[i] != 0) & (e_[i + 1] == 0);
      jacobi_rotation(i, is_last & (abs(d_[i + 1]) - abs(d_[i]) > ratio * max(abs(e_[i - 1]), abs(e_[i]))));
    }
  }

  /// Sets coupling i to zero where it is negligible beside its own two rows, and returns the other lanes.
  Mask<V> deflate(int i) {
    constexpr Lane<V> roundoff = std::numeric_limits<Lane<V>>::epsilon() / 2;
    const Mask<V> coupled = e_[i] * e_[i] > abs(d_[i] * d_[i + 1]) * (roundoff * roundoff) + negligible_square<V>;
    e_[i] = select(coupled, e_[i], V{});
    return coupled;
  }

  /// Of the smaller angle that makes a 2 x 2 matrix diagonal.
  static V jacobi_tangent(V first, V second, V coupling) {
    const V half_gap = (second - first) / 2;
    return coupling / (half_gap + copysign(sqrt(half_gap * half_gap + coupling * coupling), half_gap));
  }

  /// Makes coupling i zero in these lanes. Whatever else the rotation would do to e is dropped.
  void jacobi_rotation(int i, Mask<V> lanes) {
    if (!any(lanes)) return;
    const V tangent = select(lanes, jacobi_tangent(d_[i], d_[i + 1], e_[i]), V{});
    move_diagonal(i, lanes, tangent * e_[i]);
    e_[i] = select(lanes, V{}, e_[i]);
    if (!with_vectors_) return;
    const V c = 1 / sqrt(1 + tangent * tangent);
    rotate(i, c, tangent * c);
  }

  /// A rotation keeps the trace: what d[i] loses, d[i + 1] gains.
  void move_diagonal(int i, Mask<V> lanes, V amount) {
    d_[i] = select(lanes, d_[i] - amount, d_[i]);
    d_[i + 1] = select(lanes, d_[i + 1] + amount, d_[i + 1]);
  }

  /// With c = 1 and s = 0 it changes at most the sign of a zero.
  void rotate(int j, V c, V s) {
    V* const left = eigenvector(j);
    V* const right = eigenvector(j + 1);
    for (int i = 0; i < n_; ++i) {
      const V x = left[i];
      const V y = right[i];
      left[i] = c * x - s * y;
      right[i] = s * x + c * y;
    }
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
