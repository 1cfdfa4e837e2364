// How a group is solved on a GPU. This is the only place that chooses between algorithms and sizes the workspace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/settings.hpp"
#include "core/stack_span.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/footprint.hpp"
#include "kernels/group.hpp"
#include "kernels/tiny/tiny.hpp"

namespace batcheig::cuda {

/// From the fastest for small problems to the most general. Each can solve whatever those before it can.
enum class Algorithm : std::uint8_t {
  tiny,       ///< One kernel, with several problems in a warp.
  on_chip,    ///< A block for each problem, with its matrix in registers.
  one_stage,  ///< Blocked kernels, and a Householder reduction straight to tridiagonal form.
  two_stage,  ///< The same, but the reduction goes by way of a band matrix.
};

/// What is done with B.
enum class Reduction : std::uint8_t {
  cholesky,   ///< Type 1, or no B: the algorithm's own potrf and hegst.
  product,    ///< Types 2 and 3: a change of basis by L.
  canonical,  ///< A cutoff: a change of basis by the eigenvectors of B.
  keep,       ///< B is only factored, into memory that outlasts the group.
  rank_test,  ///< B is only factored with its diagonal lowered by the cutoff, to see whether that succeeds.
};

struct Method {
  Algorithm algorithm = Algorithm::tiny;
  Reduction reduction = Reduction::cholesky;

  [[nodiscard]] bool changes_basis() const {
    return reduction == Reduction::product || reduction == Reduction::canonical;
  }
  [[nodiscard]] bool only_factors() const { return reduction == Reduction::keep || reduction == Reduction::rank_test; }
};

/// The method that takes any stacks as large as the first, which is the largest, with a B if that one has.
Method general_method(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu);

/// The tiny algorithm has no stages between which anything else could be done.
inline bool is_tiny(const core::Stack& stack, const core::Settings& settings) {
  return stack.n <= kernels::tiny_limit && stack.factor == nullptr && !stack.selects_by_value() && !settings.verify &&
         settings.goal != core::Goal::factors && (settings.cutoff == 0 || !stack.has_b()) &&
         settings.tridiagonal != Tridiagonal::host;
}

/// Tiny if all the stacks are, and otherwise the general method.
Method choose_method(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu);

int on_chip_limit(core::ScalarType scalar, const runtime::Gpu& gpu);

/// Whether two stacks can be in one group that is not tiny.
inline bool reduce_alike(const core::Stack& x, const core::Stack& y, const core::Settings& settings) {
  return (settings.type == ProblemType::ax_bx && settings.cutoff == 0) || x.has_b() == y.has_b();
}

/// Measures the problems of one group, which are sorted and so come in runs of equal n.
class FootprintMeter {
 public:
  /// `is_list` says that the group may have several stacks. A lone tiny one needs no table.
  FootprintMeter(Method method, bool is_list, const core::Settings& settings, core::Location gpu)
      : method_(method), is_list_(is_list), settings_(settings), gpu_(gpu) {}

  /// Of one problem of the stack. It holds until the next call.
  const Footprint& operator()(const core::Stack& stack);

 private:
  void measure_order(int n);

  Method method_;
  bool is_list_;
  const core::Settings& settings_;
  core::Location gpu_;
  int n_ = 0;
  int pairs_ = 0;
  Footprint needs_;
};

struct Plan {
  Method method;
  bool host_stedc = false;
  bool has_intervals = false;  ///< Whether some problem may find another count of pairs than it has room for.
  bool factors_first = false;  ///< Whether each B is factored as a basis of its own, before the problems start.
  bool launches_early = false;
  int bases = 0;
  kernels::GroupShape shape;
  Footprint workspace;
};

/// For a group whose sizes the host knows. The plan's shape points into `orders`.
Plan make_plan(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu,
               std::vector<kernels::OrderRun>& orders);

/// For one stack, in which any problem may be smaller than its bounds. It never needs the host.
Plan make_plan(const core::Stack& bounds, const core::Settings& settings, const runtime::Gpu& gpu);

}  // namespace batcheig::cuda
