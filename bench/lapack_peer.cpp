#include <algorithm>
#include <complex>
#include <deque>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "peer.hpp"
#include "process.hpp"
#include "threads.hpp"
#include "timing.hpp"

namespace bench {
namespace {

enum Request : Process::Request { restore_inputs, solve_by_hegvd, solve_by_hegvx, report_values };

/// The problems of one process.
template <class T>
class Share {
 public:
  /// The largest of the `members` comes first.
  Share(const Batch<T>& batch, std::vector<Slot> members)
      : batch_(&batch),
        members_(std::move(members)),
        a_(batch.a.size(), Memory::host),
        b_(batch.b.size(), Memory::host),
        vectors_(batch.slots.back().vectors + batch.slots.back().vectors_size(), Memory::host),
        values_(members_.size() * n_max(), Memory::host),
        work_(ample_workspace(), Memory::host),
        real_work_(ample_workspace(), Memory::host),
        integer_work_(3 + 5 * n_max(), Memory::host),
        unconverged_(n_max(), Memory::host) {}

  Process::Answer serve(Process::Request request) {
    Process::Answer answer;
    Real<T>* values = values_.data();
    for (const Slot& slot : members_) {
      if (request == restore_inputs) restore(slot);
      if (request == solve_by_hegvd) require_success(hegvd(slot, values));
      if (request == solve_by_hegvx) require_success(hegvx(slot, values));
      if (request == report_values) answer.insert(answer.end(), values, values + slot.m);
      values += n_max();
    }
    return answer;
  }

 private:
  [[nodiscard]] std::size_t n_max() const { return members_.front().n; }
  [[nodiscard]] char job() const { return batch_->flags.wants_vectors ? 'V' : 'N'; }

  /// More than LAPACK asks for, with which hegvd would leave its back-transformation unblocked.
  [[nodiscard]] std::size_t ample_workspace() const { return 2 * (n_max() + 64) * (n_max() + 64); }

  template <class U>
  static lapack_int length(const Array<U>& array) {
    return static_cast<lapack_int>(array.size());
  }

  static void require_success(lapack_int info) {
    if (info != 0) throw std::runtime_error("LAPACK returned info = " + std::to_string(info));
  }

  void restore(const Slot& slot) {
    std::copy_n(batch_->a.data() + slot.matrix, slot.matrix_size(), a_.data() + slot.matrix);
    std::copy_n(batch_->b.data() + slot.matrix, slot.matrix_size(), b_.data() + slot.matrix);
  }

  lapack_int hegvd(const Slot& slot, Real<T>* values) {
    const auto call = [&](auto... real_workspace) {
      if (!batch_->flags.has_b) {
        const auto standard =
            for_scalar<T>(LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, LAPACKE_cheevd_work, LAPACKE_zheevd_work);
        return standard(LAPACK_COL_MAJOR, job(), 'L', slot.n, a_.data() + slot.matrix, slot.n, values, work_.data(),
                        length(work_), real_workspace..., integer_work_.data(), length(integer_work_));
      }
      const auto driver =
          for_scalar<T>(LAPACKE_ssygvd_work, LAPACKE_dsygvd_work, LAPACKE_chegvd_work, LAPACKE_zhegvd_work);
      return driver(LAPACK_COL_MAJOR, 1, job(), 'L', slot.n, a_.data() + slot.matrix, slot.n, b_.data() + slot.matrix,
                    slot.n, values, work_.data(), length(work_), real_workspace..., integer_work_.data(),
                    length(integer_work_));
    };
    if constexpr (is_complex<T>) {
      return call(real_work_.data(), length(real_work_));
    } else {
      return call();
    }
  }

