// The C interface: what became of each problem, and the names of the codes.
#include "api/c/batch.hpp"
#include "api/c/guard.hpp"

using batcheig::ProblemReport;

namespace {

namespace c = batcheig::c;

const batcheig::Report& report_of(const batcheig_batch* batch) {
  const auto& report = c::required(batch, "batch").report;
  if (!report) throw std::invalid_argument("the batch has not been solved");
  return *report;
}

/// Copies one field of every problem's report.
template <class Field, class Entry>
batcheig_error get_each(const batcheig_batch* batch, Field ProblemReport::*field, int64_t count, Entry* out,
                        const char* name) {
  return c::guard([&] {
    const batcheig::Report& report = report_of(batch);
    c::require_count(count, report.size());
    c::require_array(out, count, name);
    for (std::size_t k = 0; k < report.size(); ++k) out[k] = static_cast<Entry>(report[k].*field);
  });
}

}  // namespace

batcheig_error batcheig_batch_get_failure_count(const batcheig_batch* batch, int64_t* count) {
  return c::guard([&] { c::required(count, "count") = static_cast<int64_t>(report_of(batch).failures()); });
}

batcheig_error batcheig_batch_get_cause(const batcheig_batch* batch, const char** text) {
  return c::guard([&] { c::required(text, "text") = report_of(batch).cause(); });
}

batcheig_error batcheig_batch_get_statuses(const batcheig_batch* batch, int64_t count, batcheig_status* statuses) {
  return get_each(batch, &ProblemReport::status, count, statuses, "statuses");
}

batcheig_error batcheig_batch_get_stages(const batcheig_batch* batch, int64_t count, batcheig_stage* stages) {
  return get_each(batch, &ProblemReport::stage, count, stages, "stages");
}

batcheig_error batcheig_batch_get_minors(const batcheig_batch* batch, int64_t count, int32_t* minors) {
  return get_each(batch, &ProblemReport::minor, count, minors, "minors");
}

batcheig_error batcheig_batch_get_matrices(const batcheig_batch* batch, int64_t count, batcheig_matrix* matrices) {
  return get_each(batch, &ProblemReport::matrix, count, matrices, "matrices");
}

batcheig_error batcheig_batch_get_backends(const batcheig_batch* batch, int64_t count, batcheig_backend* backends) {
  return get_each(batch, &ProblemReport::backend, count, backends, "backends");
}

batcheig_error batcheig_batch_get_devices(const batcheig_batch* batch, int64_t count, int32_t* devices) {
  return get_each(batch, &ProblemReport::device, count, devices, "devices");
}

batcheig_error batcheig_batch_get_found(const batcheig_batch* batch, int64_t count, int32_t* found) {
  return get_each(batch, &ProblemReport::found, count, found, "found");
}

batcheig_error batcheig_batch_get_ranks(const batcheig_batch* batch, int64_t count, int32_t* ranks) {
  return get_each(batch, &ProblemReport::rank, count, ranks, "ranks");
}

batcheig_error batcheig_batch_get_residuals(const batcheig_batch* batch, int64_t count, double* residuals) {
  return get_each(batch, &ProblemReport::residual, count, residuals, "residuals");
}

batcheig_error batcheig_batch_get_orthogonalities(const batcheig_batch* batch, int64_t count, double* orthogonalities) {
  return get_each(batch, &ProblemReport::orthogonality, count, orthogonalities, "orthogonalities");
}

batcheig_error batcheig_batch_get_rerouted(const batcheig_batch* batch, int64_t count, int32_t* rerouted) {
  return get_each(batch, &ProblemReport::rerouted, count, rerouted, "rerouted");
}

batcheig_error batcheig_batch_get_stage_seconds(const batcheig_batch* batch, batcheig_stage stage, double* seconds) {
  return c::guard([&] {
    c::required(seconds, "seconds") = report_of(batch).seconds(c::decode(stage, batcheig::Stage::store, "stage"));
  });
}

batcheig_error batcheig_batch_get_peak_workspace(const batcheig_batch* batch, int64_t* bytes) {
  return c::guard([&] { c::required(bytes, "bytes") = static_cast<int64_t>(report_of(batch).peak_workspace()); });
}

batcheig_error batcheig_batch_get_device_count(const batcheig_batch* batch, int64_t* count) {
  return c::guard([&] { c::required(count, "count") = static_cast<int64_t>(report_of(batch).device_count()); });
}

batcheig_error batcheig_batch_get_device_load(const batcheig_batch* batch, int64_t device, int32_t* ordinal,
                                              int64_t* problems, double* seconds, int32_t* lost) {
  return c::guard([&] {
    c::require_not_negative(device, "device");
    const batcheig::DeviceLoad& load = report_of(batch).load(device);
    c::give(ordinal, load.device);
    c::give(problems, load.problems);
    c::give(seconds, load.seconds);
    c::give(lost, load.lost);
  });
}

const char* batcheig_status_name(batcheig_status status) { return to_string(static_cast<batcheig::Status>(status)); }

const char* batcheig_stage_name(batcheig_stage stage) { return to_string(static_cast<batcheig::Stage>(stage)); }

const char* batcheig_backend_name(batcheig_backend backend) {
  return to_string(static_cast<batcheig::Backend>(backend));
}
