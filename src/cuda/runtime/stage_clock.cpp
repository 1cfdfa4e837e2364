#include "cuda/runtime/stage_clock.hpp"

#include "batcheig/report.hpp"

namespace batcheig::cuda {

void StageClock::start(bool timed) {
  timed_ = timed;
  marks_used_ = 0;
  if (timed_) mark(Stage::none);
}

void StageClock::add_seconds_to(std::array<double, stage_count>& seconds) const {
  for (std::size_t i = 1; i < marks_used_; ++i) {
    seconds[static_cast<std::size_t>(marks_[i].ends)] += marks_[i].event.seconds_since(marks_[i - 1].event);
  }
}

const char* StageClock::name(Stage stage) { return to_string(stage); }

void StageClock::mark(Stage ends) {
  if (marks_used_ == marks_.size()) marks_.emplace_back();
  Mark& next = marks_[marks_used_++];
  next.ends = ends;
  next.event.record(*stream_);
}

}  // namespace batcheig::cuda
