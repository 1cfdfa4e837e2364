#include "dispatch/trace.hpp"

#include <array>
#include <locale>
#include <stdexcept>
#include <string>
#include <string_view>

#include "batcheig/report.hpp"

namespace batcheig::dispatch {
namespace {

const char* name_of(Result::Kind kind) {
  return std::array{"solve", "out of memory", "failure", "device lost"}[static_cast<std::size_t>(kind)];
}

}  // namespace

Trace::Trace(const char* path, const DeviceSet& device_set) : file_(path) {
  if (!file_) throw std::invalid_argument("the trace file \"" + std::string(path) + "\" cannot be written");
  file_.imbue(std::locale::classic());
  file_.precision(3);
  file_ << std::fixed;
  for (std::size_t device = 0; device < device_set.size(); ++device) {
    const core::Location location = device_set[device].location();
    file_ << (device == 0 ? "[" : ",") << '\n'
          << R"({"ph":"M","name":"process_name","pid":)" << device + 1 << R"(,"args":{"name":")"
          << (location == core::on_host ? "CPU" : "GPU " + std::to_string(location)) << R"("}})";
  }
  close_array();
}

void Trace::record(Assignment& assignment, Clock::time_point start, const Result& result) {
  if (stopped_) return;
  const std::span tasks = assignment.tasks();
  const std::lock_guard lock(mutex_);
  file_ << ",\n"
        << R"({"ph":"X","name":")" << name_of(result.kind) << R"(","pid":)" << assignment.device + 1 << R"(,"tid":)"
        << assignment.worker + 1 << R"(,"ts":)" << std::chrono::duration<double, std::micro>(start - origin_).count()
        << R"(,"dur":)" << 1e6 * result.seconds << R"(,"args":{"problems":)" << tasks.size() << R"(,"calls":)"
        << assignment.parts.size() << R"(,"largest n":)" << tasks.front().n << R"(,"smallest n":)" << tasks.back().n
        << R"(,"workspace bytes":)" << result.statistics.workspace_bytes;
  for (int stage = 0; stage < stage_count; ++stage) {
    const double seconds = result.statistics.stage_seconds[stage];
    if (seconds > 0) file_ << R"(,")" << to_string(static_cast<Stage>(stage)) << R"( ms":)" << 1e3 * seconds;
  }
  file_ << "}}";
  close_array();
}

/// The next event overwrites the bracket.
void Trace::close_array() {
  constexpr std::string_view bracket = "\n]\n";
  file_ << bracket << std::flush;
  file_.seekp(-static_cast<std::streamoff>(bracket.size()), std::ios::cur);
}

}  // namespace batcheig::dispatch
