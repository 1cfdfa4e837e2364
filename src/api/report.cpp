#include "batcheig/report.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "api/report_contents.hpp"

namespace batcheig {
namespace {

const std::vector<core::Outcome>& sorted_outcomes(const Report::Contents& contents) {
  if (contents.is_sorted) return contents.outcomes;
  const std::lock_guard lock(contents.sorting);
  if (!contents.is_sorted) std::ranges::sort(contents.outcomes, {}, &core::Outcome::index);
  contents.is_sorted = true;
  return contents.outcomes;
}

}  // namespace

Report::Report() noexcept = default;

Report::Report(std::shared_ptr<const Contents> contents) noexcept : contents_(std::move(contents)) {}

std::size_t Report::failures() const noexcept { return contents_ ? contents_->failures : 0; }

const char* Report::cause() const noexcept { return contents_ ? contents_->cause.c_str() : ""; }

std::size_t Report::size() const noexcept { return contents_ ? contents_->size : 0; }

const ProblemReport& Report::operator[](std::size_t problem) const {
  if (problem >= size()) {
    throw std::out_of_range("no problem " + std::to_string(problem) + " in a report of " + std::to_string(size()));
  }
  const std::vector<core::Outcome>& outcomes = sorted_outcomes(*contents_);
  const auto after = std::ranges::upper_bound(outcomes, problem, {}, &core::Outcome::index);
  const bool is_covered = after != outcomes.begin() && problem - after[-1].index < after[-1].count;
  return is_covered ? after[-1].report : contents_->skipped;
}

double Report::seconds(Stage stage) const noexcept {
  const auto index = static_cast<std::size_t>(stage);
  return contents_ && index < stage_count ? contents_->statistics.stage_seconds[index] : 0;
}

std::size_t Report::peak_workspace() const noexcept { return contents_ ? contents_->statistics.workspace_bytes : 0; }

std::size_t Report::device_count() const noexcept { return contents_ ? contents_->loads.size() : 0; }

const DeviceLoad& Report::load(std::size_t device) const {
  if (device >= device_count()) {
    throw std::out_of_range("no device " + std::to_string(device) + " in a report of " +
                            std::to_string(device_count()));
  }
  return contents_->loads[device];
}

}  // namespace batcheig
