// The vector half of hetrd on a resident matrix: one that stays on chip, and is updated at every column.
//
// Rows and columns are numbered by their *position*, which counts from the last one. A trailing matrix of order m then
// has the positions below m, and its *top* is m - 1. With x the column to eliminate, less its head, a step is
//
//   v = e_top + scale x        p = tau A v = tau (A e_top + scale A x)
//   q = p - |tau|^2 (v^H A v) v        A -= v q^H + p v^H
//
// The matrix is multiplied by x, not v, so the reflector is formed while the product is on its way between the blocks.
// Every block does all of this for itself, and finds the same bits.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/hetrd/reflector.cuh"

namespace batcheig::kernels {

inline constexpr int resident_threads = 256;
inline constexpr int resident_warps = resident_threads / warp_size;

template <class T>
struct ResidentScalars {
  Real<T>* norm_terms;  ///< One from each thread.
  Real<T>* form_slots;  ///< The terms of v^H A v, one from each warp.
  Real<T>* diagonal;
  T* p_top;
  T* head;
  Reflector<T>* reflector;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit ResidentScalars(Memory& memory)
      : norm_terms(memory.template take<Real<T>>(resident_threads)),
        form_slots(memory.template take<Real<T>>(resident_warps)),
        diagonal(memory.template take<Real<T>>(1)),
        p_top(memory.template take<T>(1)),
        head(memory.template take<T>(1)),
        reflector(memory.template take<Reflector<T>>(1)) {}
};

/// A thread's entries of the vectors at one position. They are zero from the order on.
template <class T>
struct VectorEntries {
  T x;
  T v;
  T p;
  T q;
};

template <class T>
struct UpdateScalars {
  Real<T> shift;  ///< q = p - shift v.
  T q_top;
};

/// The steps of one problem. Each has the order of the trailing matrix that it updates.
template <class T>
class ResidentSteps {
 public:
  /// The first step has the identity for its reflector.
  BATCHEIG_DEVICE ResidentSteps(const ProblemDescriptor<T>& problem, const ResidentScalars<T>& shared)
      : last_(problem.n - 1), out_(problem, 0), shared_(shared) {}

  /// In the workspace, which holds the entries with row <= column. Column `order` takes that step's v.
  [[nodiscard]] BATCHEIG_DEVICE T& stored(int row, int column) const {
    return out_.reflectors(last_ - row, last_ - column);
  }

  /// From the entries of A x and A e_top, `depth` positions below the top. Leaves the latter in x, and returns a term
  /// of v^H A v.
  BATCHEIG_DEVICE Real<T> form_v_and_p(VectorEntries<T>& own, int depth, T product, T top_column) const {
    T y = top_column;
    add_product(y, reflector_.scale, product);
    own.v = depth == 0 ? from_real<T>(1) : own.x * reflector_.scale;
    own.p = reflector_.tau * y;
    own.x = top_column;
    if (depth == 0) *shared_.p_top = own.p;
    return real_dot(own.v, y);
  }

  /// Has a barrier.
  [[nodiscard]] BATCHEIG_DEVICE UpdateScalars<T> sum_form(Real<T> term) const {
    const Real<T> shift = abs_squared(reflector_.tau) * sum_over_block<resident_warps>(term, shared_.form_slots);
    return {shift, *shared_.p_top - from_real<T>(shift)};
  }

  /// Forms q, and updates the top column, which gives the next x. Returns a term of x^H x.
  BATCHEIG_DEVICE Real<T> form_q_and_x(VectorEntries<T>& own, int depth, const UpdateScalars<T>& update) const {
    T updated = own.x - own.p;
    subtract_product(updated, own.v, conj(update.q_top));
    if (depth == 0) *shared_.diagonal = real(updated);
    if (depth == 1) *shared_.head = updated;
    own.x = depth > 1 ? updated : T{};
    own.q = own.p - own.v * update.shift;
    return abs_squared(own.x);
  }

  /// By every thread.
  BATCHEIG_DEVICE void share_norm_term(Real<T> term) const { shared_.norm_terms[hw::thread()] = term; }

  /// That of the next step, after a barrier that follows share_norm_term. The last warp forms it, since the others have
  /// the product to finish. Has a barrier.
  BATCHEIG_DEVICE void form_reflector(int order) {
    const int top = order - 1;
    if (warp() == resident_warps - 1) {
      const T head = top > 0 ? *shared_.head : T{};
      const auto reflector = make_reflector(head, abs_squared(head) + norm_of_x_squared());
      if (lane() == 0) *shared_.reflector = reflector;
    }
    hw::sync_block();
    reflector_ = *shared_.reflector;
    record(top);
  }

 private:
  /// The first block records the reflector of this column, with the 1 of its v.
  BATCHEIG_DEVICE void record(int top) const {
    if (hw::block_x() != 0 || hw::thread() != resident_threads - 1) return;
    out_.record(last_ - top, *shared_.diagonal, reflector_);
    if (top > 0) stored(top - 1, top) = from_real<T>(1);
  }

  [[nodiscard]] BATCHEIG_DEVICE Real<T> norm_of_x_squared() const {
    Real<T> terms[resident_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < resident_warps; ++w) terms[w] = shared_.norm_terms[w * warp_size + lane()];
    return sum_over_lanes(sum_of_slots<resident_warps>(terms));
  }

  int last_;
  Reduction<T> out_;
  ResidentScalars<T> shared_;
  Reflector<T> reflector_{};
};

}  // namespace batcheig::kernels
