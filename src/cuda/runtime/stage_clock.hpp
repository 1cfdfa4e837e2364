// Shows the stages of a group to a profiler and, if asked, times them on the device.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "batcheig/types.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

class StageClock {
 public:
  /// Without a stream it cannot time anything.
  explicit StageClock(runtime::Stream* stream = nullptr) : stream_(stream) {}

  /// Begins a group.
  void start(bool timed);

  /// Calls `enqueue`, and charges the stage with the stream's time from the end of the last stage to the end of this.
  template <class Enqueue>
  void run(Stage stage, Enqueue enqueue) {
    const runtime::ProfilerRange range(name(stage));
    enqueue();
    if (timed_) mark(stage);
  }

  /// By stage. The stream must have been synchronised.
  void add_seconds_to(std::array<double, stage_count>& seconds) const;

 private:
  struct Mark {
    runtime::Event event{runtime::Event::Timing::on};
    Stage ends = Stage::none;
  };

  static const char* name(Stage stage);
  void mark(Stage ends);

  runtime::Stream* stream_;
  bool timed_ = false;
  std::vector<Mark> marks_;
  std::size_t marks_used_ = 0;
};

}  // namespace batcheig::cuda
