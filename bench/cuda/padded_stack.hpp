// Problems in the form that cuSOLVER takes: of one size, back to back on the device, and overwritten by the solve.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "batch.hpp"
#include "cuda/libraries.hpp"
#include "peer.hpp"
#include "threads.hpp"

namespace bench::cuda {

template <class T>
class PaddedStack {
 public:
  /// Pads the `members` of the batch to the size of the first.
  PaddedStack(const Inputs<T>& inputs, std::span<const Slot> members)
      : members_(members.begin(), members.end()),
        home_(inputs.home()),
        flags_(inputs.on_host().flags),
        m_(std::ranges::max(members, {}, &Slot::m).m),
        a_(members.size() * stride(), Memory::device),
        b_(a_.size(), Memory::device),
        values_(members.size() * n(), Memory::device),
        info_(members.size(), Memory::device),
        host_values_(values_.size(), Memory::host),
        host_vectors_(home_ == Memory::host ? members.size() * n() * m_ : 0, Memory::host) {
    if (is_stacked_already()) {
      original_a_ = inputs.at_home().a.data() + members.front().matrix;
      original_b_ = inputs.at_home().b.data() + members.front().matrix;
      return;
    }
    // Above the spectrum of A, whose radius is below 2 sqrt(n), over that of B: padding never adds a lowest pair.
    padded_a_ = padded(inputs.on_host().a, 2 * std::sqrt(n()) * b_condition);
    padded_b_ = padded(inputs.on_host().b, 1);
    original_a_ = padded_a_.data();
    original_b_ = padded_b_.data();
  }

  [[nodiscard]] int n() const { return members_.front().n; }
  [[nodiscard]] int m() const { return m_; }
  [[nodiscard]] int count() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] std::size_t stride() const { return members_.front().matrix_size(); }

  [[nodiscard]] bool has_b() const { return flags_.has_b; }
  [[nodiscard]] bool wants_vectors() const { return flags_.wants_vectors; }
  [[nodiscard]] cusolverEigMode_t job() const {
    return wants_vectors() ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }

  /// The vectors replace A.
  [[nodiscard]] Native<T>* a() { return native(a_.data()); }
  [[nodiscard]] Native<T>* b() { return native(b_.data()); }
  [[nodiscard]] Real<T>* values() { return values_.data(); }
  [[nodiscard]] int* info() { return info_.data(); }

  /// The untimed step before each solve.
  void restore() {
    if (home_ == Memory::host) return;
    copy_bytes(a_.data(), original_a_, a_.bytes());
    if (has_b()) copy_bytes(b_.data(), original_b_, b_.bytes());
  }

  /// The timed step before each solve.
  void begin(cudaStream_t stream) {
    if (home_ == Memory::device) return;
    check(cudaMemcpyAsync(a_.data(), original_a_, a_.bytes(), cudaMemcpyHostToDevice, stream), "upload of A");
    if (!has_b()) return;
    check(cudaMemcpyAsync(b_.data(), original_b_, b_.bytes(), cudaMemcpyHostToDevice, stream), "upload of B");
  }

  /// The timed step after each solve: returns when the results are at home.
  void finish(cudaStream_t stream) {
    if (home_ == Memory::host && wants_vectors()) {
      const std::size_t wanted_bytes = sizeof(T) * n() * m_;
      check(cudaMemcpy2DAsync(host_vectors_.data(), wanted_bytes, a_.data(), stride() * sizeof(T), wanted_bytes,
                              members_.size(), cudaMemcpyDeviceToHost, stream),
            "download of the vectors");
    }
    if (home_ == Memory::host) {
      check(cudaMemcpyAsync(host_values_.data(), values_.data(), values_.bytes(), cudaMemcpyDeviceToHost, stream),
            "download of the values");
    }
    check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  }

  void report_values(Variant& variant) {
    host_values_.assign(values_);
    const Real<T>* values = host_values_.data();
    for (const Slot& member : members_) {
      variant.values[member.index].assign(values, values + member.m);
      values += n();
    }
  }

 private:
  [[nodiscard]] bool is_stacked_already() const {
    const auto breaks_stack = [](const Slot& x, const Slot& next) {
      return next.n != x.n || next.index != x.index + 1;
    };
    return std::ranges::adjacent_find(members_, breaks_stack) == members_.end();
  }

  [[nodiscard]] Array<T> padded(const Array<T>& matrices, double diagonal) const {
    Array<T> stack(members_.size() * stride(), Memory::host);
    parallel_for(count(), core_count(), [&](int k, int /*thread*/) {
      const Slot& member = members_[k];
      const T* from = matrices.data() + member.matrix;
      T* column = stack.data() + k * stride();
      for (int j = 0; j < n(); ++j, column += n()) {
        const int kept = j < member.n ? member.n : 0;
        std::fill(std::copy_n(from, kept, column), column + n(), T{});
        if (kept == 0) column[j] = static_cast<Real<T>>(diagonal);
        from += kept;
      }
    });
    if (home_ == Memory::device) return stack.copy_in(Memory::device);
    return stack;
  }

  std::vector<Slot> members_;
  Memory home_;
  Flags flags_;
  int m_;
  Array<T> padded_a_{0, Memory::host};
  Array<T> padded_b_{0, Memory::host};
  const T* original_a_ = nullptr;  ///< At home: in the batch, or else the padded copy.
  const T* original_b_ = nullptr;
  Array<T> a_;
  Array<T> b_;
  Array<Real<T>> values_;
  Array<int> info_;
  Array<Real<T>> host_values_;
  Array<T> host_vectors_;
};

}  // namespace bench::cuda
