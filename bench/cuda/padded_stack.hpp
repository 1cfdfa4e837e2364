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
  /// Pads the `members` of the batch to the size of the first. `home` is where the caller keeps inputs and results.
  PaddedStack(const Batch<T>& batch, std::span<const Slot> members, Memory home)
      : members_(members.begin(), members.end()),
        home_(home),
        // Above the spectrum of A, whose radius is below 2 sqrt(n), over that of B: padding never adds a lowest pair.
        original_a_(padded(batch.a, 2 * std::sqrt(n()) * b_condition)),
        original_b_(padded(batch.b, 1)),
        a_(original_a_.size(), Memory::device),
        b_(original_b_.size(), Memory::device),
        values_(members.size() * n(), Memory::device),
        info_(members.size(), Memory::device),
        host_values_(values_.size(), Memory::host),
        host_vectors_(home == Memory::host ? members.size() * members.front().vectors_size() : 0, Memory::host) {}

  [[nodiscard]] int n() const { return members_.front().n; }
  [[nodiscard]] int m() const { return members_.front().m; }
  [[nodiscard]] int count() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] std::size_t stride() const { return members_.front().matrix_size(); }

  /// The vectors replace A.
  [[nodiscard]] Native<T>* a() { return native(a_.data()); }
  [[nodiscard]] Native<T>* b() { return native(b_.data()); }
  [[nodiscard]] Real<T>* values() { return values_.data(); }
  [[nodiscard]] int* info() { return info_.data(); }

  /// The untimed step before each solve.
  void restore() {
    if (home_ == Memory::host) return;
    a_.assign(original_a_);
    b_.assign(original_b_);
  }

  /// The timed step before each solve.
  void begin(cudaStream_t stream) {
    if (home_ == Memory::device) return;
    check(cudaMemcpyAsync(a_.data(), original_a_.data(), a_.bytes(), cudaMemcpyHostToDevice, stream), "upload of A");
    check(cudaMemcpyAsync(b_.data(), original_b_.data(), b_.bytes(), cudaMemcpyHostToDevice, stream), "upload of B");
  }

  /// The timed step after each solve: returns when the results are at home.
  void finish(cudaStream_t stream) {
    if (home_ == Memory::host) {
      const std::size_t wanted_bytes = members_.front().vectors_size() * sizeof(T);
      check(cudaMemcpy2DAsync(host_vectors_.data(), wanted_bytes, a_.data(), stride() * sizeof(T), wanted_bytes,
                              members_.size(), cudaMemcpyDeviceToHost, stream),
            "download of the vectors");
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
  Array<T> original_a_;
  Array<T> original_b_;
  Array<T> a_;
  Array<T> b_;
  Array<Real<T>> values_;
  Array<int> info_;
  Array<Real<T>> host_values_;
  Array<T> host_vectors_;
};

}  // namespace bench::cuda
