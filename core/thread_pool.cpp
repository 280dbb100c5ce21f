#include "core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <llvm/Support/MathExtras.h>
#include <pthread.h>

#include "core/budget.h"
#include "core/float_mode.h"

namespace taper {
namespace {

/// Long enough to bridge the gaps between one call's launches, which a sleep would lengthen.
constexpr std::chrono::microseconds spin_time(150);

class Job {
 public:
  Job(std::int64_t count, llvm::function_ref<void(std::int64_t)> task)
      : count_(count), task_(task), failed_task_(count) {}

  void work() noexcept {
    const Budget::Borrowing budget(budget_);
    for (std::int64_t index = 0; (index = next_++) < count_;) {
      try {
        check_budget();
        task_(index);
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (index < failed_task_) {
          failed_task_ = index;
          failure_ = std::current_exception();
        }
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  std::int64_t count_;
  llvm::function_ref<void(std::int64_t)> task_;
  const Budget* budget_ = Budget::current();
  std::atomic<std::int64_t> next_ = 0;

  std::mutex mutex_;
  std::int64_t failed_task_;
  std::exception_ptr failure_;
};

/// A caller hires a worker, offers it a job and dismisses it. An offer that has not been taken up
/// is withdrawn, so a caller never waits for a worker that is asleep or has no core.
class alignas(64) Worker {
 public:
  bool try_offer(Job& job) {
    if (!change(State::Free, State::Hired)) {
      return false;
    }
    job_ = &job;
    announce(State::Offered);
    return true;
  }

  void dismiss() {
    if (!change(State::Offered, State::Free)) {
      await(State::Done, /*yields=*/false);
      state_ = State::Free;
    }
  }

  [[noreturn]] void serve() {
    const DefaultFloatMode mode;
    while (true) {
      await(State::Offered, /*yields=*/true);
      if (change(State::Offered, State::Working)) {
        job_->work();
        announce(State::Done);
      }
    }
  }

  std::atomic<Worker*> next_in_pool = nullptr;
  Worker* next_hired = nullptr;  ///< For the caller that has hired it.

 private:
  enum class State : std::uint8_t { Free, Hired, Offered, Working, Done };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void announce(State state) {
    state_ = state;
    if (sleepers_ > 0) {
      mutex_.lock();  // A sleeper has then either seen the state or begun to wait.
      mutex_.unlock();
      changed_.notify_all();
    }
  }

  // A worker that spins gives way to any thread that has work. A caller must not lose its core.
  void await(State wanted, bool yields) {
    const auto start = std::chrono::steady_clock::now();
    while (state_ != wanted) {
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > spin_time) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        if (state_ != wanted) {
          changed_.wait(lock);
        }
        --sleepers_;
        lock.unlock();
        if (yields) {
          return;  // The offer may be gone already, but more are likely, so it spins again.
        }
      } else if (yields && waited > spin_time / 16) {
        std::this_thread::yield();
      }
    }
  }

  std::atomic<State> state_ = State::Free;
  std::atomic<int> sleepers_ = 0;
  Job* job_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
};

/// Its workers last as long as the process. There are as many as the widest job has asked for.
class Pool {
 public:
  static Pool& instance() {
    static Pool pool;
    return pool;
  }

  Worker* first() const { return first_; }

  /// With fewer, if the system has no more threads to give.
  void grow_to(int count) {
    if (size_ >= count || is_growing_.exchange(true)) {
      return;
    }
    // A thread starts with its creator's mask, and the host's signals are not for these.
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    while (size_ < count && try_add_worker()) {
      ++size_;
    }
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    is_growing_ = false;
  }

 private:
  // The child of a fork has none of the threads, so it starts again.
  Pool() {
    pthread_atfork(nullptr, nullptr, [] {
      Pool& pool = instance();
      pool.first_ = nullptr;
      pool.end_ = &pool.first_;
      pool.size_ = 0;
      pool.is_growing_ = false;
    });
  }

  bool try_add_worker() noexcept try {
    auto worker = std::make_unique<Worker>();
    std::thread(&Worker::serve, worker.get()).detach();
    std::atomic<Worker*>& link = *std::exchange(end_, &worker->next_in_pool);
    link = worker.release();
    return true;
  } catch (const std::exception&) {
    return false;
  }

  std::atomic<Worker*> first_ = nullptr;
  std::atomic<Worker*>* end_ = &first_;
  std::atomic<int> size_ = 0;
  std::atomic<bool> is_growing_ = false;
};

}  // namespace

void parallel_for(std::int64_t count, int threads, llvm::function_ref<void(std::int64_t)> task) {
  auto helpers = static_cast<int>(std::min<std::int64_t>(threads, count) - 1);
  if (helpers <= 0) {
    for (std::int64_t index = 0; index < count; ++index) {
      check_budget();
      task(index);
    }
    return;
  }

  Pool::instance().grow_to(helpers);
  Job job(count, task);
  Worker* hired = nullptr;
  for (Worker* worker = Pool::instance().first(); worker != nullptr && helpers > 0;
       worker = worker->next_in_pool) {
    if (worker->try_offer(job)) {
      worker->next_hired = std::exchange(hired, worker);
      --helpers;
    }
  }
  job.work();
  while (hired != nullptr) {
    std::exchange(hired, hired->next_hired)->dismiss();
  }
  job.rethrow_failure();
}

Share share_of(std::int64_t index, std::int64_t shares, std::int64_t extent, std::int64_t grain) {
  // The first few take one grain more.
  const auto [length, longer] = std::div(llvm::divideCeilSigned(extent, grain), shares);
  const auto start = [&](std::int64_t share) {
    return std::min(((share * length) + std::min(share, longer)) * grain, extent);
  };
  return {start(index), start(index + 1)};
}

}  // namespace taper
