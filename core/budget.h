// The limits on the call that a thread is running: its time, its memory and its compiles.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

namespace taper {

struct Limits {
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  std::optional<std::size_t> max_memory{};
  bool allows_compile = true;
};

/// The bytes that are alive and were made under one memory limit. They may be freed by any thread,
/// and after the call.
struct MemoryAccount {
  std::size_t limit;
  std::atomic<std::size_t> used = 0;
};

/// Holds this thread to the limits while it lives, and to those of any budget around it. It belongs
/// to the thread because every allocation needs it, however deep in an operator.
///
/// Each check throws an error of kind `Resource`.
class Budget {
 public:
  explicit Budget(const Limits& limits);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// Holds this thread to another thread's budget, or to none, while it lives.
  class Borrowing {
   public:
    explicit Borrowing(const Budget* budget) noexcept;
    Borrowing(const Borrowing&) = delete;
    Borrowing& operator=(const Borrowing&) = delete;
    ~Borrowing();

   private:
    const Budget* own_;
  };

  /// Null if the thread has no limits.
  static const Budget* current() noexcept;

  void check_deadline() const;
  void check_compile() const;

  /// Checks that `bytes` more would fit.
  void check_memory(std::size_t bytes) const;

  /// Null if memory has no limit.
  const std::shared_ptr<MemoryAccount>& account() const { return account_; }

 private:
  const Budget* outer_;
  Limits limits_;
  std::shared_ptr<MemoryAccount> account_;
};

/// Checks the thread's deadline, and that `bytes` more would fit. For work that may be long, or
/// that builds something large before it is a value.
void check_budget(std::size_t bytes = 0);

/// Bytes that count against the memory limit that they were added under, until it is destroyed.
class Charge {
 public:
  Charge() = default;
  explicit Charge(std::size_t bytes) { add(bytes); }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { remove(bytes_); }

  /// Throws if they do not fit. Does nothing if the thread's memory has no limit.
  void add(std::size_t bytes);

  /// Removes no more than has been added.
  void remove(std::size_t bytes) noexcept;

 private:
  std::shared_ptr<MemoryAccount> account_;
  std::size_t bytes_ = 0;
};

/// The same object, which counts for its own size and `bytes` more for as long as it lives.
template <typename T>
std::shared_ptr<T> charged(std::shared_ptr<T> object, std::size_t bytes = 0) {
  const Budget* budget = Budget::current();
  if (budget == nullptr || !budget->account()) {
    return object;
  }
  constexpr std::size_t bookkeeping = 96;  // Two control blocks, and the pair below.
  T* const address = object.get();
  return {std::make_shared<std::pair<Charge, std::shared_ptr<T>>>(bookkeeping + sizeof(T) + bytes,
                                                                  std::move(object)),
          address};
}

}  // namespace taper