  lapack_int hegvx(const Slot& slot, Real<T>* values) {
    const auto call = [&](auto... real_workspace) {
      lapack_int found = 0;
      if (!batch_->flags.has_b) {
        const auto standard =
            for_scalar<T>(LAPACKE_ssyevx_work, LAPACKE_dsyevx_work, LAPACKE_cheevx_work, LAPACKE_zheevx_work);
        return standard(LAPACK_COL_MAJOR, job(), 'I', 'L', slot.n, a_.data() + slot.matrix, slot.n, 0, 0, 1, slot.m, 0,
                        &found, values, vectors_.data() + slot.vectors, slot.n, work_.data(), length(work_),
                        real_workspace..., integer_work_.data(), unconverged_.data());
      }
      const auto driver =
          for_scalar<T>(LAPACKE_ssygvx_work, LAPACKE_dsygvx_work, LAPACKE_chegvx_work, LAPACKE_zhegvx_work);
      return driver(LAPACK_COL_MAJOR, 1, job(), 'I', 'L', slot.n, a_.data() + slot.matrix, slot.n,
                    b_.data() + slot.matrix, slot.n, 0, 0, 1, slot.m, 0, &found, values, vectors_.data() + slot.vectors,
                    slot.n, work_.data(), length(work_), real_workspace..., integer_work_.data(), unconverged_.data());
    };
    if constexpr (is_complex<T>) {
      return call(real_work_.data());
    } else {
      return call();
    }
  }

  const Batch<T>* batch_;
  std::vector<Slot> members_;
  // Laid out as the whole batch. Only the pages of the members are ever touched.
  Array<T> a_;
  Array<T> b_;
  Array<T> vectors_;
  Array<Real<T>> values_;
  Array<T> work_;
  Array<Real<T>> real_work_;
  Array<lapack_int> integer_work_;
  Array<lapack_int> unconverged_;
};

/// Deals the problems out like cards, largest first.
std::vector<std::vector<Slot>> deal(const std::vector<Slot>& slots) {
  std::vector<std::vector<Slot>> hands(std::min<std::size_t>(slots.size(), core_count()));
  std::size_t dealt = 0;
  for (const Slot& slot : largest_first(slots)) hands[dealt++ % hands.size()].push_back(slot);
  return hands;
}

std::vector<Process::Answer> ask_all(const std::deque<Process>& processes, Request request) {
  for (const Process& process : processes) process.ask(request);
  std::vector<Process::Answer> answers(processes.size());
  std::transform(processes.begin(), processes.end(), answers.begin(), [](const Process& p) { return p.await(); });
  return answers;
}

std::vector<std::vector<double>> gather_values(const std::deque<Process>& processes,
                                               const std::vector<std::vector<Slot>>& hands, std::size_t count) {
  const std::vector<Process::Answer> answers = ask_all(processes, report_values);
  std::vector<std::vector<double>> values(count);
  for (std::size_t p = 0; p < hands.size(); ++p) {
    auto next = answers[p].begin();
    for (const Slot& slot : hands[p]) {
      values[slot.index].assign(next, next + slot.m);
      next += slot.m;
    }
  }
  return values;
}

}  // namespace

// Processes, because threads queue at a lock in OpenBLAS's allocator and make small solves several times slower.
template <class T>
std::vector<Variant> time_lapack(const Batch<T>& batch, const Timing& timing) {
  const SerialBlas serial;
  const std::vector<std::vector<Slot>> hands = deal(batch.slots);
  std::deque<Process> processes;
  for (const std::vector<Slot>& hand : hands) {
    Share<T> share(batch, hand);  // Lives on in the child, which never returns from the next line.
    processes.emplace_back([&share](Process::Request request) { return share.serve(request); });
  }

  const auto time = [&](const std::string& driver, Request solve) {
    const double ms = median_ms(
        timing, [&] { ask_all(processes, restore_inputs); }, [&] { ask_all(processes, solve); });
    return Variant{.name = driver + "/" + std::to_string(hands.size()),
                   .ms = ms,
                   .values = gather_values(processes, hands, batch.slots.size())};
  };
  const std::string family = batch.flags.has_b ? "hegv" : "heev";
  return {time(family + "d", solve_by_hegvd), time(family + "x", solve_by_hegvx)};
}

#define INSTANTIATE(T) template std::vector<Variant> time_lapack(const Batch<T>&, const Timing&);
BENCH_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace bench
