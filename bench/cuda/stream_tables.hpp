// The tables that show how the library behaves among a caller's streams. Each returns whether all its checks held.
#pragma once

#include "options.hpp"

namespace bench::cuda {

/// What a warm stream-ordered call costs the host.
bool print_enqueue_table(const Options& options);

/// What four blocks of another stream's kernel cost a solve.
bool print_sharing_table(const Options& options);

}  // namespace bench::cuda
