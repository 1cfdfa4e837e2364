// The library that does the solving, which the drop-in loads only when it needs it.
#pragma once

#include "api/lapack/interface.hpp"

namespace batcheig::lapack {

/// Loads it at the first call. If that fails, it says why, once, and returns null.
const Interface* load_solver();

/// Null unless the drop-in or the program has loaded it.
const Interface* loaded_solver();

}  // namespace batcheig::lapack
