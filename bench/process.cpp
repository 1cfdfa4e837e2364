#include "process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace bench {
namespace {

template <class T>
bool transmit(int socket, const T* data, std::size_t count) {
  return count == 0 || send(socket, data, count * sizeof(T), MSG_NOSIGNAL) == static_cast<ssize_t>(count * sizeof(T));
}

template <class T>
bool receive(int socket, T* data, std::size_t count) {
  return count == 0 || recv(socket, data, count * sizeof(T), MSG_WAITALL) == static_cast<ssize_t>(count * sizeof(T));
}

/// Leaves by _Exit: the destructors that exit would run belong to the parent, and wait for its threads.
[[noreturn]] void run_child(int socket, const std::function<Process::Answer(Process::Request)>& serve) {
  try {
    Process::Request request = 0;
    while (receive(socket, &request, 1)) {
      const Process::Answer answer = serve(request);
      const std::size_t size = answer.size();
      if (!transmit(socket, &size, 1) || !transmit(socket, answer.data(), size)) break;
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "batcheig-bench: %s\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

void require_alive(bool answered) {
  if (!answered) throw std::runtime_error("a process of the peer ended early");
}

}  // namespace

Process::Process(const std::function<Answer(Request)>& serve) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  child_ = fork();
  if (child_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child_ == 0) {
    close(ends[0]);
    run_child(ends[1], serve);
  }
  close(ends[1]);
  socket_ = ends[0];
}

Process::~Process() {
  shutdown(socket_, SHUT_RDWR);  // Closing is not enough, as younger children have inherited this end.
  close(socket_);
  waitpid(child_, nullptr, 0);
}

void Process::ask(Request request) const { require_alive(transmit(socket_, &request, 1)); }

Process::Answer Process::await() const {
  std::size_t size = 0;
  require_alive(receive(socket_, &size, 1));
  Answer answer(size);
  require_alive(receive(socket_, answer.data(), size));
  return answer;
}

}  // namespace bench
