#include "tools/catalog.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringRef.h>

#include "core/error.h"

namespace taper::tools {
namespace {

// The text of a top-level `def`, indented. It ends where another statement starts in column one.
std::string definition_text(const Location& name) {
  const char* const start = name.source->line_at(name.begin).data();
  llvm::StringRef rest(start, name.source->text().end() - start);

  std::string text;
  while (!rest.empty() && (text.empty() || llvm::StringRef(" \t\r\n)").contains(rest.front()))) {
    const auto [line, after] = rest.split('\n');
    text += line.trim().empty() ? "\n" : fmt::format("    {}\n", line.rtrim().str());
    rest = after;
  }
  return llvm::StringRef(text).rtrim().str() + "\n";
}

std::string meaning_of(const Module& module, const Operator& op) {
  if (const std::string provenance = Driver::provenance(module, op); !provenance.empty()) {
    return "decomposition: " + provenance;
  }
  if (op.primitive != nullptr) {
    return "primitive";
  }
  if (op.library_call != nullptr) {
    return "library call";
  }
  return op.host ? "runs on the host" : "not implemented";
}

// `aten::var`, `aten::var.correction` or `aten::var.default`.
std::vector<const Operator*> overloads_of_symbol(const OperatorRegistry& operators,
                                                 llvm::StringRef symbol) {
  const auto [name, overload] = symbol.split('.');
  if (overload.empty()) {
    return operators.overloads(name);
  }
  const Operator* op = operators.find(overload == "default" ? name : symbol);
  return op != nullptr ? std::vector{op} : std::vector<const Operator*>{};
}

std::string explain_overloads(const Module& module, llvm::ArrayRef<const Operator*> overloads) {
  std::string text;
  llvm::SmallPtrSet<const ir::Function*, 8> shown;
  for (const Operator* op : overloads) {
    const std::string meaning = meaning_of(module, *op);
    text += fmt::format("\n{}\n  {}\n", ir::to_string(*op), meaning);

    const ir::Function* function = Driver::environment(module).scripts.decomposition(*op);
    const bool is_written_out = function != nullptr && function->location() &&
                                meaning.ends_with(file_and_line(function->location()));
    if (is_written_out && shown.insert(function).second) {
      text += definition_text(function->location());
    }
  }
  return text;
}

}  // namespace

std::string list_builtins(const Environment& environment) {
  std::string text;
  for (const auto& [name, symbol] : environment.builtins.rows(environment.operators)) {
    text += fmt::format("{}\t{}\n", name, symbol);
  }
  return text;
}

std::string list_operators(const Environment& environment) {
  std::string text;
  for (const std::string& name : environment.operators.names()) {
    for (const Operator* op : environment.operators.overloads(name)) {
      if (environment.implements(*op)) {
        text += ir::to_string(*op) + "\n";
      }
    }
  }
  return text;
}

std::string list_passes(const Environment& environment) {
  std::string text = "Passes:\n";
  for (const passes::Pass& pass : passes::all_passes()) {
    text += fmt::format("  --{:<22} {}\n", pass.name, pass.description);
  }
  for (const UserPass& pass : environment.scripts.passes()) {
    text += fmt::format("  --{:<22} {}\n", pass.name, pass.description);
  }
  text += "\nPeephole rules:\n";
  for (const std::string_view rule : passes::peephole_rules()) {
    text += fmt::format("  {}\n", rule);
  }
  return text;
}

std::string explain(const Module& module, std::string_view name) {
  const Environment& environment = Driver::environment(module);

  // As in a script, a script module's function comes before the builtin table.
  std::string text;
  for (const ir::Function* function : environment.scripts.functions(name)) {
    text += fmt::format("{} is a script function: {}\n{}", name,
                        file_and_line(function->location()), definition_text(function->location()));
  }
  if (!text.empty()) {
    return text;
  }

  const std::string symbol =
      environment.builtins.find(name, environment.operators).value_or(std::string(name));
  const std::vector<const Operator*> overloads = overloads_of_symbol(environment.operators, symbol);
  if (overloads.empty()) {
    fail(ErrorKind::Input, "'{}' is no builtin or operator; see --list-builtins", name);
  }
  return fmt::format("{} is {}\n{}", name, symbol == name ? "an operator" : symbol,
                     explain_overloads(module, overloads));
}

}  // namespace taper::tools
