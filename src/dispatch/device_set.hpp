// A solver's devices, and which of them can take a stack.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/device.hpp"
#include "core/stack.hpp"

namespace batcheig::dispatch {

class DeviceSet {
 public:
  /// What the last device is for, where there are others. It always takes the work of those that are lost.
  enum class Cpu : bool { in_reserve, when_sooner };

  /// Any number of GPUs, and then the CPU.
  DeviceSet(std::vector<std::unique_ptr<core::Device>> devices, Cpu cpu);

  [[nodiscard]] std::size_t size() const { return devices_.size(); }
  [[nodiscard]] core::Device& operator[](std::size_t device) const { return *devices_[device]; }

  /// The devices [0, sharers) share a call's work: the GPUs, or else the CPU.
  [[nodiscard]] std::size_t sharers() const { return size() > 1 ? size() - 1 : 1; }
  [[nodiscard]] std::size_t cpu() const { return size() - 1; }
  [[nodiscard]] bool cpu_competes() const { return size() > 1 && cpu_ == Cpu::when_sooner; }

  /// Whether the device has the stack's factor, if there is one, and can get at its arrays. It can at those of another
  /// GPU only if they `may_move`.
  [[nodiscard]] bool reaches(std::size_t device, const core::Stack& stack, bool may_move) const;

  [[nodiscard]] bool fits(std::size_t device, const core::Stack& stack, const core::Settings& settings) const;

 private:
  std::vector<std::unique_ptr<core::Device>> devices_;
  Cpu cpu_;
};

/// Waking a device's thread and hearing back from it, which the first device of a call is spared.
inline constexpr double hand_over_seconds = 50e-6;

}  // namespace batcheig::dispatch
