// How many cores one caller may use.
#include <omp.h>

#include <algorithm>

#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

thread_local int thread_limit = 0;

}  // namespace

int team_limit() {
  const bool may_start_a_team = omp_get_active_level() < omp_get_max_active_levels();
  if (!may_start_a_team) return 1;
  return std::min({thread_limit > 0 ? thread_limit : omp_get_max_threads(), omp_get_thread_limit(), core_count()});
}

ThreadLimit::ThreadLimit(int threads) : outer_(thread_limit) {
  if (threads > 0) thread_limit = threads;
}

ThreadLimit::~ThreadLimit() { thread_limit = outer_; }

}  // namespace batcheig::cpu
