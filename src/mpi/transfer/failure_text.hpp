// The text of the first failure that a call has recovered from, for Report::cause().
#pragma once

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace batcheig::mpi {

/// It has a fixed size, so that it can be sent as it is, and filled when memory has run out. Longer text is cut off.
class FailureText {
 public:
  [[nodiscard]] bool empty() const { return text_.front() == '\0'; }
  [[nodiscard]] const char* c_str() const { return text_.data(); }

  /// These do nothing if there is a text already.
  void keep(const char* text) {
    if (empty()) std::snprintf(text_.data(), text_.size(), "%s", text);
  }

  void keep(const char* step, const std::exception& error) {
    const char* why = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
    if (empty()) std::snprintf(text_.data(), text_.size(), "%s: %s", step, why);
  }

  void keep_from(int rank, const FailureText& other) {
    if (empty() && !other.empty()) std::snprintf(text_.data(), text_.size(), "rank %d: %.1000s", rank, other.c_str());
  }

 private:
  std::array<char, 1024> text_{};
};

}  // namespace batcheig::mpi
