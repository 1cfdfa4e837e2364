#include "route.hpp"

#include <cstdint>
#include <cstdio>

#include "fork_guard.hpp"
#include "report.hpp"
#include "serve.hpp"
#include "solver_library.hpp"

namespace batcheig::lapack {
namespace {

void call_xerbla(const CallSite& site, const Symbol& symbol, int position) {
  auto name = symbol.routine.name();
  if (name[5] == '\0') name[5] = ' ';
  if (site.xerbla == nullptr) {
    std::printf(" ** On entry to %s parameter number %2d had an illegal value\n", name.data(), position);
    return;
  }
  const std::int64_t wide = position;
  const void* const pointer = site.has_64_bit_integers ? static_cast<const void*>(&wide) : &position;
  reinterpret_cast<void (*)(const char*, const void*, std::size_t)>(site.xerbla)(name.data(), pointer, name.size() - 1);
}

bool has_gpu() {
  const Interface* const solver = BATCHEIG_HAS_CUDA ? load_solver() : nullptr;
  return solver != nullptr && solver->has_gpu();
}

/// The program's own routine gets whatever is small, illegal or fails here, and so deals with it as it always has.
bool serve_if_faster(const Arguments& arguments, const CallSite& site) {
  if (arguments.first_illegal() != 0 || ForkGuard::was_overrun()) return false;
  const int threads = site.threads();
  const bool gpu = is_worth_a_gpu(arguments, threads);
  return (is_faster_on_cpu(arguments, site.is_mkl, threads) || (gpu && has_gpu())) &&
         serve(arguments, {.threads = threads, .may_use_gpu = gpu, .has_fallback = true});
}

/// Returns whether the arguments are legal.
bool check(const Arguments& arguments, const CallSite& site, const Symbol& symbol) {
  const int illegal = arguments.first_illegal();
  arguments.set_integer(Argument::info, -illegal);
  if (illegal != 0) call_xerbla(site, symbol, illegal);
  return illegal == 0;
}

/// The call that follows may go either way, so it gets the larger answer.
void answer_query(const Entry& entry, const Arguments& arguments, const CallSite& site) {
  if (site.own_routine != nullptr) {
    entry.forward(site.own_routine, entry.pointers);
    if (arguments.integer(Argument::info) == 0) arguments.announce_workspace(true);
  } else if (check(arguments, site, entry.symbol)) {
    arguments.announce_workspace(false);
  }
}

}  // namespace

void route(const Entry& entry) {
  const CallSite& site = entry.site;
  const Arguments arguments(entry.symbol.routine, site.has_64_bit_integers, entry.pointers);
  if (arguments.is_query()) return answer_query(entry, arguments, site);

  const Settings chosen = settings();
  const bool must_serve = chosen.names_backend || site.own_routine == nullptr;
  if (must_serve && !check(arguments, site, entry.symbol)) return;

  CallRecord record(arguments, chosen.wants_report);
  if (must_serve) {
    const int threads = site.threads();
    const bool gpu = chosen.names_backend || is_worth_a_gpu(arguments, threads);
    serve(arguments, {.threads = threads, .may_use_gpu = gpu, .has_fallback = false});
  } else if (!serve_if_faster(arguments, site)) {
    entry.forward(site.own_routine, entry.pointers);
    return record.finish(Destination::program);
  }
  record.finish(Destination::batcheig);
}

}  // namespace batcheig::lapack
