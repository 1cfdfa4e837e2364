// Joins one thread's outcomes before they go to the group's list, which takes a lock.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/outcomes.hpp"

namespace batcheig::cpu {

class OutcomeBuffer {
 public:
  explicit OutcomeBuffer(core::Outcomes& outcomes) : outcomes_(outcomes) {}
  OutcomeBuffer(const OutcomeBuffer&) = delete;
  OutcomeBuffer& operator=(const OutcomeBuffer&) = delete;
  ~OutcomeBuffer() { flush(); }

  void add(const core::Outcome& outcome) {
    if (core::join(pending_, outcome)) return;
    flush();
    pending_ = outcome;
  }

  void flush() {
    if (pending_.count > 0) outcomes_.add(pending_);
    pending_ = {};
  }

 private:
  core::Outcomes& outcomes_;
  core::Outcome pending_;
};

}  // namespace batcheig::cpu
