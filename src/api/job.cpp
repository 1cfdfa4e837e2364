#include "batcheig/job.hpp"

#include <utility>

#include "api/job_state.hpp"
#include "core/reuse.hpp"

namespace batcheig {

void Job::State::open_report(std::shared_ptr<Report::Contents> contents, Backend backend) {
  report_is_complete_ = false;
  contents_ = std::move(contents);
  contents_->size = size;
  contents_->skipped = {.backend = backend};
}

Report Job::State::report() {
  const std::lock_guard lock(mutex_);
  if (report_is_complete_) return Report(contents_);
  // The solver keeps the contents that it has lent, even after the caller has let go of them.
  if (call.outcomes.capacity() > core::most_kept_records) {
    open_report(std::make_shared<Report::Contents>(), contents_->skipped.backend);
  }
  contents_->loads = call.loads;
  contents_->statistics = call.statistics;
  contents_->cause = call.cause;
  contents_->failures = 0;
  contents_->is_sorted = false;
  contents_->outcomes.clear();
  contents_->outcomes.reserve(call.outcomes.capacity());
  for (const core::Outcome& outcome : call.outcomes) contents_->add(outcome);
  report_is_complete_ = true;
  return Report(contents_);
}

void Job::State::clear() noexcept {
  contents_.reset();
  call.fence.reset();
  core::clear_for_reuse(call.outcomes);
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
  return state_ == nullptr ? 0 : size() - state_->call.problems + state_->call.progress.ended;
}

std::size_t Job::size() const noexcept { return state_ == nullptr ? 0 : state_->size; }

}  // namespace batcheig
