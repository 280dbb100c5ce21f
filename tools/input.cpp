#include "tools/input.h"

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "core/file.h"
#include "core/npy.h"
#include "driver/contents.h"
#include "frontend/archive/archive.h"
#include "frontend/exported/program.h"

namespace taper::tools {
namespace {

SourceFormat format_of(const Source& source) {
  const llvm::StringRef name = source.name();
  if (bundle::is_bundle(source.name())) {
    return SourceFormat::Bundle;
  }
  if (frontend::is_archive(source.name())) {
    return SourceFormat::Archive;
  }
  if (name.ends_with_insensitive(".py")) {
    return SourceFormat::Python;
  }
  const bool is_ir = name.ends_with_insensitive(".ir") || is_ir_text(source.text());
  return is_ir ? SourceFormat::IR : SourceFormat::Python;
}

Driver::Expression compile_argument(const Module& module, const ir::Type& type,
                                    const std::string& text, llvm::ArrayRef<SizeRange> sizes) {
  if (!llvm::StringRef(text).ends_with_insensitive(".npy")) {
    return Driver::expression(module, std::make_shared<const Source>("<argument>", text), type,
                              sizes);
  }
  if (!ir::is_subtype(ir::TypeKind::Tensor, type)) {
    fail("'{}' holds a Tensor, not {}", text, ir::annotation_of(type));
  }
  Value array = load_npy(text).to(Driver::environment(module).device);
  return [array = std::move(array)](auto&&... /*unused*/) { return Value(array); };
}

template <typename Work>
auto naming_parameter(const ir::Schema& signature, std::size_t index, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(ErrorKind::Input, "argument '{}' of {}: {}", signature.parameters[index].name,
         signature.name, error.message());
  }
}

}  // namespace

std::shared_ptr<const Source> read_source(const std::string& path) {
  if (path != "-") {
    return std::make_shared<const Source>(
        path, frontend::is_archive(path) || bundle::is_bundle(path) ? "" : read_file(path));
  }
  return std::make_shared<const Source>("<stdin>", read_standard_input());
}

Module load_module(const Library& library, const std::shared_ptr<const Source>& source,
                   const Options& options, llvm::function_ref<void(passes::Options&)> configure) {
  return Driver::module(library, source, format_of(*source), options, std::nullopt, configure);
}

const ir::Function& find_definition(const Module& module, std::string_view name,
                                    llvm::ArrayRef<std::string> arguments) {
  const Model* model = Driver::contents(module).attributes.get();
  const std::string flat = frontend::flat_method("forward");
  const auto is_display = [](llvm::StringRef text) { return text.find_first_of("([{") == 0; };
  if (name.empty() && model != nullptr && model->is_exported() &&
      llvm::is_contained(model->method_names(), flat) && llvm::none_of(arguments, is_display)) {
    name = flat;
  }
  return Driver::definition(module, name.empty() ? std::nullopt : std::optional(name));
}

ArgumentsAt compile_arguments(const Module& module, const ir::Schema& signature,
                              llvm::ArrayRef<std::string> arguments,
                              llvm::ArrayRef<SizeRange> sizes,
                              std::function<CallOptions()> options) {
  if (arguments.size() > signature.parameters.size()) {
    fail(ErrorKind::Input, "too many arguments: {} takes {}, but got {}", signature.name,
         signature.parameters.size(), arguments.size());
  }

  std::vector<Driver::Expression> expressions;
  for (const auto [index, parameter] : llvm::enumerate(signature.parameters)) {
    if (index < arguments.size()) {
      expressions.push_back(naming_parameter(signature, index, [&, index = index] {
        return compile_argument(module, ir::without_facts(signature.parameters[index].type),
                                arguments[index], sizes);
      }));
    } else if (!parameter.default_value) {
      fail(ErrorKind::Input, "{} needs an argument for '{}: {}'; arguments follow '--'",
           signature.name, parameter.name, ir::annotation_of(parameter.type));
    }
  }

  return [&signature, expressions,
          options = std::move(options)](std::span<const std::int64_t> values) {
    CallOptions limits = options();
    std::vector<Value> results;
    for (const Driver::Expression& expression : expressions) {
      if (limits.seed) {
        ++*limits
               .seed;  // So that two `torch.randn(3)` differ from each other, and from the call's.
      }
      results.push_back(naming_parameter(signature, results.size(), [&] {
        return expression({values.data(), values.size()}, limits);
      }));
    }
    for (const ir::Parameter& parameter : llvm::drop_begin(signature.parameters, results.size())) {
      results.push_back(*parameter.default_value);
    }
    return results;
  };
}

}  // namespace taper::tools
