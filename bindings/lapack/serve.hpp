// Solving a call with batcheig, and giving the result LAPACK's form.
#pragma once

#include "arguments.hpp"

namespace batcheig::lapack {

struct Service {
  int threads;
  bool may_use_gpu;
  bool has_fallback;
};

/// The arguments must be legal, and no query. With a fallback, a call that fails writes nothing and returns false.
bool serve(const Arguments& arguments, const Service& service);

}  // namespace batcheig::lapack
