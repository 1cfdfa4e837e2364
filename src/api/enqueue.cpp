// The stream-ordered call: a stack goes straight to the pipeline of the GPU that holds it.
#include <algorithm>
#include <array>
#include <complex>
#include <optional>
#include <stdexcept>
#include <string>

#include "api/solver_implementation.hpp"
#include "api/versioned.hpp"
#include "batcheig/errors.hpp"
#include "core/scalar.hpp"
#include "core/stream_solver.hpp"

namespace batcheig {
namespace {

void refuse_what_needs_the_host(const Selection& select, const core::Settings& settings, Backend backend) {
  const auto refuse = [](const char* what) {
    throw std::invalid_argument(std::string("a stream-ordered call cannot take ") + what +
                                ": use the blocking call, solve_batch");
  };
  if (select.by_value) refuse("a value interval");
  if (settings.verify) refuse("verify");
  if (settings.cutoff > 0) refuse("a cutoff");
  if (settings.tridiagonal == Tridiagonal::host && backend == Backend::cuda) refuse("the host's tridiagonal stage");
}

template <class T>
std::span<const Factor> factors_of(const Stack<T>& stack) {
  return {stack.factors, static_cast<std::size_t>(stack.factor_count)};
}

/// Where the device reads the sizes, it also compares them with those of the factors, and an empty one has order 0.
template <class T>
const core::Factor* check_factors(const Stack<T>& stack, const core::Checker& checker) {
  const std::optional<Index> n = stack.sizes == nullptr ? std::optional(stack.n) : std::nullopt;
  const core::Factor* any = nullptr;
  for (std::size_t k = 0; const Factor& factor : factors_of(stack)) {
    const core::Refusal refuse{k++};
    if (factor.empty() && !n) continue;
    const core::Factor* contents = core::check_factor(factor, n, false, checker, refuse);
    if (any != nullptr && contents->description().location != any->description().location) {
      throw InvalidProblem(refuse.problem, "factor", "is on another device than the factors before it");
    }
    any = contents;
  }
  if (any == nullptr && stack.factor_count > 0) core::check_factor(stack.factors[0], n, false, checker, {0});
  return any;
}

/// Nothing for a count of zero. If no pair is selected, the stack has a count, an order and no arrays.
template <class T>
std::optional<core::ResidentStack> check(const Stack<T>& stack, const core::Settings& settings, Status* statuses) {
  core::check_counts_and_strides(stack);
  if (stack.count == 0) return {};
  core::check_pointer(statuses, "statuses", {0});
  if (stack.sizes != nullptr) core::check_pointer(stack.sizes, "sizes", {0});
  if (stack.pair_counts != nullptr) core::check_pointer(stack.pair_counts, "pair_counts", {0});

  const core::Checker checker{settings, Backend::automatic};
  Stack<T> without_factors = stack;
  if (stack.factors != nullptr) {
    without_factors.b = {};
    without_factors.factors = nullptr;
    without_factors.factor_count = 0;
  }
  core::ResidentStack resident{
      .stack = {}, .sizes = stack.sizes, .pair_counts = stack.pair_counts, .statuses = statuses};
  resident.stack.count = static_cast<std::uint32_t>(stack.count);
  resident.stack.n = static_cast<std::int32_t>(stack.n);
  if (const auto checked = core::check_stack(without_factors, checker)) {
    resident.stack = *checked;
    resident.stack.factor = check_factors(stack, checker);
    if (core::has_own_factors(stack)) resident.factors = factors_of(stack);
    core::OverlapCheck().refuse_overlapping_outputs({&resident.stack, 1}, settings.scalar);
  }
  return resident;
}

/// A stack in host memory, with its sizes applied as the device applies them.
template <class T>
class SizedProblems {
 public:
  using Scalar = T;

  SizedProblems(const Stack<T>& stack, const core::Stack& bounds) : stack_(stack), bounds_(bounds) {}

  [[nodiscard]] std::size_t size() const { return bounds_.count; }

  [[nodiscard]] bool is_valid(std::size_t k) const {
    if (n(k) < 0 || n(k) > stack_.n || pairs(k) < 0 || pairs(k) > available(k)) return false;
    const Factor* factor = core::problem_of(stack_, static_cast<Index>(k)).factor;
    return pairs(k) == 0 || factor == nullptr || factor->n() == n(k);
  }

  Problem<T> operator[](std::size_t k) const {
    if (!is_valid(k) || pairs(k) == 0) return {};
    Problem<T> problem = core::problem_of(stack_, static_cast<Index>(k));
    problem.a.n = problem.vectors.n = n(k);
    if (problem.factor != nullptr) problem.b = {};
    if (!core::is_left_out(problem.b)) problem.b.n = n(k);
    problem.select = index_range(bounds_.first, bounds_.first + pairs(k));
    return problem;
  }

