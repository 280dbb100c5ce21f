#include "runtime/module.h"

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "core/exceptions.h"
#include "core/format.h"
#include "runtime/arguments.h"

namespace taper {
namespace {

Attributes& attributes_for(const Module& module, std::string_view name) {
  Attributes* attributes = impl_of(module).attributes();
  if (attributes == nullptr) {
    fail(ErrorKind::Input, "there is no attribute '{}': only a saved model has any", name);
  }
  return *attributes;
}

}  // namespace

Function Module::function(std::string_view name) const {
  return throwing_only_errors([&] { return impl_of(*this).function(*this, name); });
}

Function Module::function() const {
  return throwing_only_errors([&] { return impl_of(*this).function(*this, std::nullopt); });
}

std::vector<std::string> Module::function_names() const {
  return throwing_only_errors([&] { return impl_of(*this).function_names(); });
}

std::vector<std::string> Module::attribute_names() const {
  return throwing_only_errors([&] {
    Attributes* attributes = impl_of(*this).attributes();
    return attributes != nullptr ? attributes->attribute_names() : std::vector<std::string>();
  });
}

Value Module::attribute(std::string_view name) const {
  return throwing_only_errors([&] { return attributes_for(*this, name).attribute(name); });
}

void Module::set_attribute(std::string_view name, const Value& value) const {
  throwing_only_errors([&] { attributes_for(*this, name).set_attribute(name, value); });
}

std::map<std::string, std::string> Module::extra_files() const {
  return throwing_only_errors([&] { return impl_of(*this).extra_files(); });
}

Module::Stats Module::stats() const noexcept {
  return impl_ ? impl_->stats() : Stats();
}

Value Function::call(std::span<const Value> arguments, const Keywords& keywords,
                     const CallOptions& options) const {
  return throwing_only_errors([&] {
    const Impl& own = impl_of(*this);
    if (own.is_stale()) {
      return own.renewed().call(arguments, keywords, options);
    }
    if (own.state == nullptr && keywords.empty() && fit_as_they_are(own.signature, arguments)) {
      const llvm::ArrayRef inputs(arguments.data(), arguments.size());
      check_arguments(own.ranges, own.signature, inputs);
      return own.executor.run(own.program, inputs, options);
    }
    BoundArguments inputs = bind_arguments(own.signature, arguments, keywords);
    check_arguments(own.ranges, own.signature, inputs);
    if (own.state == nullptr) {
      return own.executor.run(own.program, inputs, options);
    }
    inputs.insert(inputs.begin(), *own.state);
    Value result;
    impl_of(own.module).turns.take(options, [&] {
      result = own.executor.run(own.program, inputs, options);
    });
    return result;
  });
}

void Function::prepare(std::span<const Value> examples, const Keywords& keywords,
                       const CallOptions& options) const {
  throwing_only_errors([&] {
    const Impl& own = impl_of(*this);
    own.is_stale() ? own.renewed().prepare(examples, keywords, options)
                   : own.prepare(examples, keywords, options);
  });
}

void Function::prepare(const std::vector<SizeRange>& ranges, const ArgumentsAt& arguments_at,
                       const CallOptions& options) const {
  throwing_only_errors([&] {
    const Impl& own = impl_of(*this);
    own.is_stale() ? own.renewed().prepare(ranges, arguments_at, options)
                   : own.prepare(ranges, arguments_at, options);
  });
}

Function Function::with_gradients(const std::vector<std::string>& names,
                                  const Value& output) const {
  return throwing_only_errors([&] { return impl_of(*this).with_gradients(names, output); });
}

Function Function::Impl::with_gradients(const std::vector<std::string>& /*names*/,
                                        const Value& /*output*/) const {
  fail(ErrorKind::Unsupported,
       "{} comes from a bundle; put what with_gradients gives into the bundle instead",
       signature.name);
}

std::string Function::signature() const {
  return throwing_only_errors([&] {
    const ir::Schema& schema = impl_of(*this).signature;
    std::vector<std::string> parts;
    for (const ir::Parameter& parameter : schema.parameters) {
      if (parameter.is_keyword_only && !llvm::is_contained(parts, "*")) {
        parts.emplace_back("*");
      }
      parts.push_back(
          fmt::format("{}: {}{}", parameter.name, ir::annotation_of(parameter.type),
                      parameter.default_value ? " = " + repr(*parameter.default_value) : ""));
    }
    return fmt::format("{}({}) -> {}", schema.name, llvm::join(parts, ", "),
                       ir::annotation_of(schema.results.front().type));
  });
}

}  // namespace taper
