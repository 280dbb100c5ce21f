// What the public `Module` and `Function` point to, whether they were compiled here or come from a
// bundle.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "runtime/access.h"
#include "runtime/argument_ranges.h"
#include "runtime/executor.h"
#include "runtime/turns.h"

namespace taper {

/// As those of `Module`.
class Attributes {
 public:
  virtual ~Attributes() = default;
  virtual std::vector<std::string> attribute_names() = 0;
  virtual Value attribute(std::string_view name) = 0;
  virtual void set_attribute(std::string_view name, const Value& value) = 0;
};

struct Module::Impl {
  virtual ~Impl() = default;

  /// `self` is a handle to this.
  virtual Function function(const Module& self, std::optional<std::string_view> name) = 0;
  virtual std::vector<std::string> function_names() const = 0;
  virtual std::map<std::string, std::string> extra_files() const = 0;
  virtual Attributes* attributes() const { return nullptr; }
  virtual Stats stats() const { return {}; }

  /// For the calls that take the state.
  Turns turns;
};

/// As it stands it is a bundle's function, which has all its plans and cannot change.
struct Function::Impl {
  Impl(Module owner, Executor& runner, const ir::Schema& own_signature, const Program& own_program,
       const Value* own_state, llvm::ArrayRef<ArgumentRanges> own_ranges = {})
      : module(std::move(owner)),
        executor(runner),
        signature(own_signature),
        program(own_program),
        state(own_state),
        ranges(own_ranges) {}
  virtual ~Impl() = default;

  // As those of `Function`.
  virtual void prepare(std::span<const Value> /*examples*/, const Keywords& /*keywords*/,
                       const CallOptions& /*options*/) const {}
  virtual void prepare(const std::vector<SizeRange>& /*ranges*/,
                       const ArgumentsAt& /*arguments_at*/, const CallOptions& /*options*/) const {}
  virtual Function with_gradients(const std::vector<std::string>& names, const Value& output) const;

  /// What has taken its place, once it is stale.
  virtual Function renewed() const { return {}; }
  bool is_stale() const { return staleness != nullptr && *staleness; }

  Module module;
  Executor& executor;
  const ir::Schema& signature;
  const Program& program;
  /// What the program takes before the arguments, if anything.
  const Value* state;
  /// Unless there are none, a call must lie within one of these.
  llvm::ArrayRef<ArgumentRanges> ranges;
  /// For a model's method. Once it is set, the module has another function of this name.
  const std::atomic<bool>* staleness = nullptr;
};

/// Throws if the handle is empty.
template <typename Handle>
auto& impl_of(const Handle& handle) {
  if (!RuntimeAccess::impl(handle)) {
    throw Error(ErrorKind::Input, "this handle is empty: nothing has been assigned to it");
  }
  return *RuntimeAccess::impl(handle);
}

}  // namespace taper
