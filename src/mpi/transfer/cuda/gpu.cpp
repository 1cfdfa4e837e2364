// Needs no CUDA toolkit, so the tests run this same code on the emulated GPU.
#include "mpi/transfer/gpu.hpp"

#include <algorithm>
#include <optional>

#include "cuda/runtime/runtime.hpp"
#include "mpi/transfer/cuda/copy_arrays.hpp"
#include "mpi/transfer/cuda/identity.hpp"

namespace batcheig::mpi {
namespace {

namespace runtime = cuda::runtime;

PackedArray in_words(const Segment& segment, std::byte* buffer) {
  const cuda::Lines<std::byte>& lines = segment.lines;
  const auto words = [](std::size_t bytes) { return static_cast<std::int32_t>(bytes / sizeof(Word)); };
  return {.data = reinterpret_cast<Word*>(lines.data),
          .packed = reinterpret_cast<Word*>(buffer + segment.offset),
          .pitch = static_cast<std::int64_t>(lines.pitch() / sizeof(Word)),
          .lines = static_cast<std::int32_t>(lines.count),
          .length = words(lines.part_end(0)),
          .skip = words(lines.part_begin(1)),
          .growth = words(lines.part_end(1) - lines.part_end(0))};
}

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int ordinal) : ordinal_(ordinal) {
    const runtime::DeviceGuard guard(ordinal_);
    table_ = runtime::allocate_pinned(table_size * sizeof(PackedArray));
    stream_.emplace();
  }

  CudaGpu(const CudaGpu&) = delete;
  CudaGpu& operator=(const CudaGpu&) = delete;

  ~CudaGpu() override {
    const runtime::DeviceGuard guard(ordinal_, std::nothrow);
    stream_.reset();
    table_.reset();
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    return allocate_with(runtime::allocate_device, bytes);
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    return allocate_with(runtime::allocate_pinned, bytes);
  }

  void copy(std::span<const Segment> segments, Copy direction, std::byte* buffer) override {
    const runtime::DeviceGuard guard(ordinal_);
    auto* const table = reinterpret_cast<PackedArray*>(table_.get());
    while (!segments.empty()) {
      int count = 0;
      int most_lines = 0;
      for (const Segment& segment : segments.first(std::min(segments.size(), table_size))) {
        table[count] = in_words(segment, buffer);
        most_lines = std::max(most_lines, table[count++].lines);
      }
      copy_arrays(table, count, most_lines, direction == Copy::into_buffer,
                  {.stream = stream_->handle(), .limits = {}});
      stream_->synchronize();
      segments = segments.subspan(count);
    }
  }

 private:
  static constexpr std::size_t table_size = 8192;

  /// Freeing on a thread without a context would create one on GPU 0.
  template <class Memory>
  std::shared_ptr<std::byte> allocate_with(Memory (&allocator)(std::size_t), std::size_t bytes) const {
    const runtime::DeviceGuard guard(ordinal_);
    return {allocator(bytes).release(), [ordinal = ordinal_](std::byte* memory) {
              const runtime::DeviceGuard freeing(ordinal, std::nothrow);
              Memory{memory}.reset();
            }};
  }

  int ordinal_;
  runtime::PinnedMemory table_;
  std::optional<runtime::Stream> stream_;
};

}  // namespace

std::vector<GpuInfo> visible_gpus() {
  std::vector<GpuInfo> infos;
  for (const runtime::Gpu& gpu : runtime::usable_gpus()) {
    infos.push_back(
        {.identity = identity_of_gpu(gpu.ordinal), .memory_bytes = gpu.memory_bytes, .ordinal = gpu.ordinal});
  }
  return infos;
}

std::unique_ptr<Gpu> open_gpu(core::Location ordinal) { return std::make_unique<CudaGpu>(ordinal); }

}  // namespace batcheig::mpi
