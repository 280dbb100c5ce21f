#include "core/budget.h"

#include <algorithm>

#include "core/error.h"

namespace taper {
namespace {

constinit thread_local const Budget* current_budget = nullptr;

std::size_t room_in(const MemoryAccount& account) {
  return account.limit - std::min(account.limit, account.used.load(std::memory_order_relaxed));
}

}  // namespace

Budget::Budget(const Limits& limits) : outer_(current_budget), limits_(limits) {
  if (outer_ != nullptr) {
    const Limits& outer = outer_->limits_;
    if (outer.deadline && (!limits.deadline || *outer.deadline < *limits.deadline)) {
      limits_.deadline = outer.deadline;
    }
    limits_.allows_compile = limits.allows_compile && outer.allows_compile;
    account_ = outer_->account_;
  }
  if (limits.max_memory && (!account_ || *limits.max_memory < room_in(*account_))) {
    account_ = std::make_shared<MemoryAccount>();
    account_->limit = *limits.max_memory;
  }
  current_budget = this;
}

Budget::~Budget() {
  current_budget = outer_;
}

Budget::Borrowing::Borrowing(const Budget* budget) noexcept
    : own_(std::exchange(current_budget, budget)) {}

Budget::Borrowing::~Borrowing() {
  current_budget = own_;
}

const Budget* Budget::current() noexcept {
  return current_budget;
}

void Budget::check_deadline() const {
  if (limits_.deadline && std::chrono::steady_clock::now() >= *limits_.deadline) {
    fail(ErrorKind::Resource, "timed out: the call is past its deadline");
  }
}

void Budget::check_compile() const {
  if (!limits_.allows_compile) {
    fail(ErrorKind::Resource,
         "this call needs a new kernel, but may not compile; prepare the function with arguments "
         "of these dtypes and shapes");
  }
  check_deadline();
}

void Budget::check_memory(std::size_t bytes) const {
  if (account_ && bytes > room_in(*account_)) {
    fail(ErrorKind::Resource,
         "out of memory: {} more bytes would pass the limit of {}, with {} in use", bytes,
         account_->limit, account_->used.load());
  }
}

void check_budget(std::size_t bytes) {
  if (const Budget* budget = current_budget) {
    budget->check_memory(bytes);
    budget->check_deadline();
  }
}

void Charge::add(std::size_t bytes) {
  const Budget* budget = current_budget;
  if (budget == nullptr || !budget->account()) {
    return;
  }
  budget->check_memory(bytes);
  if (account_ != budget->account()) {  // It grew in an earlier call, whose account is closed.
    remove(bytes_);
    account_ = budget->account();
  }
  account_->used.fetch_add(bytes, std::memory_order_relaxed);
  bytes_ += bytes;
}

void Charge::remove(std::size_t bytes) noexcept {
  if (account_) {
    bytes = std::min(bytes, bytes_);
    account_->used.fetch_sub(bytes, std::memory_order_relaxed);
    bytes_ -= bytes;
  }
}

}  // namespace taper
