// Solves stacks on their callers' streams. It runs the same pipeline as a worker, but stages nothing and never waits.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "core/stream_solver.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/graph_cache.hpp"

namespace batcheig::cuda {

class StreamSolver final : public core::StreamSolver {
 public:
  /// One call takes at most `workspace_limit` bytes for itself, unless that is zero.
  StreamSolver(const runtime::Gpu& gpu, std::size_t workspace_limit) : gpu_(gpu), workspace_limit_(workspace_limit) {}
  StreamSolver(const StreamSolver&) = delete;
  StreamSolver& operator=(const StreamSolver&) = delete;
  ~StreamSolver() override;

  [[nodiscard]] std::size_t workspace_bytes(const core::Stack& stack, bool has_factors,
                                            const core::Settings& settings) const override;

  void enqueue(const core::ResidentStack& problems, const core::Settings& settings, std::span<std::byte> workspace,
               void* stream) override;

  /// Frees the memory that no stream is using.
  void release_workspace();

 private:
  [[nodiscard]] std::size_t bytes_for_one(const core::Stack& stack, bool has_factors,
                                          const core::Settings& settings) const;
  [[nodiscard]] std::size_t bytes_for_all(const core::Stack& stack, std::size_t each,
                                          const core::Settings& settings) const;
  void enqueue_with_own_workspace(const core::ResidentStack& problems, const core::Settings& settings, std::size_t each,
                                  void* stream);
  void enqueue_or_replay(const core::ResidentStack& problems, const core::Settings& settings,
                         std::span<std::byte> workspace, std::size_t each, void* stream);

  runtime::Gpu gpu_;
  std::size_t workspace_limit_;
  std::mutex mutex_;
  std::unique_ptr<runtime::MemoryPool> pool_;  ///< Made when it is first needed.
  GraphCache graphs_;
};

}  // namespace batcheig::cuda
