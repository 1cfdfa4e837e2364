// Owners for the C interface's handles, and a check of its errors.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string_view>

#include "batcheig/batcheig.h"

namespace batcheig::test {

using BatchHandle = std::unique_ptr<batcheig_batch, decltype(&batcheig_batch_destroy)>;

inline BatchHandle make_batch(batcheig_scalar scalar, int64_t count = 0) {
  batcheig_batch* batch = nullptr;
  EXPECT_EQ(batcheig_batch_create(scalar, &batch), BATCHEIG_SUCCESS);
  EXPECT_EQ(batcheig_batch_reset(batch, count), BATCHEIG_SUCCESS);
  return {batch, batcheig_batch_destroy};
}

inline testing::AssertionResult succeeds(batcheig_error error) {
  if (error == BATCHEIG_SUCCESS) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "error " << error << ": " << batcheig_last_error();
}

/// Whether a call was refused as a misuse, with a message that starts this way.
inline testing::AssertionResult refused(batcheig_error error, std::string_view message) {
  if (error == BATCHEIG_ERROR_INVALID_ARGUMENT && std::string_view(batcheig_last_error()).starts_with(message)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "error " << error << ": " << batcheig_last_error();
}

}  // namespace batcheig::test
