#include "cuda/solver/plan.hpp"

#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "cuda/memory/lines.hpp"
#include "cuda/scalar.hpp"
#include "cuda/solver/cost_model.hpp"
#include "kernels/stages.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::cuda {
namespace {

/// The same for every scalar type.
constexpr std::size_t descriptor_bytes = sizeof(kernels::ProblemDescriptor<double>);

/// Everything but the order runs, and the choice of the tridiagonal stage.
Plan outline(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  Plan plan{.method = choose_method(group, settings, gpu),
            .shape = {.size = static_cast<int>(group.size()),
                      .largest_n = group.front().n,
                      .has_a = settings.goal != core::Goal::factors,
                      .wants_vectors = settings.goal == core::Goal::eigenpairs},
            .workspace = {}};
  FootprintMeter measure(plan.method, group.stack_count() > 1, settings, gpu.ordinal);
  bool shares_b = false;
  group.for_each([&](const core::Stack& stack, bool repeats_b) {
    plan.workspace.add(measure(stack), stack.count);
    plan.shape.most_pairs = std::max(plan.shape.most_pairs, stack.pairs);
    plan.shape.any_has_b |= stack.has_b();
    plan.has_intervals |= stack.selects_by_value();
    if (stack.must_factor()) {
      shares_b |= repeats_b || (stack.count > 1 && stack.has_one_b());
      plan.bases += repeats_b ? 0 : stack.has_one_b() ? 1 : static_cast<int>(stack.count);
    }
  });
  plan.has_intervals |= plan.method.reduction == Reduction::canonical;
  // Every B goes first if any does, which keeps the launches of potrf to one set.
  const bool must_go_first = shares_b || plan.method.reduction != Reduction::cholesky;
  plan.factors_first = plan.bases > 0 && must_go_first && plan.method.algorithm != Algorithm::tiny;
  plan.shape.any_must_factor = plan.bases > 0 && !plan.factors_first;
  const std::size_t on_device = std::max(group.size(), settings.problems_on_device);
  const auto multiprocessors = static_cast<std::size_t>(gpu.limits.multiprocessors);
  plan.shape.is_crowded =
      group.size() > multiprocessors && on_device > kernels::tuning::crowded_problems * multiprocessors;
  plan.launches_early = gpu.limits.has_early_launch && plan.method.algorithm == Algorithm::on_chip &&
                        on_device <= kernels::tuning::early_launch_problems * multiprocessors;
  return plan;
}

template <class Byte>
void add_staged(const Lines<Byte>& array, core::Location gpu, Region if_packed, Footprint& needs) {
  const Access access = access_from(gpu, array);
  needs[access == Access::packed ? if_packed : Region::copies] += staged_bytes(access, array);
}

/// What BATCHEIG_TWO_STAGE asks for, if anything.
std::optional<bool> two_stage_switch() {
  static const std::optional<bool> once = []() -> std::optional<bool> {
    const char* text = std::getenv("BATCHEIG_TWO_STAGE");  // NOLINT(concurrency-mt-unsafe)
    const std::string_view value = text != nullptr ? text : "";
    if (value != "0" && value != "1") return std::nullopt;
    return value == "1";
  }();
  return once;
}

/// A cutoff takes all the eigenvectors of B.
double share_of_vectors(const core::Stack& stack, const core::Settings& settings) {
  if (settings.cutoff > 0 && stack.has_b()) return 1;
  return settings.goal == core::Goal::eigenpairs ? stack.pairs / std::max<double>(stack.n, 1) : 0;
}

kernels::tuning::TwoStageThresholds two_stage_thresholds(core::ScalarType scalar) {
  namespace tuning = kernels::tuning;
  const bool is_double = core::is_double_type(scalar);
  if (core::is_complex_type(scalar))
    return is_double ? tuning::two_stage_complex_double : tuning::two_stage_complex_single;
  return is_double ? tuning::two_stage_double : tuning::two_stage_single;
}

bool two_stages_are_faster(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  // The thresholds count on tensor cores for double precision.
  if (gpu.fp64_slowdown > 2) return false;
  const auto [values, vectors] = two_stage_thresholds(settings.scalar);
  const double share = share_of_vectors(group.front(), settings);
  const double least_order = std::lerp(values.order, vectors.order, share);
  double entries_left = std::lerp(values.entries, vectors.entries, share) * gpu.limits.multiprocessors /
                        kernels::tuning::two_stage_multiprocessors;
  for (const core::Stack& stack : group) {
    const double n = stack.n;
    if (n < least_order || entries_left <= 0) break;
    entries_left -= stack.count * n * n;
  }
  return entries_left <= 0;
}

bool takes_two_stages(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  const int one_stage_limit =
      with_kernel_type(settings.scalar, [&]<class T>(T /*type*/) { return kernels::one_stage_limit<T>(gpu.limits); });
  if (group.front().n > one_stage_limit) return true;
  const std::optional<bool> asked = two_stage_switch();
  return asked ? *asked : two_stages_are_faster(group, settings, gpu);
}

/// For tiny problems. Those of enqueue, which has no problems_on_device, are promised to need no workspace.
bool end_sooner_on_chip(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  namespace tuning = kernels::tuning;
  const std::size_t crowd = tuning::crowded_problems * static_cast<std::size_t>(gpu.limits.multiprocessors);
  return group.front().n >= tuning::least_order_of_few_on_chip && settings.type == ProblemType::ax_bx &&
         settings.problems_on_device > 0 && std::max(group.size(), settings.problems_on_device) <= crowd;
}

}  // namespace

