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

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit ResidentScalars(Memory& memory)
      : norm_terms(memory.template take<Real<T>>(resident_threads)),
        form_slots(memory.template take<Real<T>>(resident_warps)),
        diagonal(memory.template take<Real<T>>(1)),
        p_top(memory.template take<T>(1)),
        head(memory.template take<T>(1)) {}
};

/// A thread's entries of the vectors at one position. They are zero from the order on.
template <class T>
struct VectorEntries {
  T x;
  T v;
  T p;
  T q;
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

  /// From the entries of A x and A e_top. Leaves the latter in x, and returns a term of v^H A v.
  BATCHEIG_DEVICE Real<T> form_v_and_p(VectorEntries<T>& own, int position, int order, T product, T top_column) const {
    T y = top_column;
    add_product(y, reflector_.scale, product);
    own.v = position == order - 1 ? from_real<T>(1) : own.x * reflector_.scale;
    own.p = reflector_.tau * y;
    own.x = top_column;
    if (position == order - 1) *shared_.p_top = own.p;
    return real_dot(own.v, y);
  }

  /// Has a barrier. Returns the multiple of v by which q falls short of p.
  [[nodiscard]] BATCHEIG_DEVICE Real<T> find_shift(Real<T> form_term) const {
    return abs_squared(reflector_.tau) * sum_over_block<resident_warps>(form_term, shared_.form_slots);
  }

  /// Forms q, and updates the top column, which gives the next x. The thread's positions lie a block apart.
  template <int Count>
  BATCHEIG_DEVICE void form_q_and_x(VectorEntries<T>* entries, int order, Real<T> shift) const {
    const int top = order - 1;
    const T q_top = *shared_.p_top - from_real<T>(shift);
    Real<T> norm_term = 0;
    BATCHEIG_UNROLL
    for (int i = 0; i < Count; ++i) {
      const int position = i * resident_threads + hw::thread();
      VectorEntries<T>& own = entries[i];
      T updated = own.x - own.p;
      subtract_product(updated, own.v, conj(q_top));
      if (position == top) *shared_.diagonal = real(updated);
      if (position == top - 1) *shared_.head = updated;
      own.x = position < top - 1 ? updated : T{};
      own.q = own.p - own.v * shift;
      norm_term += abs_squared(own.x);
    }
    shared_.norm_terms[hw::thread()] = norm_term;
  }

  /// That of the next step, after a barrier that follows form_q_and_x. The first block records it, with the 1 of its v.
  BATCHEIG_DEVICE void form_reflector(int order) {
    const int top = order - 1;
    const T head = top > 0 ? *shared_.head : T{};
    Real<T> terms[resident_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < resident_warps; ++w) terms[w] = shared_.norm_terms[w * warp_size + lane()];
    reflector_ = make_reflector(head, abs_squared(head) + sum_over_lanes(sum_of_slots<resident_warps>(terms)));
    if (hw::block_x() != 0 || hw::thread() != resident_threads - 1) return;
    out_.record(last_ - top, *shared_.diagonal, reflector_);
    if (top > 0) stored(top - 1, top) = from_real<T>(1);
  }

 private:
  int last_;
  Reduction<T> out_;
  ResidentScalars<T> shared_;
  Reflector<T> reflector_{};
};

}  // namespace batcheig::kernels
