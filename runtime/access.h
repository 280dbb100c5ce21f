// The way into the public handles.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "taper/module.h"
#include "taper/registration.h"

namespace taper {

struct RuntimeAccess {
  using ModuleImpl = Module::Impl;
  using FunctionImpl = Function::Impl;

  /// What a handle points to, and a handle to that.
  template <typename Handle>
  static const auto& impl(const Handle& handle) {
    return handle.impl_;
  }
  template <typename Handle, typename Impl = Handle::Impl, typename... Parts>
  static Handle make(Parts&&... parts) {
    return Handle(std::make_shared<Impl>(std::forward<Parts>(parts)...));
  }
  static Registration registration(std::function<void()> undo) {
    return Registration(std::move(undo));
  }
};

}  // namespace taper
