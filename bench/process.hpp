// A child process that works on request.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace bench {

class Process {
 public:
  using Request = std::uint8_t;
  using Answer = std::vector<double>;

  /// Forks. The child, with its own copy of all memory and a single thread, answers each request by `serve`.
  explicit Process(const std::function<Answer(Request)>& serve);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Returns at once, so that several processes can work together.
  void ask(Request request) const;

  /// Throws if `serve` threw or the child died.
  [[nodiscard]] Answer await() const;

 private:
  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace bench
