#include "api/solver_implementation.hpp"

#include <atomic>

namespace batcheig {
namespace {

std::atomic<bool> made_a_solver;

}  // namespace

bool api::has_made_a_solver() noexcept { return made_a_solver; }

Solver::Implementation::Implementation(const Options& options)
    : options_(options),
      devices_(api::open_devices(options)),
      dispatcher_(std::make_shared<dispatch::Dispatcher>(
          devices_, dispatch::Policy{options.coalesce, options.queue_limit, options.trace_file, api::adopt_thread})) {
  made_a_solver = true;
}

core::Settings Solver::Implementation::settings_for(core::ScalarType scalar, const Request& request) const {
  core::Settings settings{.scalar = scalar, .tridiagonal = options_.tridiagonal, .time_stages = options_.time_stages};
  core::apply_request(request, settings);
  return settings;
}

void Solver::Implementation::release_workspace() {
  dispatcher_->release_workspace();
  states_.clear();
  reports_.clear();
}

std::shared_ptr<Job::State> Solver::Implementation::blank_call(std::size_t problems, std::size_t most_stacks,
                                                               const core::Settings& settings) {
  std::shared_ptr<Job::State> state = states_.take(settings.verify ? problems : most_stacks, dispatcher_);
  state->clear();
  state->size = problems;
  state->call.stacks.clear();
  state->call.settings = settings;
  state->call.settings.threads = api::threads_for_call(options_);
  return state;
}

void Solver::Implementation::distribute(Job::State& state) {
  api::locate(devices_[0].location(), state.call.stacks, state.call.settings.scalar);
  state.distributor.distribute(state.call, devices_);
}

void Solver::Implementation::prepare(Job::State& state) {
  dispatch::Call& call = state.call;
  if (call.settings.goal != core::Goal::factors) {
    state.overlap_check.refuse_overlapping_outputs(call.stacks, call.settings.scalar);
  }
  distribute(state);
  state.open_report(reports_.take(call.settings.verify ? state.size : call.stacks.size()), backend());
}

Report Solver::Implementation::run(Job::State& state, void* stream) {
  prepare(state);
  // The caller would wait anyway, and a call without a fence can be merged with others. If the stream has failed, the
  // workers meet that failure at the fence, and have problems to report it with.
  dispatch::Call& call = state.call;
  if (!api::wait_for_stream(stream, call.stacks, call.distribution.may_move)) {
    call.fence = api::make_fence(stream, call.stacks, call.distribution.may_move);
  }
  dispatcher_->run(call);
  Report report = state.report();
  state.clear();
  return report;
}

Job Solver::Implementation::start(std::shared_ptr<Job::State> state, void* stream) {
  prepare(*state);
  state->call.fence = api::make_fence(stream, state->call.stacks, state->call.distribution.may_move);
  dispatcher_->submit(state->call);
  return Job(std::move(state));
}

Factorisation Solver::Implementation::keep_factors(Job::State& state, void* stream) {
  std::vector<std::shared_ptr<const core::Factor>> kept(state.size);
  state.call.settings.factors = kept;
  Factorisation result{std::vector<Factor>(kept.size()), run(state, stream)};
  for (std::size_t k = 0; k < kept.size(); ++k) {
    if (result.report[k].status == Status::ok) result.factors[k] = Factor(std::move(kept[k]));
  }
  return result;
}

}  // namespace batcheig
