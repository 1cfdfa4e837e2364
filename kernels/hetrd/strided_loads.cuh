// Short sums whose cost is the latency of their loads.
#pragma once

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"

namespace batcheig::kernels {

/// The entries (0, k) of a view for k = begin, begin + step, ... before end. Making one starts the first Batch loads,
/// so that those of several runs are under way together.
template <class T, int Batch>
class StridedLoads {
 public:
  BATCHEIG_DEVICE StridedLoads(View<T> row, int begin, int end, int step)
      : next_(row.address(0, begin)), stride_(step * row.column_step), begin_(begin), end_(end), step_(step) {
    load();
  }

  /// Calls visit(entry, k), once. The last batch is filled up with zeros.
  template <class Visit>
  BATCHEIG_DEVICE void consume(Visit visit) {
    while (true) {
      BATCHEIG_UNROLL
      for (int i = 0; i < Batch; ++i) visit(batch_[i], begin_ + i * step_);
      begin_ += Batch * step_;
      if (begin_ >= end_) return;
      load();
    }
  }

  BATCHEIG_DEVICE T sum() {
    T total{};
    consume([&](T entry, int) { total = total + entry; });
    return total;
  }

 private:
  BATCHEIG_DEVICE void load() {
    BATCHEIG_UNROLL
    for (int i = 0; i < Batch; ++i, next_ += stride_) batch_[i] = i * step_ < end_ - begin_ ? *next_ : T{};
  }

  const T* next_;
  int stride_;
  int begin_;
  int end_;
  int step_;
  T batch_[Batch];
};

template <class T>
BATCHEIG_DEVICE View<T> as_row(T* vector) {
  return {vector, 0, 1};
}

}  // namespace batcheig::kernels
