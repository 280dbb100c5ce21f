#include "driver/contents.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "decompositions/extension_table.h"
#include "ir/builder.h"
#include "ir/parser.h"
#include "ir/weights_file.h"
#include "passes/relocate.h"

namespace taper {
namespace {

// The functions that a caller may have meant. Decompositions and kernels count only if the file has
// nothing else.
std::set<std::string> entry_points(const frontend::Script& script) {
  std::set<std::string> plain;
  std::set<std::string> registered;
  for (const frontend::Definition& definition : script.definitions()) {
    (is_registered(definition) ? registered : plain).insert(definition.name);
  }
  return plain.empty() ? registered : plain;
}

std::string list_functions(const std::set<std::string>& names) {
  constexpr std::size_t most = 12;
  const auto end = std::next(names.begin(), std::min(names.size(), most));
  return llvm::join(names.begin(), end, ", ") + (end == names.end() ? "" : ", ...");
}

std::string default_function(const frontend::Script& script) {
  const std::set<std::string> names = entry_points(script);
  if (names.empty()) {
    fail(ErrorKind::Input, "{} has no function", script.source().name());
  }
  if (names.size() > 1 && !names.contains("forward")) {
    fail(ErrorKind::Input, "{} has no function 'forward', so name one of its functions: {}",
         script.source().name(), list_functions(names));
  }
  return names.size() == 1 ? *names.begin() : "forward";
}

const ir::Function& script_function(const frontend::Script& script, std::string_view name) {
  const std::vector<const ir::Function*> functions = script.functions(name);
  if (functions.empty()) {
    const std::set<std::string> names = entry_points(script);
    fail(ErrorKind::Input, "{} has no function '{}'{}", script.source().name(), name,
         names.empty() ? "" : "; it has " + list_functions(names));
  }
  if (functions.size() > 1) {
    fail_at(functions.back()->location(), "'{}' is overloaded, so only a script can call it", name);
  }
  return *functions.front();
}

// The front end does the same for scripts.
void spell_out_requires_grad(ir::Node& node, const OperatorRegistry& operators) {
  ir::Value* const flag = node.inputs().back();
  if (const Value* constant = ir::constant_of(flag); constant == nullptr || constant->to_bool()) {
    node.set_input(node.inputs().size() - 1, ir::Builder(node).constant(false));
    ir::Builder(next_node(node))
        .apply(*operators.find("aten::requires_grad_"), {node.output(), flag});
  }
}

void adapt_parsed_graphs(ir::ParsedText& text, passes::Options options) {
  passes::Relocation relocation;
  if (options.environment.device == Device::CUDA) {
    options.relocation = &relocation;
    relocation.move(text.state);
  }
  for (const auto& function : text.functions) {
    auto& graph = const_cast<ir::Graph&>(function->graph());  // No one has seen it yet.
    adapt_written_graph(graph, options.environment.operators);
    if (options.relocation != nullptr) {
      passes::run_pass("relocate", graph, options);
    }
  }
}

}  // namespace

bool is_ir_text(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  for (text = text.ltrim(); text.starts_with("#");) {
    text = text.substr(text.find_first_of("\r\n")).ltrim();
  }
  return text.consume_front("graph(") &&
         (text.ltrim().starts_with("%") || text.ltrim().starts_with("*") ||
          text.ltrim().starts_with("):"));
}

void adapt_written_graph(ir::Graph& graph, const OperatorRegistry& operators) {
  bool has_sizes_built_in = false;
  ir::walk(graph.body(), [&](ir::Node& node) {
    has_sizes_built_in |= has_trait(node, Trait::HasSizesBuiltIn);
    if (symbol_of(node) == "aten::tensor"_symbol) {
      spell_out_requires_grad(node, operators);
    }
  });
  // Such a graph is right only for the types that it gives.
  if (has_sizes_built_in) {
    passes::require_input_types(graph, operators);
  }
}

ModuleContents read_python(UserScript& script) {
  script.define_operators(UserScript::Bodies::WhenCalled);
  script.register_decorated();
  check_function_names({&script.extensions()});

  std::set<std::string> names;
  for (const frontend::Definition& definition : script.script().definitions()) {
    names.insert(definition.name);
  }
  return {{names.begin(), names.end()},
          [&code = script.script()](std::optional<std::string_view> name) -> const ir::Function& {
            return script_function(code, name ? std::string(*name) : default_function(code));
          }};
}

ModuleContents contents_of(std::vector<std::unique_ptr<ir::Function>> functions,
                           std::string source_name) {
  std::set<std::string> names;
  for (const auto& function : functions) {
    names.insert(function->name());
  }
  auto owned = std::make_shared<const decltype(functions)>(std::move(functions));
  return {{names.begin(), names.end()},
          [owned, source_name = std::move(source_name)](
              std::optional<std::string_view> name) -> const ir::Function& {
            for (const std::unique_ptr<ir::Function>& function : *owned) {
              if (!name || function->name() == *name) {
                return *function;
              }
            }
            fail(ErrorKind::Input, "{} has no function '{}'; its graph is named '{}'", source_name,
                 *name, owned->front()->name());
          }};
}

ModuleContents read_ir(const std::shared_ptr<const Source>& text, const ReaderContext& context) {
  std::error_code problem;
  ir::WeightsReader weights(std::filesystem::path(text->name()).parent_path());
  const bool is_file = std::filesystem::is_regular_file(text->name(), problem);
  ir::ParsedText parsed = ir::parse(text, ir::overloads_in(context.passes.environment.operators),
                                    is_file ? &weights : nullptr);
  adapt_parsed_graphs(parsed, context.passes);

  ModuleContents contents = contents_of(std::move(parsed.functions), text->name());
  contents.state = std::move(parsed.state);
  contents.has_weights = weights.has_read();
  return contents;
}

ModuleContents read_bundled_ir(bundle::File& file, const ReaderContext& context) {
  ir::WeightsReader weights([&](std::int64_t blob) { return file.storage(blob); });
  auto texts = std::make_shared<std::vector<ir::ParsedText>>();
  for (const auto& [name, blob] : file.directory.functions) {
    texts->push_back(
        ir::parse(std::make_shared<const Source>(name + ".ir", std::string(file.text(blob))),
                  ir::overloads_in(context.passes.environment.operators), &weights));
  }
  file.check_storages(1);

  std::vector<std::unique_ptr<ir::Function>> functions;
  Value state;
  for (auto&& [entry, text] : llvm::zip(file.directory.functions, *texts)) {
    adapt_parsed_graphs(text, context.passes);
    state = state.is_none() ? text.state : state;
    ir::Schema signature = text.functions.front()->signature();
    signature.name = entry.first;
    functions.push_back(std::make_unique<ir::Function>(
        signature, text.functions.front()->location(), ir::clone(text.functions.front()->graph())));
  }
  ModuleContents contents = contents_of(std::move(functions), context.source.name());
  // The texts own what the graphs call.
  contents.find = [find = contents.find,
                   texts](std::optional<std::string_view> name) -> const ir::Function& {
    return find(name);
  };
  contents.state = state;
  contents.extra_files = file.directory.extra_files;
  contents.has_weights = true;
  return contents;
}

ModuleContents read_model(std::optional<std::span<const std::byte>> bytes,
                          const ReaderContext& context) {
  ModuleContents contents{.has_weights = true};
  const auto read = [&] {
    const OperatorRegistry& operators = context.passes.environment.operators;
    frontend::Archive archive = bytes ? frontend::read_archive(*bytes, operators)
                                      : frontend::read_archive(context.source.name(), operators);
    contents.extra_files = std::move(archive.extra_files);
    contents.declared_sizes = std::move(archive.declared_sizes);
    return archive;
  };
  contents.attributes = std::make_shared<Model>(context.source.name(), read, context.passes,
                                                context.options, context.turns);
  contents.names = contents.attributes->method_names();
  contents.state = contents.attributes->root();
  contents.find =
      [&model = *contents.attributes](std::optional<std::string_view> name) -> const ir::Function& {
    return model.method(name.value_or("forward"));
  };
  return contents;
}

}  // namespace taper
