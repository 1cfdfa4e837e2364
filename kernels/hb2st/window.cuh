// A window of the bulge chase: a square D on the diagonal and the square E under it, each in one warp's registers.
//
// In each sweep a reflector H arrives from above. Then D = H^H D H and E = G^H E H, where the reflector G clears the
// first column of E and goes on to the window below. The window then slides down the diagonal by one: its first column
// goes to the window above, E's first row becomes D's last, and the window below supplies the last column.
// A row stays in its lane as the window slides, and the columns shift as they are updated.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/hb2st/scratch.cuh"
#include "kernels/hetrd/reflector.cuh"

namespace batcheig::kernels {

inline constexpr int window_threads = 2 * warp_size;

BATCHEIG_DEVICE bool keeps_e() { return warp() == 0; }

/// The first columns of the band itself are sent as those of sweep -1.
BATCHEIG_DEVICE unsigned tag_of_sweep(int sweep) { return sweep + 2; }

template <class T>
struct WindowShared {
  static constexpr int ld = bandwidth + 1;

  T* h;           ///< A copy for each warp: tau, and then the vector after its 1.
  T* g;           ///< The conjugate of G's vector.
  T* w;           ///< For each warp, the row of which each of its rows loses a multiple.
  T* e;           ///< E H, by rows.
  T* moving_row;  ///< From E to D, in even steps and odd ones.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit WindowShared(Memory& memory)
      : h(memory.template take<T>(2 * bandwidth)),
        g(memory.template take<T>(bandwidth)),
        w(memory.template take<T>(2 * bandwidth)),
        e(memory.template take<T>(bandwidth * ld)),
        moving_row(memory.template take<T>(2 * bandwidth)) {}
};

template <class T>
class Window {
 public:
  BATCHEIG_DEVICE explicit Window(const ProblemDescriptor<T>& problem)
      : n_(problem.n),
        matrix_(workspace_of(problem).matrix),
        diagonal_(hw::in_global(problem.tridiagonal)),
        scratch_(scratch_of<ChaseScratch<T>>(problem)),
        shared_(lay_out_shared<WindowShared<T>>()) {}

  /// Where this thread's row of window k rests, with its entries warp_size apart.
  BATCHEIG_DEVICE static T* resting_row(const ChaseScratch<T>& scratch, int k) {
    return scratch.squares + (2 * k + warp()) * band_square + lane();
  }

  BATCHEIG_DEVICE void load(int k) {
    const T* from = resting_row(scratch_, k);
    BATCHEIG_UNROLL
    for (int j = 0; j < bandwidth; ++j) row_[j] = from[j * warp_size];
  }

  BATCHEIG_DEVICE void store(int k) const {
    T* to = resting_row(scratch_, k);
    BATCHEIG_UNROLL
    for (int j = 0; j < bandwidth; ++j) to[j * warp_size] = row_[j];
  }

  /// Takes window k, which is in the registers, through a sweep.
  BATCHEIG_DEVICE void advance(int k, int sweep) {
    const Step step{k, sweep, (lane() - sweep) & (bandwidth - 1)};
    const T h_entry = receive_inputs(step);
    h()[step.row] = h_entry;
    hw::sync_warp();
    const T product = h()[0] * row_times_h();
    T* moving_row = shared_.moving_row + (odd_step_ ? bandwidth : 0);
    odd_step_ = !odd_step_;
    if (keeps_e()) {
      update_e(step, product, moving_row);
    } else {
      update_d(step, product, h_entry);
    }
    hw::sync_block();
    if (!keeps_e()) append_to_d(step, moving_row);
  }

 private:
  struct Step {
    int k;
    int sweep;
    int row;  ///< This lane's, within its square.

    [[nodiscard]] BATCHEIG_DEVICE int top() const { return sweep + 1 + k * bandwidth; }
    [[nodiscard]] BATCHEIG_DEVICE unsigned tag() const { return tag_of_sweep(sweep); }
    [[nodiscard]] BATCHEIG_DEVICE int parity() const { return sweep & 1; }
  };

  static constexpr int last = bandwidth - 1;
  static constexpr int chains = 4;

  [[nodiscard]] BATCHEIG_DEVICE T* h() const { return shared_.h + warp() * bandwidth; }
  [[nodiscard]] BATCHEIG_DEVICE T* w() const { return shared_.w + warp() * bandwidth; }

  /// The neighbours are waiting, but the compiler would put the rest of the step first.
  BATCHEIG_DEVICE static void finish_sending() { hw::sync_warp(); }

  /// For the column of which each lane has its row's entry.
  BATCHEIG_DEVICE static Reflector<T> reflector_for(const Step& step, T x) {
    return make_reflector(from_lane(x, step.sweep % warp_size), sum_over_lanes(abs_squared(x)));
  }

