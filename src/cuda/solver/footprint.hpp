// The device memory that tasks need.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "core/device.hpp"
#include "cuda/memory/lines.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

/// Whether a task goes through a ChangeOfBasis. All tasks of a group agree in this.
inline bool changes_basis(const core::Task& task, const core::Settings& settings) {
  return (settings.type != ProblemType::ax_bx || settings.cutoff > 0) && settings.goal != core::Goal::factors &&
         task.has_b();
}

template <class T>
std::size_t tridiagonal_bytes(std::size_t n) {
  return 2 * n * scalar_size<T>.real;
}

/// For `count` values, with vectors of this length.
template <class T>
std::size_t eigenpair_bytes(std::size_t length, std::size_t count) {
  return (1 + length) * count * scalar_size<T>.real;
}

/// Hands out the next bytes of a region.
template <class Element = std::byte>
Element* take(std::byte*& next, std::size_t bytes) {
  return reinterpret_cast<Element*>(std::exchange(next, next + bytes));
}

/// The bytes of each region of a group's arena. A region holds one kind of array for all problems, without gaps, so
/// that one copy moves them all.
struct Footprint {
  static constexpr std::size_t alignment = kernels::workspace_alignment;
  static constexpr std::size_t regions = 8;

  std::size_t workspace = 0;
  std::size_t table = 0;
  std::size_t tridiagonals = 0;
  std::size_t eigenpairs = 0;
  std::size_t staged_inputs = 0;
  std::size_t staged_outputs = 0;
  std::size_t copies = 0;
  std::size_t standard_problems = 0;  ///< All the arrays of those that a change of basis poses.

  /// With room to align every region.
  [[nodiscard]] std::size_t total() const {
    return workspace + table + tridiagonals + eigenpairs + staged_inputs + staged_outputs + copies + standard_problems +
           regions * alignment;
  }

  Footprint& operator+=(const Footprint& other) {
    workspace += other.workspace;
    table += other.table;
    tridiagonals += other.tridiagonals;
    eigenpairs += other.eigenpairs;
    staged_inputs += other.staged_inputs;
    staged_outputs += other.staged_outputs;
    copies += other.copies;
    standard_problems += other.standard_problems;
    return *this;
  }
};

/// Measures the tasks of one group, which are sorted and so come in runs of equal n.
template <class T>
class FootprintMeter {
 public:
  FootprintMeter(core::Location gpu, bool on_chip, const core::Settings& settings)
      : gpu_(gpu), on_chip_(on_chip), settings_(settings) {}

  /// Good until the next call, which needs the task to be still there.
  const Footprint& operator()(const core::Task& task) {
    if (last_task_ == nullptr || !need_the_same(task, *last_task_)) last_needs_ = measure(task);
    last_task_ = &task;
    return last_needs_;
  }

 private:
  /// How a pinned array is staged depends on its leading dimension too.
  static bool need_the_same(const core::Task& x, const core::Task& y) {
    const auto any_pinned = [](const core::Task& task) {
      return task.a.pinned || task.b.pinned || task.vectors.pinned;
    };
    return x.n == y.n && x.count == y.count && x.a.location == y.a.location && x.b.location == y.b.location &&
           x.values_location == y.values_location && x.vectors.location == y.vectors.location &&
           (x.b.data == nullptr) == (y.b.data == nullptr) && (x.factor == nullptr) == (y.factor == nullptr) &&
           !any_pinned(x) && !any_pinned(y);
  }

  [[gnu::noinline]] Footprint measure(const core::Task& task) {
    const bool indirect = changes_basis(task, settings_);
    if (task.n != last_n_) measure_workspaces(task.n, indirect);
    constexpr ScalarSize size = scalar_size<T>;
    const auto n = static_cast<std::size_t>(task.n);
    const auto count = static_cast<std::size_t>(task.count);
    Footprint needs{.table = 2 * sizeof(kernels::ProblemDescriptor<T>)};  // Its B may have a problem of its own.
    add_image(input_lines(task.a, task.n, size), needs.staged_inputs, needs.copies);
    add_image(input_lines(task.b, task.n, size), needs.staged_inputs, needs.copies);
    if (settings_.goal == core::Goal::factors) return needs;

    const std::size_t length = settings_.goal == core::Goal::eigenpairs ? n : 0;
    needs.workspace = own_workspace_;
    needs.tridiagonals = tridiagonal_bytes<T>(n);
    needs.eigenpairs = eigenpair_bytes<T>(indirect ? 0 : length, count);
    add_image(value_lines(task, size), needs.staged_outputs, needs.copies);
    add_image(vector_lines(task, size), needs.staged_outputs, needs.copies);
    if (indirect) {
      needs.standard_problems = solve_workspace_ + sizeof(kernels::ProblemDescriptor<T>) + needs.tridiagonals +
                                (settings_.cutoff > 0 ? eigenpair_bytes<T>(n, n) : eigenpair_bytes<T>(length, count));
    }
    return needs;
  }

  template <class Byte>
  void add_image(const Lines<Byte>& array, std::size_t& packed, std::size_t& copied) const {
    const Access access = access_from(gpu_, array);
    if (access == Access::packed) packed += array.packed_bytes();
    if (access == Access::copied) copied += array.whole_bytes();
  }

  /// A change of basis runs kernels of the blocked path at every size.
  void measure_workspaces(int n, bool indirect) {
    last_n_ = n;
    solve_workspace_ = kernels::workspace_bytes<T>(n, on_chip_);
    own_workspace_ = indirect ? kernels::workspace_bytes<T>(n, false) : solve_workspace_;
    if (settings_.verify) own_workspace_ = std::max(own_workspace_, kernels::verification_bytes<T>(n));
  }

  core::Location gpu_;
  bool on_chip_;
  const core::Settings& settings_;
  const core::Task* last_task_ = nullptr;
  Footprint last_needs_;
  int last_n_ = 0;
  std::size_t solve_workspace_ = 0;
  std::size_t own_workspace_ = 0;
};

}  // namespace batcheig::cuda
