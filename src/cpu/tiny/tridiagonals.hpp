// The tridiagonal stage by itself, for the leaves of divide and conquer.
#pragma once

#include "cpu/tiny/steqr.hpp"

namespace batcheig::cpu::tiny {

/// As many tridiagonal matrices as a vector has lanes. One that is smaller than the order n is padded with uncoupled
/// rows whose eigenvalues come last.
template <class V>
class TridiagonalGroup {
  using R = Lane<V>;

 public:
  void load(std::span<TinyTridiagonal<R>> matrices, int n, Tridiagonal<V, int>& lanes) {
    matrices_ = matrices;
    lanes_ = &lanes;
    for (int i = 0; i < n; ++i) lanes.d()[i] = lanes.e()[i] = V{};
    for (int lane = 0; lane < count(); ++lane) {
      const TinyTridiagonal<R>& matrix = matrices_[lane];
      const int shift = shifts_[lane] = static_cast<int>(top_exponent<V>) - exponent_of_largest(matrix);
      const R above_spectrum = times_power_of_two(R{8}, static_cast<int>(top_exponent<V>));
      for (int i = 0; i < n; ++i) {
        lane_of(lanes.d()[i], lane) = i < matrix.n ? times_power_of_two(matrix.diagonal[i], shift) : above_spectrum;
        if (i + 1 < matrix.n) lane_of(lanes.e()[i], lane) = times_power_of_two(matrix.subdiagonal[i], shift);
      }
    }
  }

  /// Returns whether all have converged.
  [[nodiscard]] bool store() const {
    for (int lane = 0; lane < count(); ++lane) {
      const TinyTridiagonal<R>& matrix = matrices_[lane];
      for (int j = 0; j < matrix.n; ++j) {
        matrix.diagonal[j] = times_power_of_two(lane_of(lanes_->d()[j], lane), -shifts_[lane]);
        V* const vector = lanes_->eigenvector(j);
        for (int i = 0; i < matrix.n; ++i) matrix.vectors[i + j * matrix.n] = lane_of(vector[i], lane);
      }
    }
    return !any(~lanes_->converged());
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(matrices_.size()); }

  static int exponent_of_largest(const TinyTridiagonal<R>& matrix) {
    R largest = std::numeric_limits<R>::min();
    for (int i = 0; i < matrix.n; ++i) largest = std::max(largest, std::abs(matrix.diagonal[i]));
    for (int i = 0; i + 1 < matrix.n; ++i) largest = std::max(largest, std::abs(matrix.subdiagonal[i]));
    return binary_exponent(largest);
  }

  std::span<TinyTridiagonal<R>> matrices_;
  Tridiagonal<V, int>* lanes_;
  int shifts_[lane_count<V>];
};

template <int Bytes, class R>
bool solve(std::span<TinyTridiagonal<R>> matrices) {
  using V = typename VectorOf<R, Bytes>::Type;
  constexpr std::size_t lanes = lane_count<V>;
  constexpr std::size_t groups_at_once = 2;  // The vectors' rotations hide the rest of the latency.
  int n = 1;
  for (const TinyTridiagonal<R>& matrix : matrices) n = std::max(n, matrix.n);

  alignas(workspace_alignment) std::byte workspace[groups_at_once * Bytes * (tiny_limit + 3) * tiny_limit];
  BumpAllocator allocator(workspace);
  Tridiagonal<V, int> tridiagonals[groups_at_once];
  TridiagonalGroup<V> groups[groups_at_once];
  for (auto& tridiagonal : tridiagonals) tridiagonal.prepare(allocator, n, true);

  bool converged = true;
  while (!matrices.empty()) {
    std::size_t used = 0;
    for (; used < groups_at_once && !matrices.empty(); ++used) {
      const std::size_t count = std::min(lanes, matrices.size());
      groups[used].load(matrices.first(count), n, tridiagonals[used]);
      matrices = matrices.subspan(count);
    }
    steqr(std::span(tridiagonals, used), n);
    for (std::size_t k = 0; k < used; ++k) converged &= groups[k].store();
  }
  return converged;
}

}  // namespace batcheig::cpu::tiny
