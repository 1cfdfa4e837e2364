// What BATCHEIG_REPORT=1 prints at exit.
#pragma once

#include <cstdint>

#include "arguments.hpp"

namespace batcheig::lapack {

enum class Destination { batcheig, program };

/// Times one call. One that the program's LAPACK makes within another, as zhegvd calls zheevd, belongs to the outer one
/// unless batcheig takes it.
class CallRecord {
 public:
  CallRecord(const Arguments& arguments, bool is_wanted) : arguments_(arguments), is_wanted_(is_wanted) {
    if (is_wanted_) start();
  }

  void finish(Destination destination) const {
    if (is_wanted_) add_to_report(destination);
  }

 private:
  void start();
  void add_to_report(Destination destination) const;

  const Arguments& arguments_;
  bool is_wanted_;
  Index order_ = 0;
  bool is_nested_ = false;
  std::int64_t start_nanoseconds_ = 0;
  std::int64_t served_before_ = 0;
};

}  // namespace batcheig::lapack
