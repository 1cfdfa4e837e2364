#include "dispatch/trace.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <locale>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "batcheig/report.hpp"

namespace batcheig::dispatch {
namespace {

const char* name_of(Result::Kind kind) {
  return std::array{"solve", "out of memory", "failure", "device lost", "no thread"}[static_cast<std::size_t>(kind)];
}

}  // namespace

Trace::Trace(const char* path, const DeviceSet& devices) : path_(path), file_(path) {
  file_.imbue(std::locale::classic());
  file_.precision(3);
  file_ << std::fixed;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    const core::Location location = devices[device].location();
    file_ << (device == 0 ? "[" : ",") << '\n'
          << R"({"ph":"M","name":"process_name","pid":)" << device + 1 << R"(,"args":{"name":")"
          << (location == core::on_host ? "CPU" : "GPU " + std::to_string(location)) << R"("}})";
  }
  if (!close_array()) throw std::invalid_argument(complaint());
}

void Trace::record(const Assignment& assignment, Clock::time_point start, const Result& result) {
  if (stopped_) return;
  const core::StackSpan group = assignment.group();
  const std::lock_guard lock(mutex_);
  if (!file_) return;
  file_ << ",\n"
        << R"({"ph":"X","name":")" << name_of(result.kind) << R"(","pid":)" << assignment.device + 1 << R"(,"tid":)"
        << assignment.worker + 1 << R"(,"ts":)" << std::chrono::duration<double, std::micro>(start - origin_).count()
        << R"(,"dur":)" << 1e6 * result.seconds << R"(,"args":{"problems":)" << group.size() << R"(,"calls":)"
        << assignment.parts.size() << R"(,"largest n":)" << group.front().n << R"(,"smallest n":)" << group.back().n
        << R"(,"workspace bytes":)" << result.statistics.workspace_bytes;
  for (int stage = 0; stage < stage_count; ++stage) {
    const double seconds = result.statistics.stage_seconds[stage];
    if (seconds > 0) file_ << R"(,")" << to_string(static_cast<Stage>(stage)) << R"( ms":)" << 1e3 * seconds;
  }
  file_ << "}}";
  if (!close_array()) std::fprintf(stderr, "batcheig: warning: %s\n", complaint().c_str());
}

/// Right after the failure, while errno still tells its cause.
std::string Trace::complaint() const {
  return "the trace file \"" + path_ + "\" cannot be written: " + std::generic_category().message(errno);
}

/// Returns whether all went well so far. The next event overwrites the bracket.
bool Trace::close_array() {
  constexpr std::string_view bracket = "\n]\n";
  file_ << bracket << std::flush;
  file_.seekp(-static_cast<std::streamoff>(bracket.size()), std::ios::cur);
  return file_.good();
}

}  // namespace batcheig::dispatch
