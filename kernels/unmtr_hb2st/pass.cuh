// One pass up a column panel of the vectors, which applies the reflectors of a few neighbouring windows.
//
// Each window has a group of warps side by side, with a span of rows in their registers. In each step the warp group
// takes in a slice at the top, applies a block of reflectors, and hands the slice at the bottom to the next warp group.
// Only the first warp group reads the vectors, once the pass before this one has written them.
#pragma once

#include "kernels/tuning.hpp"
#include "kernels/unmtr_hb2st/slice.cuh"

namespace batcheig::kernels {

inline constexpr int pass_windows = 3;
inline constexpr int group_threads = warps_abreast * warp_size;
inline constexpr int pass_threads = pass_windows * group_threads;

template <class T>
struct PassShared {
  static constexpr int operand_size = 2 * span_entries;
  static constexpr int slot_size = Slice<T>::count * group_threads;
  static constexpr int slot_count = pass_windows + 1;

  T* operands;  ///< For each warp group, V and U of an even step and of an odd one.
  T* slots;     ///< A warp group leaves a slice where it has just taken one, and so the slots go round.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit PassShared(Memory& memory)
      : operands(memory.template take<T>(2 * pass_windows * operand_size)),
        slots(memory.template take<T>(slot_count * slot_size)) {}
};

template <class T>
class Pass {
 public:
  BATCHEIG_DEVICE Pass(const ProblemDescriptor<T>& problem, int panel, int first_window)
      : n_(problem.n), first_window_(first_window), ready_(first_window == 0 ? slices_to_read() : 0) {
    const auto scratch = scratch_of<SweepScratch<T>>(problem);
    const View<T> matrix = workspace_of(problem).matrix;
    const SweepBlock<T> block(matrix, n_, window(), slice_count(n_) - 1);
    const int vector = panel * panel_vectors<T> + member() * warp_vectors<T>;
    columns_ = problem.pairs - vector;
    step_of_v_ = SweepBlock<T>::v_step(matrix);
    progress_ = scratch.progress.from(panel, first_window);
    next_v_ = block.v(4 * member() + operand_depth(), operand_column());
    next_u_ = block.u(scratch) + member() * warp_size + lane();
    vectors_ = scratch.vectors.from(Slice<T>::row(0), vector + Slice<T>::vector(0));
  }

  BATCHEIG_DEVICE void run() {
    // The steps with arithmetic have a loop of their own, since under a condition the span would be copied about.
    if (columns_ > 0 && has_block(slice_count(n_) - 1)) {
      keep_pace_until(warp_group() * span_slices);
      apply_blocks();
    }
    keep_pace_until(slices_to_read() + pass_windows - 1);
    hw::sync_block();
    report();
  }

 private:
  using Shared = PassShared<T>;

  BATCHEIG_DEVICE static int warp_group() { return warp() / warps_abreast; }
  BATCHEIG_DEVICE static int member() { return warp() % warps_abreast; }

  [[nodiscard]] BATCHEIG_DEVICE int window() const { return first_window_ + warp_group(); }
  [[nodiscard]] BATCHEIG_DEVICE int first_slice() const { return window() * slices_per_window; }
  [[nodiscard]] BATCHEIG_DEVICE int slices_to_read() const {
    return slice_count(n_) - first_window_ * slices_per_window;
  }
  [[nodiscard]] BATCHEIG_DEVICE bool has_block(int slice) const {
    return slice >= first_slice() && slice < slice_count(n_);
  }

  BATCHEIG_DEVICE static T* operands(int step) {
    return lay_out_shared<Shared>().operands + (2 * warp_group() + (step & 1)) * Shared::operand_size;
  }

  /// This lane's first entry of the slice that its warp group takes in at this step. The others lie group_threads
  /// apart.
  BATCHEIG_DEVICE static T* slot(int step) {
    const auto number = static_cast<unsigned>(step - warp_group()) % Shared::slot_count;
    return lay_out_shared<Shared>().slots + number * Shared::slot_size + member() * warp_size + lane();
  }

  /// Afterwards this step's operands are in shared memory, and the next step's may be fetched.
  BATCHEIG_DEVICE void begin_step() {
    if (const int needed = lesser(step_ + 2, slices_to_read()); hw::thread() == 0 && ready_ < needed) {
      ready_ = static_cast<int>(hw::await_published(progress_.data, needed));
    }
    hw::await_copies();
    hw::sync_diverged_block();
    if (step_ % tuning::steps_between_reports == 0) report();
  }