int on_chip_limit(core::ScalarType scalar, const runtime::Gpu& gpu) {
  return with_kernel_type(scalar, [&]<class T>(T /*type*/) { return kernels::on_chip_limit<T>(gpu.limits); });
}

Method general_method(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  const core::Stack first = group.front();
  Algorithm algorithm = first.n <= on_chip_limit(settings.scalar, gpu) ? Algorithm::on_chip : Algorithm::one_stage;
  if (settings.goal == core::Goal::factors) {
    return settings.cutoff > 0 ? Method{Algorithm::one_stage, Reduction::rank_test}
                               : Method{algorithm, Reduction::keep};
  }
  if (takes_two_stages(group, settings, gpu)) algorithm = Algorithm::two_stage;
  if (!first.has_b()) return {algorithm, Reduction::cholesky};
  if (settings.cutoff > 0) return {algorithm, Reduction::canonical};
  return {algorithm, settings.type == ProblemType::ax_bx ? Reduction::cholesky : Reduction::product};
}

Method choose_method(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu) {
  const bool are_tiny = std::ranges::all_of(group, [&](const core::Stack& stack) { return is_tiny(stack, settings); });
  return are_tiny && !end_sooner_on_chip(group, settings, gpu) ? Method{} : general_method(group, settings, gpu);
}

const Footprint& FootprintMeter::operator()(const core::Stack& stack) {
  const bool is_in_place = is_all_in_place(stack, gpu_);
  if (stack.n == n_ && stack.pairs == pairs_ && is_in_place && needs_.staged() == 0) return needs_;
  if (stack.n != n_) measure_order(stack.n);
  pairs_ = stack.pairs;
  const core::ScalarSize size = core::size_of(settings_.scalar);
  if (method_.algorithm != Algorithm::tiny && !method_.only_factors()) {
    const std::size_t values = stack.pairs * size.real;
    const std::size_t with_vectors = values * (settings_.goal == core::Goal::eigenpairs ? 1 + n_ : 1);
    needs_[Region::eigenpairs] = method_.changes_basis() ? values : with_vectors;
    if (method_.reduction == Reduction::product) needs_[Region::projection_eigenpairs] = with_vectors;
  }

  needs_[Region::staged_inputs] = needs_[Region::staged_outputs] = needs_[Region::copies] = 0;
  if (is_in_place) return needs_;
  add_staged(staged_lines(stack.a, stack, size), gpu_, Region::staged_inputs, needs_);
  add_staged(staged_lines(stack.b, stack, size), gpu_, Region::staged_inputs, needs_);
  add_staged(value_lines(stack, size), gpu_, Region::staged_outputs, needs_);
  add_staged(vector_lines(stack, size), gpu_, Region::staged_outputs, needs_);
  return needs_;
}

void FootprintMeter::measure_order(int n) {
  n_ = n;
  needs_[Region::problem_table] = method_.algorithm != Algorithm::tiny || is_list_ ? descriptor_bytes : 0;
  if (method_.algorithm == Algorithm::tiny) return;
  needs_[Region::basis_table] = descriptor_bytes;
  if (method_.reduction == Reduction::keep) return;

  with_kernel_type(settings_.scalar, [&]<class T>(T /*type*/) {
    constexpr std::size_t real_bytes = sizeof(kernels::Real<T>);
    std::size_t& own = needs_[Region::workspaces];
    if (method_.reduction == Reduction::rank_test) {
      own = kernels::factor_bytes<T>(n);
      return;
    }
    // A workspace that holds a problem must still hold it among more problems, or when fewer pairs are wanted.
    const bool may_take_two = method_.algorithm == Algorithm::two_stage || n >= kernels::tuning::least_two_stage_order;
    own = may_take_two ? kernels::two_stage_workspace_bytes<T>(n)
                       : kernels::workspace_bytes<T>(n, method_.algorithm == Algorithm::on_chip);
    needs_[Region::tridiagonals] = 2 * real_bytes * n;
    if (method_.changes_basis()) {
      needs_[Region::projection_table] = descriptor_bytes;
      needs_[Region::projection_workspaces] = own;
      needs_[Region::projection_tridiagonals] = 2 * real_bytes * n;
      needs_[Region::projection_eigenpairs] = real_bytes * n * (1 + n);
      // The change of basis itself runs blocked kernels at every size.
      own = std::max(own, kernels::workspace_bytes<T>(n, false));
    }
    if (settings_.verify) own = std::max(own, kernels::verification_bytes<T>(n));
  });
}

Plan make_plan(core::StackSpan group, const core::Settings& settings, const runtime::Gpu& gpu,
               std::vector<kernels::OrderRun>& orders) {
  Plan plan = outline(group, settings, gpu);
  if (plan.method.algorithm == Algorithm::tiny) return plan;
  plan.host_stedc = !plan.method.only_factors() && choose_tridiagonal(gpu, group, settings) == Tridiagonal::host;
  orders.clear();
  std::int32_t end = 0;
  group.for_each([&](const core::Stack& stack, bool /*repeats_b*/) {
    if (orders.empty() || orders.back().n != stack.n) orders.push_back({.n = stack.n});
    orders.back().end = end += static_cast<std::int32_t>(stack.count);
  });
  plan.shape.orders = orders;
  return plan;
}

Plan make_plan(const core::Stack& bounds, const core::Settings& settings, const runtime::Gpu& gpu) {
  return outline(core::StackSpan({&bounds, 1}), settings, gpu);
}

}  // namespace batcheig::cuda
