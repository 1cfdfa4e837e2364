// The C interface: options.
#include "api/c/options.hpp"

#include "api/c/guard.hpp"

using batcheig::c::decode;
using batcheig::c::guard;
using batcheig::c::require_not_negative;
using batcheig::c::required;

batcheig_error batcheig_options_create(batcheig_options** options) {
  return guard([&] {
    required(options, "options") = nullptr;
    *options = new batcheig_options{};
  });
}

void batcheig_options_destroy(batcheig_options* options) { delete options; }

batcheig_error batcheig_options_set_backend(batcheig_options* options, batcheig_backend backend) {
  return guard([&] { required(options, "options").backend = decode(backend, batcheig::Backend::cuda, "backend"); });
}

batcheig_error batcheig_options_set_tridiagonal(batcheig_options* options, batcheig_tridiagonal tridiagonal) {
  return guard([&] {
    required(options, "options").tridiagonal = decode(tridiagonal, batcheig::Tridiagonal::device, "tridiagonal");
  });
}

batcheig_error batcheig_options_set_workspace_limit(batcheig_options* options, int64_t bytes) {
  return guard([&] {
    require_not_negative(bytes, "bytes");
    required(options, "options").workspace_limit = static_cast<std::size_t>(bytes);
  });
}

batcheig_error batcheig_options_set_devices(batcheig_options* options, int64_t count, const int32_t* ordinals) {
  return guard([&] {
    require_not_negative(count, "count");
    batcheig::c::require_array(ordinals, count, "ordinals");
    required(options, "options").ordinals.assign(ordinals, ordinals + count);
    options->devices = options->ordinals.data();
    options->device_count = options->ordinals.size();
  });
}

batcheig_error batcheig_options_set_threads(batcheig_options* options, int32_t threads) {
  return guard([&] {
    require_not_negative(threads, "threads");
    required(options, "options").threads = threads;
  });
}

batcheig_error batcheig_options_set_coalesce(batcheig_options* options, int32_t enabled) {
  return guard([&] { required(options, "options").coalesce = enabled != 0; });
}

batcheig_error batcheig_options_set_queue_limit(batcheig_options* options, int64_t jobs) {
  return guard([&] {
    require_not_negative(jobs, "jobs");
    required(options, "options").queue_limit = static_cast<std::size_t>(jobs);
  });
}

batcheig_error batcheig_options_set_time_stages(batcheig_options* options, int32_t enabled) {
  return guard([&] { required(options, "options").time_stages = enabled != 0; });
}

batcheig_error batcheig_options_set_trace_file(batcheig_options* options, const char* path) {
  return guard([&] {
    required(options, "options").trace_path = path == nullptr ? "" : path;
    options->trace_file = path == nullptr ? nullptr : options->trace_path.c_str();
  });
}
