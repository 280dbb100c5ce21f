#include "tests/cuda/stand_in/block.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <optional>
#include <span>

#include <cuda.h>

#include "tests/cuda/stand_in/fiber.h"
#include "tests/cuda/stand_in/global_races.h"
#include "tests/cuda/stand_in/refusal.h"

// Kernels know these as threadIdx, blockIdx, blockDim and gridDim.
#pragma GCC visibility push(default)
extern "C" {
taper::simulated::Dim3 simulated_thread_index;
taper::simulated::Dim3 simulated_block_index;
taper::simulated::Dim3 simulated_block_size;
taper::simulated::Dim3 simulated_grid_size;
}
#pragma GCC visibility pop

namespace taper::simulated {
namespace {

constexpr int warp_size = 32;

struct GpuThread {
  enum class Stop { Exit, Barrier, Shuffle };

  Fiber* fiber;
  Dim3 index;
  Stop stop = Stop::Exit;
  int line = 0;

  // While at a shuffle.
  int source_lane = 0;
  unsigned long long sent = 0;
  unsigned long long received = 0;

  bool waits_with(const GpuThread& other) const { return stop == other.stop && line == other.line; }

  std::string place() const {
    return stop == Stop::Exit ? "has returned"
                              : fmt::format("waits at the {} on line {}",
                                            stop == Stop::Barrier ? "barrier" : "shuffle", line);
  }
};

/// Who has used one byte of shared memory since the last barrier.
struct SharedUse {
  std::uint64_t interval = 0;
  const GpuThread* writer = nullptr;
  const GpuThread* reader = nullptr;
  bool has_many_readers = false;
};

/// Runs each thread until it stops, and lets it go on once the others have stopped with it.
class BlockRunner {
 public:
  BlockRunner(const Launch& launch, const DeviceMemory& memory)
      : launch_(launch), memory_(memory), shared_uses_(launch.module->shared_memory.size()) {
    const Dim3 size = launch.block;
    for (unsigned rank = 0; rank < size.x * size.y * size.z; ++rank) {
      if (rank == fibers().size()) {
        fibers().emplace_back([] { active->run_thread(); });
      }
      threads_.push_back(
          {&fibers()[rank], {rank % size.x, rank / size.x % size.y, rank / size.x / size.y}});
    }
    active = this;
  }

  void run_block() {
    fill_with_garbage(launch_.module->shared_memory);
    races_.block = races_.now;
    do {
      ++interval_;
      races_.interval = races_.now;
      for (std::size_t first = 0; first < threads_.size(); first += warp_size) {
        const std::size_t lanes = std::min<std::size_t>(warp_size, threads_.size() - first);
        run_warp(std::span(threads_).subspan(first, lanes));
      }
      require_together(threads_);
    } while (threads_[0].stop == GpuThread::Stop::Barrier);
  }

  // The rest of the public methods run on the current thread's fiber.

  GpuThread& current() { return *current_; }

  void wait(GpuThread::Stop stop, int line) {
    current_->stop = stop;
    current_->line = line;
    current_->fiber->suspend();
  }

  int lane() const { return (current_ - threads_.data()) % warp_size; }

  void check(Range range, Access access) {
    for (const Range& allocation : recent_) {
      if (allocation.contains(range)) {
        return check_for_global_race(range, access);
      }
    }
    if (launch_.module->shared_memory.contains(range)) {
      check_for_race(range, access);
    } else if (!is_private(range, access)) {
      check_global(range, access);
    }
  }

  template <typename... Arguments>
  [[noreturn]] void fault(CUresult status, fmt::format_string<Arguments...> what,
                          Arguments&&... arguments) {
    fault_ = refusal(status, *current_, fmt::format(what, std::forward<Arguments>(arguments)...));
    current_->fiber->suspend();
    std::abort();  // It is never resumed.
  }

  static inline BlockRunner* active = nullptr;

 private:
  /// Kept between launches, because starting one costs a system call.
  static std::deque<Fiber>& fibers() {
    static auto& all = *new std::deque<Fiber>;
    return all;
  }

  void run_thread() {
    launch_.entry.run(launch_.parameters());
    current_->stop = GpuThread::Stop::Exit;
    current_->line = 0;
  }

  /// Until its threads reach a barrier or return.
  void run_warp(std::span<GpuThread> warp) {
    races_.warp = races_.now;
    while (true) {
      races_.round = races_.now;
      for (GpuThread& thread : warp) {
        current_ = &thread;
        simulated_thread_index = thread.index;
        thread.fiber->resume();
        ++races_.now;
        if (fault_) {
          abandon(*fault_);
        }
      }

      require_together(warp);
      if (warp[0].stop != GpuThread::Stop::Shuffle) {
        return;
      }
      if (warp.size() != warp_size) {
        abandon(refusal(CUDA_ERROR_ILLEGAL_INSTRUCTION, warp[0],
                        fmt::format("{} in a warp of only {}", warp[0].place(), warp.size())));
      }
      for (GpuThread& thread : warp) {
        thread.received = warp[thread.source_lane].sent;
      }
    }
  }

  void require_together(std::span<const GpuThread> group) const {
    for (const GpuThread& thread : group) {
      if (!thread.waits_with(group[0])) {
        abandon(refusal(CUDA_ERROR_ILLEGAL_INSTRUCTION, thread,
                        fmt::format("{}, but another {}", thread.place(), group[0].place())));
      }
    }
  }

  bool is_private(Range range, Access access) const {
    return current_->fiber->stack().contains(range) ||
           (access == Access::Read && (launch_.parameter_memory().contains(range) ||
                                       launch_.module->constants.contains(range)));
  }

