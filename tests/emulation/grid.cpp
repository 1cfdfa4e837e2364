#include "emulation/grid.hpp"

#include <algorithm>
#include <atomic>
#include <boost/context/fiber.hpp>
#include <cstring>
#include <deque>
#include <iostream>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "emulation/configuration.hpp"
#include "emulation/guarded_memory.hpp"
#include "stack_pool.hpp"

namespace batcheig::emulation {

constinit thread_local const Position* position = nullptr;

namespace {

using boost::context::fiber;
using kernels::LaunchError;
using kernels::LaunchShape;

struct Copy {
  void* to;
  std::size_t size;
  std::array<std::byte, 16> bytes;
};

struct Block;

struct Thread {
  Position position;
  Block* block = nullptr;
  fiber context;  ///< Empty before the thread starts, while it runs, and after it has returned.
  bool returned = false;
  Site waits_at;
  const unsigned* counter = nullptr;  ///< Not null while it waits for other blocks.
  unsigned target = 0;
  std::vector<Copy> copies;
};

struct Meeting {
  int arrived = 0;
  Site site;
};

struct Warp {
  Meeting meeting;
  // Meetings alternate between two tables, since one lane reaches the next before the others have read the last.
  std::array<Offers, 2> tables{};
  int open_table = 0;
};

struct Block {
  explicit Block(const LaunchShape& shape)
      : shared(shape.shared_bytes, 16), warps(shape.threads / warp_size), threads(shape.threads) {}

  GuardedMemory shared;
  std::vector<Warp> warps;
  std::vector<Thread> threads;
  int unfinished = 0;
  Meeting barrier;
  bool votes = false;
  bool result = false;
};

std::string describe(Site site) { return std::string(site.file) + ":" + std::to_string(site.line); }

std::string describe(const Position& at) {
  return "thread " + std::to_string(at.thread) + " of block (" + std::to_string(at.block_x) + ", " +
         std::to_string(at.block_y) + ")";
}

void arrive(Meeting& meeting, Site site) {
  if (meeting.arrived++ == 0) meeting.site = site;
  const bool same_file = meeting.site.file == site.file || std::strcmp(meeting.site.file, site.file) == 0;
  if (!same_file || meeting.site.line != site.line) {
    fail("mismatched collective: others wait at " + describe(meeting.site), site);
  }
}

class Grid {
 public:
  Grid(const LaunchShape& shape, const std::function<void()>& kernel) : shape_(shape), kernel_(kernel) {}

  void run() {
    const int total = shape_.blocks_x * shape_.blocks_y;
    const int at_once = shape_.cooperative ? total : 1;
    for (int i = 0; i < at_once; ++i) blocks_.emplace_back(shape_);
    for (int done = 0; done < total; done += at_once) {
      for (int i = 0; i < at_once; ++i) reset(blocks_[i], reverse_ ? total - 1 - done - i : done + i);
      run_resident_blocks();
    }
  }

  [[nodiscard]] Thread& running() const { return *running_; }

  const Offers& meet_warp(const Offer& offer, Site site) {
    Block& block = *running_->block;
    const int index = running_->position.thread;
    const int lane = index % warp_size;
    Warp& warp = block.warps[index / warp_size];
    Offers& table = warp.tables[warp.open_table];
    table[lane] = offer;
    arrive(warp.meeting, site);
    if (warp.meeting.arrived == warp_size) {
      warp.meeting.arrived = 0;
      warp.open_table ^= 1;
      make_ready(std::span(block.threads).subspan(index - lane, warp_size));
    }
    suspend(site);
    return table;
  }

  bool meet_block(bool vote, Site site) {
    Block& block = *running_->block;
    block.votes |= vote;
    arrive(block.barrier, site);
    open_if_complete(block);
    suspend(site);
    return block.result;
  }

  void await_counter(const unsigned* counter, unsigned target, Site site) {
    if (!shape_.cooperative) fail("waiting for other blocks needs a cooperative launch", site);
    running_->counter = counter;
    running_->target = target;
    if (*counter < target) suspend(site);
    running_->counter = nullptr;
  }

 private:
  void reset(Block& block, int index) const {
    poison(block.shared.bytes());
    block.unfinished = shape_.threads;
    for (int i = 0; Thread & thread : block.threads) {
      thread.position = {.thread = i++,
                         .threads = shape_.threads,
                         .block_x = index % shape_.blocks_x,
                         .block_y = index / shape_.blocks_x,
                         .blocks_x = shape_.blocks_x,
                         .shared_memory = block.shared.bytes().data()};
      thread.block = &block;
      thread.returned = false;
      thread.copies.clear();
    }
  }

  void run_resident_blocks() {
    std::for_each(blocks_.rbegin(), blocks_.rend(), [&](Block& block) { make_ready(block.threads); });
    while (!ready_.empty()) {
      suspend({});
      if (!failure_.empty()) throw LaunchError(failure_);
      wake_counter_waiters();
    }
    for (const Block& block : blocks_) {
      if (block.unfinished > 0) throw LaunchError(describe_deadlock(block));
      if (block.shared.overrun()) throw LaunchError("a write past the end of shared memory");
    }
  }