  BATCHEIG_DEVICE void keep_pace_until(int end) {
    BATCHEIG_UNROLL_BY(1)
    for (; step_ < end; ++step_) {
      begin_step();
      const int next_slice = slice_count(n_) - 2 - step_ + warp_group() * span_slices;
      if (has_block(next_slice)) fetch(next_slice);
    }
  }

  /// Z += U (V^H Z) for each block, transposed.
  BATCHEIG_DEVICE void apply_blocks() {
    constexpr int square = slice_rows * slice_rows;
    Slice<T> span[span_slices] = {};
    BATCHEIG_UNROLL_BY(1)
    for (int slice = slice_count(n_) - 1; slice >= first_slice(); --slice, ++step_) {
      begin_step();
      const T* v = operands(step_);
      const T* u = v + span_entries;
      T* const own_slot = slot(step_);
      BATCHEIG_UNROLL
      for (int i = 0; i < Slice<T>::count; ++i) span[0].entries[i] = own_slot[i * group_threads];
      Slice<T> weights{};
      BATCHEIG_UNROLL
      for (int s = span_slices - 1; s >= 0; --s) weights.template add_product<true>(span[s], v + s * square);
      if (slice > first_slice()) fetch(slice - 1);

      span[slices_per_window].template add_product<false>(weights, u + slices_per_window * square);
      hand_on(span[slices_per_window], slice + slices_per_window, own_slot);
      BATCHEIG_UNROLL
      for (int s = slices_per_window - 1; s >= 0; --s) {
        span[s + 1] = span[s];
        span[s + 1].template add_product<false>(weights, u + s * square);
      }
    }
    // No later window reaches the slices that are left.
    BATCHEIG_UNROLL
    for (int s = 0; s < slices_per_window; ++s) store(span[s + 1], first_slice() + s);
  }

  /// Calls visit(i, address, whether it is within the vectors) for this lane's entries of a slice.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_in_memory(int slice, Visit visit) const {
    T* address = vectors_.data + slice * slice_rows;
    BATCHEIG_UNROLL
    for (int i = 0; i < Slice<T>::count; ++i) {
      if (i > 0 && i % 2 == 0) address += 8 * vectors_.column_step;
      visit(i, address + i % 2 * 4, slice * slice_rows + Slice<T>::row(i) < n_ && Slice<T>::vector(i) < columns_);
    }
  }

  /// Starts to copy the operands of the next step. The warps of a warp group take turns with runs of 32 entries.
  BATCHEIG_DEVICE void fetch(int slice) {
    T* to = operands(step_ + 1) + member() * warp_size + lane();
    BATCHEIG_UNROLL
    for (int run = 0; run < span_rows / 4; run += warps_abreast) {
      if (run + member() >= span_rows / 4) break;
      const bool stored = block_stores(n_, window(), slice, 4 * (run + member()) + operand_depth(), operand_column());
      hw::copy_async(to + run * warp_size, next_v_ + 4 * run, stored);
      hw::copy_async(to + run * warp_size + span_entries, next_u_ + run * warp_size, true);
    }
    next_v_ += step_of_v_;
    next_u_ -= span_entries;
    if (warp_group() > 0) return;
    T* const next_slot = slot(step_ + 1);
    for_each_in_memory(
        slice, [&](int i, const T* from, bool exists) { hw::copy_async(next_slot + i * group_threads, from, exists); });
  }

  BATCHEIG_DEVICE void store(const Slice<T>& from, int slice) const {
    for_each_in_memory(slice, [&](int i, T* to, bool exists) {
      if (exists) *to = from.entries[i];
    });
  }

  BATCHEIG_DEVICE void hand_on(const Slice<T>& bottom, int slice, T* own_slot) const {
    if (warp_group() == pass_windows - 1) return store(bottom, slice);
    BATCHEIG_UNROLL
    for (int i = 0; i < Slice<T>::count; ++i) own_slot[i * group_threads] = bottom.entries[i];
  }

  /// Tells the next pass what the steps before this one have written.
  BATCHEIG_DEVICE void report() const {
    const int written = step_ - (pass_windows * span_slices - 1);
    if (hw::thread() == group_threads && written > 0 && first_window_ + pass_windows < window_count(n_)) {
      hw::publish(progress_.address(0, pass_windows), written);
    }
  }

  int n_;
  int first_window_;
  int ready_;  ///< The slices that the pass before is known to have written.
  int step_ = -1;
  int columns_ = 0;  ///< From this warp's first vector on.
  int step_of_v_ = 0;
  View<unsigned> progress_{};
  // These three start at this lane's first entry.
  const T* next_v_ = nullptr;
  const T* next_u_ = nullptr;
  View<T> vectors_{};
};

}  // namespace batcheig::kernels