  void check_global(Range range, Access access) {
    const Range allocation = memory_.allocation_of(range);
    if (allocation.size() == 0) {
      fault(CUDA_ERROR_ILLEGAL_ADDRESS, "{} {}", access == Access::Read ? "reads" : "writes",
            memory_.describe(range));
    }
    recent_[misses_++ % recent_.size()] = allocation;
    check_for_global_race(range, access);
  }

  void check_for_global_race(Range range, Access access) {
    const char* const other =
        access == Access::Atomic ? nullptr : races_.race_with(range, access == Access::Write);
    if (other != nullptr) {
      fault(CUDA_ERROR_LAUNCH_FAILED, "{} global memory that another thread {}, in no fixed order",
            access == Access::Read ? "reads" : "writes", other);
    }
  }

  void check_for_race(Range range, Access access) {
    if (access == Access::Atomic) {
      return;
    }
    const std::size_t offset = range.begin - launch_.module->shared_memory.begin;
    for (SharedUse& use : std::span(shared_uses_).subspan(offset, range.size())) {
      if (use.interval != interval_) {
        use = {interval_};
      }
      const bool was_written = use.writer != nullptr && use.writer != current_;
      const bool was_read =
          use.has_many_readers || (use.reader != nullptr && use.reader != current_);
      if (was_written || (access == Access::Write && was_read)) {
        fault(CUDA_ERROR_LAUNCH_FAILED,
              "{} shared memory that another thread {}, with no barrier between",
              access == Access::Read ? "reads" : "writes", was_written ? "wrote" : "read");
      }
      use.has_many_readers = was_read;
      (access == Access::Read ? use.reader : use.writer) = current_;
    }
  }

  Refusal<CUresult> refusal(CUresult status, const GpuThread& thread,
                            const std::string& what) const {
    const Dim3 block = simulated_block_index;
    return {status, fmt::format("{}: thread ({}, {}, {}) of block ({}, {}, {}) {}",
                                launch_.module->source_path, thread.index.x, thread.index.y,
                                thread.index.z, block.x, block.y, block.z, what)};
  }

  /// Drops the fibers, since some have stopped halfway through the kernel.
  [[noreturn]] static void abandon(const Refusal<CUresult>& why) {
    fibers().clear();
    throw why;
  }

  const Launch& launch_;
  const DeviceMemory& memory_;
  std::vector<GpuThread> threads_;
  GpuThread* current_ = nullptr;
  std::optional<Refusal<CUresult>> fault_;

  std::array<Range, 8> recent_{};
  std::size_t misses_ = 0;

  std::vector<SharedUse> shared_uses_;
  std::uint64_t interval_ = 0;
  GlobalRaces races_;
};

/// A lane whose source would be outside its group of `width` lanes gets its own value back, except
/// that an exclusive or may reach into an earlier group.
int source_of(Shuffle kind, int lane, int operand, int width) {
  const int first = lane / width * width;
  operand &= warp_size - 1;
  switch (kind) {
    case Shuffle::Index:
      return first + (operand % width);
    case Shuffle::Xor:
      return (lane ^ operand) < first + width ? lane ^ operand : lane;
    case Shuffle::Up:
      return lane - operand >= first ? lane - operand : lane;
    case Shuffle::Down:
      break;
  }
  return lane + operand < first + width ? lane + operand : lane;
}

}  // namespace

void run_blocks(const Launch& launch, const DeviceMemory& memory) {
  BlockRunner runner(launch, memory);
  simulated_block_size = launch.block;
  simulated_grid_size = launch.grid;

  // Blocks have no order, so the last goes first: a kernel that counts on one gives wrong answers.
  for (unsigned z = launch.grid.z; z-- > 0;) {
    for (unsigned y = launch.grid.y; y-- > 0;) {
      for (unsigned x = launch.grid.x; x-- > 0;) {
        simulated_block_index = {x, y, z};
        runner.run_block();
      }
    }
  }
}

void barrier(int line) {
  BlockRunner::active->wait(GpuThread::Stop::Barrier, line);
}

unsigned long long shuffle(Shuffle kind, unsigned mask, unsigned long long bits, int operand,
                           int width, int line) {
  BlockRunner& runner = *BlockRunner::active;
  if (mask != 0xffff'ffff) {
    runner.fault(CUDA_ERROR_NOT_SUPPORTED, "shuffles with a partial mask on line {}", line);
  }
  if (width > warp_size || width < 1 || !std::has_single_bit<unsigned>(width)) {
    undefined_behaviour("a shuffle's width is no power of 2 up to 32", line);
  }

  GpuThread& thread = runner.current();
  thread.sent = bits;
  thread.source_lane = source_of(kind, runner.lane(), operand, width);
  runner.wait(GpuThread::Stop::Shuffle, line);
  return thread.received;
}

void check_access(const void* address, unsigned long bytes, Access access) {
  const Range range = Range::of(address, bytes);
  if (access == Access::Atomic && range.begin % bytes != 0) {
    BlockRunner::active->fault(CUDA_ERROR_MISALIGNED_ADDRESS, "makes a misaligned atomic access");
  }
  BlockRunner::active->check(range, access);
}

void misaligned_access(int line) {
  BlockRunner::active->fault(CUDA_ERROR_MISALIGNED_ADDRESS, "makes a misaligned access on line {}",
                             line);
}

void undefined_behaviour(const char* what, int line) {
  BlockRunner::active->fault(CUDA_ERROR_LAUNCH_FAILED, "has undefined behaviour on line {}: {}",
                             line, what);
}

}  // namespace taper::simulated
