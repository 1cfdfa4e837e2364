#include "api/c/guard.hpp"

#include <array>
#include <new>
#include <string_view>

#include "batcheig/errors.hpp"

namespace batcheig::c {
namespace {

// A fixed buffer, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error{};

batcheig_error record(batcheig_error code, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

}  // namespace

batcheig_error record_current_exception() noexcept {
  try {
    throw;
  } catch (const ProblemFailed& error) {
    return record(BATCHEIG_ERROR_PROBLEM_FAILED, error.what());
  } catch (const std::invalid_argument& error) {
    return record(BATCHEIG_ERROR_INVALID_ARGUMENT, error.what());
  } catch (const std::out_of_range& error) {
    return record(BATCHEIG_ERROR_INVALID_ARGUMENT, error.what());
  } catch (const BackendUnavailable& error) {
    return record(BATCHEIG_ERROR_BACKEND_UNAVAILABLE, error.what());
  } catch (const DeviceError& error) {
    return record(BATCHEIG_ERROR_DEVICE, error.what());
  } catch (const std::bad_alloc&) {
    return record(BATCHEIG_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::length_error&) {
    return record(BATCHEIG_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return record(BATCHEIG_ERROR_INTERNAL, error.what());
  } catch (...) {
    return record(BATCHEIG_ERROR_INTERNAL, "an unknown exception");
  }
}

}  // namespace batcheig::c

const char* batcheig_last_error() { return batcheig::c::last_error.data(); }
