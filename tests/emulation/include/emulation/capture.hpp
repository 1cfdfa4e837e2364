// Stream capture: work for a capturing stream is recorded, and not run.
#pragma once

#include <functional>
#include <vector>

namespace batcheig::emulation {

using Recording = std::vector<std::function<void()>>;

void begin_capture(void* stream);
Recording end_capture(void* stream);
bool is_capturing(void* stream);

/// Whether any stream is.
bool any_capture();

void run_or_record(void* stream, std::function<void()> work);

}  // namespace batcheig::emulation
