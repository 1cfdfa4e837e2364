#include "dispatch/device_set.hpp"

#include <utility>

namespace batcheig::dispatch {

DeviceSet::DeviceSet(std::vector<std::unique_ptr<core::Device>> devices, Cpu cpu)
    : devices_(std::move(devices)), cpu_(cpu) {}

bool DeviceSet::reaches(std::size_t device, const core::Stack& stack, bool may_move) const {
  const core::Location here = devices_[device]->location();
  if (stack.factor != nullptr && stack.factor->description().location != here) return false;
  const core::Location home = home_of_arrays(stack);
  return home == core::on_host || home == here || (may_move && here != core::on_host);
}

bool DeviceSet::fits(std::size_t device, const core::Stack& stack, const core::Settings& settings) const {
  const core::Fit fit = devices_[device]->fit(stack, settings);
  return stack.n <= fit.largest_order && fit.bytes_needed <= fit.bytes_available;
}

}  // namespace batcheig::dispatch
