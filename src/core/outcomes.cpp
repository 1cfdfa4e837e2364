#include "core/outcomes.hpp"

#include <bit>
#include <new>
#include <tuple>

#include "core/reuse.hpp"

namespace batcheig::core {
namespace {

/// NaN equals NaN here.
bool same_report(const ProblemReport& x, const ProblemReport& y) {
  const auto fields = [](const ProblemReport& r) {
    return std::tuple(r.status, r.stage, r.minor, r.backend, r.device, r.found, r.rank,
                      std::bit_cast<std::uint32_t>(r.residual), std::bit_cast<std::uint32_t>(r.orthogonality),
                      r.rerouted, r.matrix);
  };
  return fields(x) == fields(y);
}

}  // namespace

bool join(Outcome& outcome, const Outcome& next) {
  const bool continues = outcome.index + outcome.count == next.index && outcome.caller == next.caller &&
                         same_report(outcome.report, next.report);
  if (continues) outcome.count += next.count;
  return continues;
}

void append(std::vector<Outcome>& outcomes, const Outcome& outcome) {
  if (outcomes.empty() || !join(outcomes.back(), outcome)) outcomes.push_back(outcome);
}

void Outcomes::reset(Progress* progress) {
  clear_for_reuse(records_);
  problems_ = 0;
  progress_ = progress;
}

void Outcomes::add(const Outcome& outcome) noexcept try {
  const std::lock_guard lock(mutex_);
  append(records_, outcome);
  problems_ += outcome.count;
  if (progress_ != nullptr) progress_->ended += outcome.count;
} catch (const std::bad_alloc&) {
  // The dispatcher sees that problems() falls short.
}

}  // namespace batcheig::core
