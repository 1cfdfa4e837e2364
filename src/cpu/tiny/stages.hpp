// The stages of cpu/stages.hpp, for as many problems as a vector has lanes.
#pragma once

#include "cpu/tiny/basis.hpp"
#include "cpu/tiny/hetrd.hpp"
#include "cpu/tiny/steqr.hpp"

namespace batcheig::cpu::tiny {

/// Solves a group: as many problems as a vector has lanes. A lane that fails goes on through the stages with the
/// others, and its outputs are unspecified.
template <class T, int Bytes, class Order>
class Stages {
  using R = Real<T>;
  using V = typename VectorOf<R, Bytes>::Type;
  using E = std::conditional_t<core::is_complex<T>, Complex<V>, V>;
  using Triangle = LowerTriangle<E, Order>;

 public:
  using TridiagonalStage = Tridiagonal<V, Order>;
  static constexpr std::size_t lanes = lane_count<V>;

  /// Takes the memory for any group of this batch. `tridiagonal` is set up here, and solved by the caller.
  void prepare(BumpAllocator& allocator, const Batch& batch, Order n, TridiagonalStage& tridiagonal) {
    n_ = n;
    has_b_ = batch.problems.front().b.data != nullptr;
    with_vectors_ = batch.problems.front().vectors.data != nullptr;
    if (has_b_) basis_ = {allocator, n, batch.type};
    householder_ = {allocator, n};
    tridiagonal.prepare(allocator, n, with_vectors_);
    tridiagonal_ = &tridiagonal;
  }

  /// The stages before the tridiagonal one.
  void reduce(std::span<TinyProblem> problems) {
    problems_ = problems;
    start();
    const Triangle a = householder_.c();
    load(&TinyProblem::a, a);
    require(all_finite(a.all()), Status::not_finite, Stage::load, InputMatrix::a);
    shift_ = has_b_ ? reduce_to_standard(a) : V{};
    decline(rows_exceed_range(a));
    shift_ += normalise(a.all(), alive_);
    householder_.hetrd(tridiagonal_->d(), tridiagonal_->e());
  }

  /// Those after it.
  void finish() {
    require(tridiagonal_->converged(), Status::no_convergence, Stage::stedc);
    store_values();
    if (with_vectors_) store_vectors();
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(problems_.size()); }

  void start() {
    alive_ = Mask<V>{};
    for (int lane = 0; lane < count(); ++lane) {
      TinyProblem& problem = problems_[lane];
      problem.status = Status::ok;
      problem.stage = Stage::none;
      problem.minor = 0;
      problem.matrix = InputMatrix::none;
      problem.declined = false;
      lane_of(alive_, lane) = -1;
    }
  }

  /// Fails the problems that have come so far, and for which `condition` does not hold.
  void require(Mask<V> condition, Status status, Stage stage, InputMatrix matrix = InputMatrix::none, V minor = V{}) {
    const Mask<V> failed = alive_ & ~condition;
    if (!any(failed)) return;
    alive_ &= condition;
    for (int lane = 0; lane < count(); ++lane) {
      if (failed[lane] == 0) continue;
      TinyProblem& problem = problems_[lane];
      problem.status = status;
      problem.stage = stage;
      problem.minor = static_cast<int>(minor[lane]);
      problem.matrix = matrix;
    }
  }

  void decline(Mask<V> problems) {
    problems &= alive_;
    if (!any(problems)) return;
    alive_ &= ~problems;
    for (int lane = 0; lane < count(); ++lane) problems_[lane].declined = problems[lane] != 0;
  }

  void load(core::HermitianInput TinyProblem::*which, Triangle matrix) const {
    if (problems_.size() < lanes) {
      for (E& entry : matrix.all()) entry = E{};
    }
    for (int lane = 0; lane < count(); ++lane) load_lane(problems_[lane].*which, lane, matrix);
  }

  void load_lane(const core::HermitianInput& input, int lane, Triangle matrix) const {
    const Index down = offset_in(input, 1, 0);
    const Index across = offset_in(input, 0, 1);
    const R sign = input.conjugated ? -1 : 1;
    for (int j = 0; j < n_; ++j) {
      const T* const source = static_cast<const T*>(input.data) + j * across;
      E* const column = matrix.column(j);
      for (int i = j; i < n_; ++i) {
        if constexpr (is_complex<E>) {
          lane_of(column[i].re, lane) = source[i * down].real();
          lane_of(column[i].im, lane) = sign * source[i * down].imag();
        } else {
          lane_of(column[i], lane) = source[i * down];
        }
      }
      if constexpr (is_complex<E>) lane_of(column[j].im, lane) = 0;
    }
  }

  /// Returns the shift, as Basis::hegst does.
  V reduce_to_standard(Triangle a) {
    load(&TinyProblem::b, basis_.b());
    require(all_finite(basis_.b().all()), Status::not_finite, Stage::load, InputMatrix::b);
    const V minor = basis_.potrf();
    require(minor == 0, Status::not_positive_definite, Stage::potrf, InputMatrix::b, minor);
    const V shift = basis_.hegst(a);
    require(all_finite(a.all()), Status::not_finite, Stage::hegst);
    return shift;
  }

  void store_values() {
    const Scale<V> scale(shift_);
    V* const values = tridiagonal_->d();
    for (int j = 0; j < n_; ++j) {
      values[j] = scale(values[j]);
      require_where_wanted(is_finite(values[j]), j);
    }
    for (int lane = 0; lane < count(); ++lane) {
      const TinyProblem& problem = problems_[lane];
      for (int j = 0; j < n_; ++j) {
        if (wants(problem, j)) static_cast<R*>(problem.values)[j - problem.first] = lane_of(values[j], lane);
      }
    }
  }

