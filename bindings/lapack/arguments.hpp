// The arguments of one call, and LAPACK's rules for them.
#pragma once

#include <cstdint>

#include "batcheig/problem.hpp"
#include "routine.hpp"

namespace batcheig::lapack {

/// An argument is read only when it is asked for: callers pass null for those that JOBZ or RANGE leave unused.
class Arguments {
 public:
  Arguments(const Routine& routine, bool has_64_bit_integers, void* const* pointers)
      : routine_(routine), has_64_bit_integers_(has_64_bit_integers), pointers_(pointers) {}

  [[nodiscard]] const Routine& routine() const { return routine_; }

  template <class T>
  [[nodiscard]] T* array(Argument argument) const {
    return static_cast<T*>(pointers_[routine_.position(argument) - 1]);
  }

  [[nodiscard]] Index integer(Argument argument) const {
    return has_64_bit_integers_ ? *array<std::int64_t>(argument) : *array<std::int32_t>(argument);
  }

  void set_integer(Argument argument, Index value, Index index = 0) const;

  /// False if the routine has no such argument.
  [[nodiscard]] bool is_letter(Argument argument, char capital) const {
    return routine_.takes(argument) && (*array<char>(argument) & ~('a' - 'A')) == capital;
  }

  [[nodiscard]] bool wants_vectors() const { return is_letter(Argument::jobz, 'V'); }

  [[nodiscard]] bool is_query() const {
    const auto asks = [this](Argument length) { return routine_.takes(length) && integer(length) == -1; };
    return asks(Argument::lwork) || asks(Argument::lrwork) || asks(Argument::liwork);
  }

  /// The position of the first illegal argument, or zero. The functions below need legal ones.
  [[nodiscard]] int first_illegal() const;

  [[nodiscard]] Selection selection() const;

  /// Puts the least lengths into the first entries of the workspaces. `keep_larger` keeps what is there if it is more.
  void announce_workspace(bool keep_larger) const;

 private:
  [[nodiscard]] double real(Argument argument) const {
    return routine_.is_single() ? *array<float>(argument) : *array<double>(argument);
  }

  [[nodiscard]] Index least_length(Argument length) const;

  const Routine& routine_;
  bool has_64_bit_integers_;
  void* const* pointers_;
};

}  // namespace batcheig::lapack