  /// Puts the threads on top of the stack of those that can run, so that they go before all others.
  void make_ready(std::span<Thread> threads) {
    for (std::size_t i = 0; i < threads.size(); ++i) {
      Thread& thread = threads[reverse_ ? i : threads.size() - 1 - i];
      if (!thread.returned) ready_.push_back(&thread);
    }
  }

  void open_if_complete(Block& block) {
    if (block.unfinished == 0 || block.barrier.arrived < block.unfinished) return;
    block.barrier.arrived = 0;
    block.result = std::exchange(block.votes, false);
    make_ready(block.threads);
  }

  void wake_counter_waiters() {
    if (!shape_.cooperative) return;
    std::for_each(blocks_.rbegin(), blocks_.rend(), [&](Block& block) {
      for (Thread& thread : block.threads) {
        if (thread.counter != nullptr && *thread.counter >= thread.target) ready_.push_back(&thread);
      }
    });
  }

  /// Fibers hand over to each other directly, and to the host only when none can run.
  Thread& choose_next() {
    previous_ = running_;
    running_ = &host_;
    if (!ready_.empty() && failure_.empty()) {
      running_ = ready_.back();
      ready_.pop_back();
    }
    position = &running_->position;
    if (running_ != previous_ && !running_->context) running_->context = make_fiber();
    return *running_;
  }

  void suspend(Site site) {
    running_->waits_at = site;
    Thread& next = choose_next();
    if (&next == previous_) return;
    fiber resumer = std::move(next.context).resume();
    previous_->context = std::move(resumer);
  }

  fiber make_fiber() {
    return {std::allocator_arg, PooledStack(), [this](fiber&& resumer) {
              previous_->context = std::move(resumer);
              run_thread();
              return std::move(choose_next().context);
            }};
  }

  void run_thread() {
    try {
      kernel_();
    } catch (const std::exception& error) {
      failure_ = describe(running_->position) + ": " + error.what();
    }
    running_->returned = true;
    --running_->block->unfinished;
    open_if_complete(*running_->block);
  }

  static std::string describe_deadlock(const Block& block) {
    std::string text = "deadlock:";
    std::set<std::string> seen;
    for (const Thread& thread : block.threads) {
      const std::string state = thread.returned ? "has returned" : "waits at " + describe(thread.waits_at);
      if (seen.insert(state).second) text += " " + describe(thread.position) + " " + state + ";";
    }
    return text;
  }

  const LaunchShape& shape_;
  const std::function<void()>& kernel_;
  const bool reverse_ = configuration().reverse;
  std::deque<Block> blocks_;
  std::vector<Thread*> ready_;
  Thread host_;
  Thread* running_ = &host_;
  Thread* previous_ = nullptr;
  std::string failure_;
};

constinit thread_local Grid* grid = nullptr;

void check(const LaunchShape& shape, const kernels::DeviceLimits& limits) {
  if (shape.blocks_x < 1 || shape.blocks_y < 1 || shape.blocks_y > 65535) throw LaunchError("invalid grid size");
  if (shape.threads < 1 || shape.threads > 1024 || shape.threads % warp_size != 0) {
    throw LaunchError("invalid block size " + std::to_string(shape.threads));
  }
  if (shape.shared_bytes > limits.shared_bytes_per_block) {
    throw LaunchError("too much shared memory: " + std::to_string(shape.shared_bytes) + " bytes");
  }
  if (shape.cooperative &&
      shape.blocks_x * shape.blocks_y > blocks_per_multiprocessor * limits.cooperating_multiprocessors()) {
    throw LaunchError("too many blocks for a cooperative launch");
  }
}

std::atomic<std::size_t> launch_count;

}  // namespace

std::size_t launches() { return launch_count; }

void run_grid(const LaunchShape& shape, const kernels::DeviceLimits& limits, const std::function<void()>& kernel) {
  ++launch_count;
  try {
    check(shape, limits);
    Grid launched(shape, kernel);
    grid = &launched;
    launched.run();
    grid = nullptr;
  } catch (const LaunchError& error) {
    grid = nullptr;
    // The library turns the exception into a bare status.
    std::cerr << "emulated GPU: " << error.what() << '\n';
    throw;
  }
}

const Offers& meet_warp(const Offer& offer, Site site) { return grid->meet_warp(offer, site); }

bool meet_block(bool vote, Site site) { return grid->meet_block(vote, site); }

void await_counter(const unsigned* counter, unsigned target, Site site) { grid->await_counter(counter, target, site); }

void start_copy(void* to_shared, const void* from, std::size_t bytes, Site site) {
  Thread& thread = grid->running();
  if (!thread.block->shared.contains(to_shared, bytes)) fail("an asynchronous copy outside shared memory", site);
  Copy& copy = thread.copies.emplace_back(Copy{.to = to_shared, .size = bytes, .bytes = {}});
  if (from != nullptr) std::memcpy(copy.bytes.data(), from, bytes);
  poison({static_cast<std::byte*>(to_shared), bytes});
}

void finish_copies() {
  std::vector<Copy>& copies = grid->running().copies;
  for (const Copy& copy : copies) std::memcpy(copy.to, copy.bytes.data(), copy.size);
  copies.clear();
}

void fail(const std::string& reason, Site site) { throw LaunchError(describe(site) + ": " + reason); }

}  // namespace batcheig::emulation
