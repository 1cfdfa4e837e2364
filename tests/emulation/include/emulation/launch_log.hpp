// Which kernels a process has launched.
#pragma once

namespace batcheig::emulation {

/// If BATCHEIG_LAUNCH_LOG names a file, appends the kernel's address to it at its first launch.
void log_launch(const void* kernel);

}  // namespace batcheig::emulation