 private:
  [[nodiscard]] Index n(std::size_t k) const { return stack_.sizes != nullptr ? stack_.sizes[k] : stack_.n; }
  [[nodiscard]] Index available(std::size_t k) const {
    return std::clamp<Index>(n(k) - bounds_.first, 0, bounds_.pairs);
  }
  [[nodiscard]] Index pairs(std::size_t k) const {
    return stack_.pair_counts != nullptr && n(k) != 0 ? stack_.pair_counts[k] : available(k);
  }

  const Stack<T>& stack_;
  const core::Stack& bounds_;
};

core::StreamSolver& stream_solver_of(core::Location gpu, const core::ResidentStack& resident,
                                     const dispatch::DeviceSet& devices) {
  const core::Factor* factor = resident.stack.factor;
  const std::string name = "GPU " + std::to_string(gpu);
  if (factor != nullptr && factor->description().location != gpu) {
    throw InvalidProblem(0, "factor", "is not on " + name + ", which holds the arrays");
  }
  for (std::size_t device = 0; device < devices.size(); ++device) {
    if (devices[device].location() == gpu) return *devices[device].stream_solver();
  }
  throw InvalidProblem(0, "a.data", "is on " + name + ", which this solver does not use");
}

}  // namespace

template <class T>
void Solver::solve_on_stream(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                             std::size_t request_size, Status* statuses, Workspace workspace) {
  const auto given = api::read_versioned<Stack<T>>(stack, stack_size);
  const auto wanted = api::read_versioned<Request>(request, request_size);
  const core::Settings settings = implementation_->settings_for(core::scalar_type_of<T>, wanted);
  refuse_what_needs_the_host(given.select, settings, backend());
  if (workspace.data == nullptr && workspace.bytes > 0)
    throw std::invalid_argument("workspace is null, but its size is not zero");
  std::optional<core::ResidentStack> resident = check(given, settings, statuses);
  if (!resident) return;

  const dispatch::DeviceSet& devices = implementation_->devices();
  const std::span lent(static_cast<std::byte*>(workspace.data), workspace.bytes);
  const core::Location home = api::locate(devices[0].location(), *resident, settings.scalar, lent, wanted.stream);
  if (home != core::on_host)
    return stream_solver_of(home, *resident, devices).enqueue(*resident, settings, lent, wanted.stream);

  // The sizes may be in pinned memory that the stream is still filling.
  if (const auto fence = api::make_fence(wanted.stream, {&resident->stack, 1}, false)) fence->wait();
  const SizedProblems<T> problems(given, resident->stack);
  const bool is_uniform = given.sizes == nullptr && given.pair_counts == nullptr;
  const Report report = is_uniform ? implementation_->solve(given, wanted) : implementation_->solve(problems, wanted);
  for (std::size_t k = 0; k < problems.size(); ++k) {
    statuses[k] = !is_uniform && !problems.is_valid(k) ? Status::invalid_size
                  : report.ok()                        ? Status::ok
                                                       : report[k].status;
  }
}

template <class T>
std::size_t Solver::measure_workspace(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                                      std::size_t request_size) {
  const auto given = api::read_versioned<Stack<T>>(stack, stack_size);
  const auto wanted = api::read_versioned<Request>(request, request_size);
  const core::Settings settings = implementation_->settings_for(core::scalar_type_of<T>, wanted);
  refuse_what_needs_the_host(given.select, settings, backend());

  // Nothing is read, so a few words stand in for the arrays.
  std::array<T, 2> words{};
  Real<T> value = 0;
  const bool has_b = given.b.data != nullptr || given.b.ld != 0 || given.factor_count > 0;
  const Stack<T> shape{.count = given.count,
                       .n = given.n,
                       .a = {words.data(), given.n, given.a.stride},
                       .b = has_b ? StackView<const T>{words.data(), given.n, given.b.stride} : StackView<const T>{},
                       .select = given.select,
                       .values = &value,
                       .values_stride = given.values_stride,
                       .vectors = {&words[1], given.n, given.vectors.stride}};
  const std::optional<core::Stack> checked = core::check_stack(shape, {settings, Backend::automatic});
  std::size_t bytes = 0;
  const dispatch::DeviceSet& devices = implementation_->devices();
  for (std::size_t device = 0; checked && device < devices.size(); ++device) {
    const core::StreamSolver* solver = devices[device].stream_solver();
    if (solver != nullptr) bytes = std::max(bytes, solver->workspace_bytes(*checked, given.factor_count > 0, settings));
  }
  return bytes;
}

#define BATCHEIG_INSTANTIATE(T)                                                                             \
  template void Solver::solve_on_stream(const Stack<T>*, std::size_t, const Request*, std::size_t, Status*, \
                                        Workspace);                                                         \
  template std::size_t Solver::measure_workspace(const Stack<T>*, std::size_t, const Request*, std::size_t);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig
