// The CPU backend, as the layers above see it.
#pragma once

#include <cstddef>
#include <memory>

#include "core/device.hpp"

namespace batcheig::cpu {

/// The host's cores as one device, holding at most `workspace_limit` bytes unless that is zero.
std::unique_ptr<core::Device> make_device(std::size_t workspace_limit);

}  // namespace batcheig::cpu
