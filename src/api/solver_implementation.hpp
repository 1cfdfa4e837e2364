// The way of a blocking call or a job: check, locate, distribute, dispatch.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "api/backends.hpp"
#include "api/job_state.hpp"
#include "api/recycler.hpp"
#include "batcheig/solver.hpp"
#include "core/check_list.hpp"
#include "core/check_stack.hpp"
#include "core/scalar.hpp"

namespace batcheig {
namespace api {

/// From then on, BATCHEIG_REPORT=1 prints its line at exit.
bool has_made_a_solver() noexcept;

}  // namespace api

/// A Batch is a Stack, or a list: anything with a Scalar, a size() and an operator[] that gives a Problem.
class [[gnu::visibility("hidden")]] Solver::Implementation {
 public:
  explicit Implementation(const Options& options);
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;

  /// Jobs keep the dispatcher, but not its devices.
  ~Implementation() { dispatcher_->close(); }

  [[nodiscard]] Backend backend() const { return devices_[0].backend(); }
  [[nodiscard]] const dispatch::DeviceSet& devices() const { return devices_; }

  /// Throws std::invalid_argument for a bad request.
  [[nodiscard]] core::Settings settings_for(core::ScalarType scalar, const Request& request) const;

  template <class Batch>
  Report solve(const Batch& batch, const Request& request) {
    return run(*check(batch, settings_for(scalar_of<Batch>, request)), request.stream);
  }

  template <class Batch>
  Job submit(const Batch& batch, const Request& request) {
    return start(check(batch, settings_for(scalar_of<Batch>, request)), request.stream);
  }

  template <class Batch>
  Estimate estimate(const Batch& batch, const Request& request) {
    const std::shared_ptr<Job::State> state = check(batch, settings_for(scalar_of<Batch>, request));
    distribute(*state);
    return dispatch::estimate(state->call, devices_);
  }

  template <class Batch>
  Factorisation factorise(const Batch& batch, const Request& request) {
    core::Settings settings = settings_for(scalar_of<Batch>, {});
    settings.goal = core::Goal::factors;
    return keep_factors(*check(batch, settings), request.stream);
  }

  void release_workspace();

 private:
  template <class Batch>
  static constexpr core::ScalarType scalar_of = core::scalar_type_of<typename Batch::Scalar>;

  /// The problems of a stack in which each has a factor of its own.
  template <class T>
  struct Members {
    const Stack<T>& stack;

    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(stack.count); }
    Problem<T> operator[](std::size_t k) const { return core::problem_of(stack, static_cast<Index>(k)); }
  };

  template <class List>
  std::shared_ptr<Job::State> check(const List& problems, const core::Settings& settings) {
    std::shared_ptr<Job::State> state = blank_call(problems.size(), problems.size(), settings);
    core::check_list(problems, {settings, backend_of_factors()}, state->call.stacks);
    return state;
  }

  template <class T>
  std::shared_ptr<Job::State> check(const Stack<T>& stack, const core::Settings& settings) {
    if (stack.sizes != nullptr || stack.pair_counts != nullptr) {
      throw std::invalid_argument("only enqueue takes a size for each problem of a stack: pass a list of problems");
    }
    const auto checked = core::check_stack(stack, {settings, backend_of_factors()});
    if (core::has_own_factors(stack)) return check(Members<T>{stack}, settings);
    std::shared_ptr<Job::State> state = blank_call(static_cast<std::size_t>(stack.count), 1, settings);
    if (checked) state->call.stacks.push_back(*checked);
    return state;
  }

  [[nodiscard]] Backend backend_of_factors() const { return devices_.cpu_competes() ? Backend::automatic : backend(); }

  std::shared_ptr<Job::State> blank_call(std::size_t problems, std::size_t most_stacks, const core::Settings& settings);
  void distribute(Job::State & state);
  void prepare(Job::State & state);
  Report run(Job::State & state, void* stream);
  Job start(std::shared_ptr<Job::State> state, void* stream);
  Factorisation keep_factors(Job::State & state, void* stream);

  Options options_;  ///< What it points to is gone.
  dispatch::DeviceSet devices_;
  std::shared_ptr<dispatch::Dispatcher> dispatcher_;
  api::Recycler<Job::State> states_;
  api::Recycler<Report::Contents> reports_;
};

}  // namespace batcheig