  /// Completes the last column, and returns this row's entry of H. The first window makes H from the column that it
  /// has given up itself.
  BATCHEIG_DEVICE T receive_inputs(const Step& step) {
    const WindowMailboxes<T>* own = scratch_.mailboxes + step.k;
    const int before = step.parity() ^ 1;
    const bool takes_entry = keeps_e() || step.row == last;
    const bool in_matrix = step.top() + last < n_;
    const Expected<T> expected[] = {step.k == 0 ? Expected<T>{&own->first_column[before], step.row + 1, step.tag() - 1}
                                                : Expected<T>{&own->reflector[step.parity()], step.row, step.tag()},
                                    {takes_entry && in_matrix ? &own[1].first_column[before] : nullptr,
                                     keeps_e() ? step.row + 1 : 0, step.tag() - 1}};
    T received[2];
    receive(expected, received);
    if (takes_entry) row_[last] = received[1];
    if (step.k > 0) return received[0];

    const Reflector<T> first = reflector_for(step, received[0]);
    if (hw::thread() == warp_size) diagonal_[n_ + step.sweep] = first.beta;
    return step.row == 0 ? first.tau : received[0] * first.scale;
  }

  [[nodiscard]] BATCHEIG_DEVICE T row_times_h() const {
    T sums[chains] = {row_[0]};
    BATCHEIG_UNROLL
    for (int j = 1; j < bandwidth; ++j) add_product(sums[j % chains], row_[j], h()[j]);
    return sum_of_slots<chains>(sums);
  }

  /// `product` is this row's entry of tau E v, for H = I - tau v v^H.
  BATCHEIG_DEVICE void update_e(const Step& step, T product, T* moving_row) {
    WindowMailboxes<T>* own = scratch_.mailboxes + step.k;
    const T x = row_[0] - product;
    const Reflector<T> g = reflector_for(step, x);
    const T v = step.row == 0 ? from_real<T>(1) : x * g.scale;
    if (step.top() + bandwidth < n_)
      own[1].reflector[step.parity()].send(step.row, step.tag(), step.row == 0 ? g.tau : v);
    if (step.row == 0) own->first_column[step.parity()].send(bandwidth, step.tag(), from_real<T>(g.beta));
    finish_sending();

    BATCHEIG_UNROLL
    for (int j = 1; j < bandwidth; ++j) subtract_product(row_[j], product, conj(h()[j]));
    shared_.g[step.row] = conj(v);
    BATCHEIG_UNROLL
    for (int j = 1; j < bandwidth; ++j) shared_.e[step.row * shared_.ld + j] = row_[j];
    hw::sync_warp();
    if (lane() > 0) {
      const T weight = conj(g.tau) * g_times_column(lane());
      w()[lane()] = weight;
      moving_row[lane() - 1] = shared_.e[lane()] - weight;
    }
    hw::sync_warp();
    BATCHEIG_UNROLL
    for (int j = 1; j < bandwidth; ++j) {
      row_[j - 1] = row_[j];
      subtract_product(row_[j - 1], v, w()[j]);
    }
    if (step.row == 0) {
      BATCHEIG_UNROLL
      for (int j = 0; j < last; ++j) row_[j] = T{};
    }
  }

  [[nodiscard]] BATCHEIG_DEVICE T g_times_column(int j) const {
    T sums[chains] = {};
    BATCHEIG_UNROLL
    for (int i = 0; i < bandwidth; ++i) add_product(sums[i % chains], shared_.g[i], shared_.e[i * shared_.ld + j]);
    return sum_of_slots<chains>(sums);
  }

  /// H^H D H = D - v w^H - w v^H.
  BATCHEIG_DEVICE void update_d(const Step& step, T product, T h_entry) {
    const T v = step.row == 0 ? from_real<T>(1) : h_entry;
    const T own_w = product - v * (sum_over_lanes(real_dot(h()[0] * v, product)) / 2);
    w()[step.row] = conj(own_w);
    hw::sync_warp();
    T leaving = row_[0] - own_w;
    subtract_product(leaving, v, w()[0]);
    if (step.row == 0) leaving = from_real<T>(real(leaving));
    scratch_.mailboxes[step.k].first_column[step.parity()].send(step.row, step.tag(), leaving);
    finish_sending();

    if (step.k == 0 && step.row == 0) diagonal_[step.sweep + 1] = real(leaving);
    if (step.top() + step.row < n_)
      reflectors_of_sweep(matrix_, n_, step.sweep)[step.k * bandwidth + step.row] = h_entry;
    BATCHEIG_UNROLL
    for (int j = 1; j < bandwidth; ++j) {
      row_[j - 1] = row_[j];
      subtract_product(row_[j - 1], v, w()[j]);
      subtract_product(row_[j - 1], own_w, conj(h()[j]));
    }
  }

  /// The new corner of D is still missing afterwards.
  BATCHEIG_DEVICE void append_to_d(const Step& step, const T* moving_row) {
    if (step.row == 0) {
      BATCHEIG_UNROLL
      for (int j = 0; j < last; ++j) row_[j] = moving_row[j];
    } else {
      row_[last] = conj(moving_row[step.row - 1]);
    }
  }

  int n_;
  View<T> matrix_;
  Real<T>* diagonal_;
  ChaseScratch<T> scratch_;
  WindowShared<T> shared_;
  bool odd_step_ = false;
  T row_[bandwidth];
};

}  // namespace batcheig::kernels