  static bool wants(const TinyProblem& problem, int pair) {
    return !problem.declined && problem.first <= pair && pair < problem.first + problem.pairs;
  }

  /// A pair may overflow if nobody asked for it.
  void require_where_wanted(Mask<V> finite, int pair) {
    if (!any(alive_ & ~finite)) return;
    for (int lane = 0; lane < count(); ++lane) {
      if (!wants(problems_[lane], pair)) finite[lane] = -1;
    }
    require(finite, Status::not_finite, Stage::store);
  }

  void store_vectors() {
    int begin = n_;
    int end = 0;
    for (const TinyProblem& problem : problems_) {
      begin = std::min(begin, problem.first);
      end = std::max(end, problem.first + problem.pairs);
    }
    // A vector keeps its place in the panel, and so its bits, whatever the other lanes ask for.
    for (int left = begin - begin % width; left < end; left += width) {
      Panel<E> y;
      fill_panel(left, y);
      householder_.unmtr(y);
      if (has_b_) {
        basis_.expand(y);
        require_finite_panel(left, y);
      }
      for (int lane = 0; lane < count(); ++lane) store_lane(left, y, lane);
    }
  }

  /// Adding zero gives every zero one sign, however many idle rotations it has been through.
  void fill_panel(int left, Panel<E>& y) const {
    for (int c = 0; c < width; ++c) {
      const V* const column = tridiagonal_->eigenvector(std::min(left + c, n_ - 1));
      for (int i = 0; i < n_; ++i) y.rows[i][c] = from_real<E>(column[i] + 0);
    }
  }

  void require_finite_panel(int left, const Panel<E>& y) {
    for (int c = 0; c < width; ++c) {
      Mask<V> finite = ~Mask<V>{};
      for (int i = 0; i < n_; ++i) finite &= is_finite(y.rows[i][c]);
      require_where_wanted(finite, left + c);
    }
  }

  void store_lane(int left, Panel<E>& y, int lane) const {
    const TinyProblem& problem = problems_[lane];
    const Index down = offset_in(problem.vectors, 1, 0);
    const Index across = offset_in(problem.vectors, 0, 1);
    for (int c = 0; c < width; ++c) {
      if (!wants(problem, left + c)) continue;
      T* const target = static_cast<T*>(problem.vectors.data) + (left + c - problem.first) * across;
      for (int i = 0; i < n_; ++i) {
        if constexpr (is_complex<E>) {
          target[i * down] = {lane_of(y.rows[i][c].re, lane), lane_of(y.rows[i][c].im, lane)};
        } else {
          target[i * down] = lane_of(y.rows[i][c], lane);
        }
      }
    }
  }

  static constexpr int width = Panel<E>::width;

  std::span<TinyProblem> problems_;
  Order n_;
  bool has_b_;
  bool with_vectors_;
  Mask<V> alive_;  ///< The lanes with a problem that has not failed.
  V shift_;        ///< The exponent by which the eigenvalues are to be scaled back.
  Basis<E, Order> basis_;
  Householder<E, Order> householder_;
  TridiagonalStage* tridiagonal_;
};

/// The most that a group takes, in the widest vectors: two complex triangles, S, and three arrays each for B and for T.
inline constexpr std::size_t workspace_bytes =
    64 * (2 * tiny_limit * (tiny_limit + 1) + tiny_limit * tiny_limit + 6 * tiny_limit);

/// More groups than this at once hide no more latency.
inline constexpr int most_groups = 4;

/// Not inlined, so that the stack holds only one workspace.
template <class T, int Bytes, class Order>
[[gnu::noinline]] void solve_order(const Batch& batch, Order n) {
  using Group = Stages<T, Bytes, Order>;
  alignas(workspace_alignment) std::byte workspace[workspace_bytes];
  Group groups[most_groups];
  typename Group::TridiagonalStage tridiagonals[most_groups];

  BumpAllocator allocator(workspace);
  groups[0].prepare(allocator, batch, n, tridiagonals[0]);
  const std::size_t needed = (batch.problems.size() + Group::lanes - 1) / Group::lanes;
  const std::size_t room = std::min({needed, workspace_bytes / allocator.used(), std::size_t{most_groups}});
  for (std::size_t k = 1; k < room; ++k) groups[k].prepare(allocator, batch, n, tridiagonals[k]);

  for (std::span rest = batch.problems; !rest.empty();) {
    std::size_t used = 0;
    for (; used < room && !rest.empty(); ++used) {
      const std::size_t count = std::min(Group::lanes, rest.size());
      groups[used].reduce(rest.first(count));
      rest = rest.subspan(count);
    }
    steqr(std::span(tridiagonals, used), n);
    for (std::size_t k = 0; k < used; ++k) groups[k].finish();
  }
}

template <class T, int Bytes>
void solve_type(const Batch& batch) {
  if (batch.n == 2) return solve_order<T, Bytes>(batch, std::integral_constant<int, 2>{});
  if (batch.n == 3) return solve_order<T, Bytes>(batch, std::integral_constant<int, 3>{});
  solve_order<T, Bytes>(batch, batch.n);
}

template <int Bytes>
void solve(const Batch& batch) {
  switch (batch.scalar) {
    case core::ScalarType::float32:
      return solve_type<float, Bytes>(batch);
    case core::ScalarType::float64:
      return solve_type<double, Bytes>(batch);
    case core::ScalarType::complex64:
      return solve_type<std::complex<float>, Bytes>(batch);
    case core::ScalarType::complex128:
      return solve_type<std::complex<double>, Bytes>(batch);
  }
}

}  // namespace batcheig::cpu::tiny
