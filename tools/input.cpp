#include "tools/input.h"

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "core/file.h"
#include "core/npy.h"
#include "frontend/archive/archive.h"
#include "frontend/exported/program.h"
#include "runtime/model.h"

namespace taper::tools {
namespace {

SourceFormat format_of(const Source& source) {
  const llvm::StringRef name = source.name();
  if (frontend::is_archive(source.name())) {
    return SourceFormat::Archive;
  }
  if (name.ends_with_insensitive(".py")) {
    return SourceFormat::Python;
  }
  llvm::StringRef text = source.text();
  text.consume_front("\xEF\xBB\xBF");
  for (text = text.ltrim(); text.starts_with("#");) {
    text = text.substr(text.find_first_of("\r\n")).ltrim();
  }
  const bool is_ir = name.ends_with_insensitive(".ir") || text.starts_with("graph(");
  return is_ir ? SourceFormat::IR : SourceFormat::Python;
}

Value evaluate_argument(const Module& module, const ir::Type& type, const std::string& text,
                        const CallOptions& options) {
  if (!llvm::StringRef(text).ends_with_insensitive(".npy")) {
    const auto expression = std::make_shared<const Source>("<argument>", text);
    return RuntimeAccess::evaluate(module, expression, type, options);
  }
  if (!ir::is_subtype(ir::TypeKind::Tensor, type)) {
    fail("'{}' holds a Tensor, not {}", text, ir::annotation_of(type));
  }
  return load_npy(text).to(RuntimeAccess::environment(module).device);
}

}  // namespace

std::shared_ptr<const Source> read_source(const std::string& path) {
  if (path != "-") {
    return std::make_shared<const Source>(path, frontend::is_archive(path) ? "" : read_file(path));
  }
  return std::make_shared<const Source>("<stdin>", read_standard_input());
}

Module load_module(const Library& library, const std::shared_ptr<const Source>& source,
                   const Options& options) {
  return RuntimeAccess::module(library, source, format_of(*source), options);
}

const ir::Function& find_definition(const Module& module, std::string_view name,
                                    llvm::ArrayRef<std::string> arguments) {
  const Model* model = RuntimeAccess::model(module);
  const std::string flat = frontend::flat_method("forward");
  const auto is_display = [](llvm::StringRef text) { return text.find_first_of("([{") == 0; };
  if (name.empty() && model != nullptr && model->is_exported() &&
      llvm::is_contained(model->method_names(), flat) && llvm::none_of(arguments, is_display)) {
    name = flat;
  }
  return RuntimeAccess::definition(module, name.empty() ? std::nullopt : std::optional(name));
}

std::vector<Value> evaluate_arguments(const Module& module, const ir::Schema& signature,
                                      llvm::ArrayRef<std::string> arguments, CallOptions options) {
  if (arguments.size() > signature.parameters.size()) {
    fail(ErrorKind::Input, "too many arguments: {} takes {}, but got {}", signature.name,
         signature.parameters.size(), arguments.size());
  }

  std::vector<Value> values;
  for (const auto& [parameter, text] : llvm::zip(signature.parameters, arguments)) {
    if (options.seed) {
      ++*options.seed;  // So that two `torch.randn(3)` differ from each other, and from the call's.
    }
    try {
      values.push_back(evaluate_argument(module, ir::without_facts(parameter.type), text, options));
    } catch (const Error& error) {
      fail(ErrorKind::Input, "argument '{}' of {}: {}", parameter.name, signature.name,
           error.message());
    }
  }

  for (const ir::Parameter& parameter : llvm::drop_begin(signature.parameters, values.size())) {
    if (!parameter.default_value) {
      fail(ErrorKind::Input, "{} needs an argument for '{}: {}'; arguments follow '--'",
           signature.name, parameter.name, ir::annotation_of(parameter.type));
    }
    values.push_back(*parameter.default_value);
  }
  return values;
}

}  // namespace taper::tools
