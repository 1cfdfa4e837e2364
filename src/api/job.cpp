#include "batcheig/job.hpp"

#include <utility>

#include "api/job_state.hpp"

namespace batcheig {
namespace {

void record_outcome(const core::Task& task, const core::Settings& settings, ProblemReport& report) {
  const core::Outcome& outcome = task.outcome;
  report.status = outcome.status;
  report.stage = outcome.stage;
  report.minor = outcome.minor;
  report.rerouted = task.route.rerouted;
  if (settings.goal != core::Goal::factors) report.found = outcome.found;
  if (outcome.status != Status::ok) return;
  report.rank = settings.cutoff > 0 ? outcome.rank : task.n;
  if (!settings.verify) return;
  report.residual = outcome.residual;
  report.orthogonality = outcome.orthogonality;
}

void record_outcomes(const dispatch::Call& call, Report::Contents& report) {
  report.statistics = call.statistics;
  for (std::size_t device = 0; device < report.loads.size(); ++device) {
    report.loads[device].seconds = call.loads[device].seconds;
    report.loads[device].lost = call.loads[device].lost;
  }
  for (const core::Task& task : call.tasks) {
    DeviceLoad& load = report.loads[task.route.device];
    ProblemReport& problem = report.problems[task.index];
    problem.backend = load.backend;
    problem.device = load.device;
    record_outcome(task, call.settings, problem);
    load.problems += task.outcome.status == Status::cancelled ? 0 : 1;
    report.failures += task.outcome.status == Status::ok ? 0 : 1;
  }
}

}  // namespace

void Job::State::open_report(std::shared_ptr<Report::Contents> contents, std::size_t problems,
                             const dispatch::DeviceSet& device_set, Backend backend) {
  size_ = problems;
  report_is_complete_ = false;
  contents_ = std::move(contents);
  contents_->failures = 0;
  contents_->problems.assign(problems, {.backend = backend});
  contents_->loads.resize(device_set.size());
  for (std::size_t device = 0; device < device_set.size(); ++device) {
    contents_->loads[device] = {.backend = device_set[device].backend(), .device = device_set[device].location()};
  }
}

Report Job::State::report() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(report_is_complete_, true)) record_outcomes(call, *contents_);
  return Report(contents_);
}

void Job::State::clear() noexcept {
  contents_.reset();
  call.fence.reset();
}

Job::Job() noexcept = default;
Job::Job(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}
Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job&& other) noexcept {
  const Job replaced(std::exchange(state_, std::move(other.state_)));
  return *this;
}

Job::~Job() {
  if (state_ == nullptr) return;
  cancel();
  state_->dispatcher->wait(state_->call);
  state_->clear();
}

Report Job::wait() {
  if (state_ == nullptr) return {};
  state_->dispatcher->wait(state_->call);
  return state_->report();
}

bool Job::wait_for(std::chrono::duration<double> timeout) {
  return state_ == nullptr || state_->dispatcher->wait_for(state_->call, timeout);
}

void Job::cancel() noexcept {
  if (state_ != nullptr) state_->dispatcher->cancel(state_->call);
}

std::size_t Job::progress() const noexcept {
  return state_ == nullptr ? 0 : size() - state_->call.tasks.size() + state_->call.progress.ended;
}

std::size_t Job::size() const noexcept { return state_ == nullptr ? 0 : state_->size(); }

}  // namespace batcheig
