#include "cpu/host_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace batcheig::cpu {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The file may be missing, or say "max".
std::size_t read_limit(const std::string& file) {
  std::size_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : unlimited;
}

/// In a container the group's own folder may be the one that is mounted, which the walk to the root also finds.
std::size_t least_limit(const char* mount, std::string group, const char* file) {
  std::size_t least = read_limit(mount + group + file);
  for (std::size_t slash = group.rfind('/'); slash != std::string::npos; slash = group.rfind('/')) {
    group.resize(slash);
    least = std::min(least, read_limit(mount + group + file));
  }
  return least;
}

}  // namespace

std::size_t host_memory_bytes() {
  std::size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // Each line is "number:controllers:group". Version 2 of cgroups names no controllers.
  std::ifstream lines("/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group)) {
    if (controllers.empty()) {
      bytes = std::min(bytes, least_limit("/sys/fs/cgroup", group, "/memory.max"));
    } else if (controllers == "memory") {
      bytes = std::min(bytes, least_limit("/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes"));
    }
  }
  return bytes;
}

}  // namespace batcheig::cpu
