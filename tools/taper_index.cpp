// Writes what each built-in script defines, as C++: taper-index OUTPUT SCRIPT...
//
// The build runs it, so that a program parses only the scripts that it needs.

#include <iostream>
#include <set>
#include <span>
#include <string>

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "core/file.h"
#include "frontend/syntax/parser.h"

namespace taper {
namespace {

using frontend::Expression;
using frontend::ExpressionKind;
using frontend::Statement;
using frontend::StatementKind;

class ScriptIndexer {
 public:
  void add_file(const std::string& path) {
    frontend::SyntaxTree tree(
        std::make_shared<const Source>(path, read_file(path), Source::Origin::BuiltIn));
    const frontend::Statements statements = frontend::parse_file(tree);
    for (const Statement* statement : statements) {
      if (statement->is(StatementKind::Function)) {
        add_function(path, *statement);
      } else if (statement->is(StatementKind::Assign) && (*statement)[1].text == "__all__") {
        add_exports(path, (*statement)[0], statements);
      }
    }
  }

  std::string source() const {
    return fmt::format(R"(#include <array>

#include "decompositions/script_index.h"

std::span<const taper::IndexedName> taper::script_index() {{
  using enum IndexedName::Kind;
  static constexpr auto rows = std::to_array<IndexedName>({{
{}  }});
  return rows;
}}
)",
                       fmt::join(rows_, ""));
  }

 private:
  void add(std::string_view kind, std::string_view file, std::string_view name,
           std::string_view origin = {}) {
    rows_.insert(fmt::format("      {{\"{}\", {}, \"{}\", \"{}\"}},\n", file, kind, name, origin));
  }

  void add_function(const std::string& path, const Statement& function) {
    if (path.starts_with("decompositions/modules/")) {
      add("Function", path, function.name);
    }
    for (const Expression* decorator : function.decorators) {
      const std::string_view name = decorator->is(ExpressionKind::Call) ? (*decorator)[0].text : "";
      if (llvm::StringRef kind = name; kind.consume_front("register_")) {
        add_operators(kind.take_front().upper() + kind.drop_front().str(), path, (*decorator)[1]);
      }
    }
  }

  // `aten.var`, `torch.ops.aten.var.correction`, or a list of them.
  void add_operators(std::string_view kind, const std::string& path, const Expression& operators) {
    if (operators.is(ExpressionKind::List)) {
      for (const Expression* item : operators.operands) {
        add_operators(kind, path, *item);
      }
      return;
    }
    llvm::SmallVector<std::string_view> words;  // Last first.
    const Expression* part = &operators;
    for (; part->is(ExpressionKind::Attribute); part = &(*part)[0]) {
      words.push_back(part->text);
    }
    words.push_back(part->text);
    const std::size_t space = words.size() - (words.back() == "torch" ? 3 : 1);
    add(kind, path, fmt::format("{}::{}", words[space], words[space - 1]));
  }

  void add_exports(const std::string& path, const Expression& names,
                   frontend::Statements statements) {
    for (const Statement* statement : statements) {
      for (const frontend::Import& import : statement->imports) {
        if (llvm::any_of(names.operands, [&](const Expression* name) {
              return name->literal.to_string() == import.name;
            })) {
          add("Export", path, import.name, import.path);
        }
      }
    }
  }

  std::set<std::string> rows_;
};

}  // namespace
}  // namespace taper

int main(int count, char** words) {
  const std::span arguments(words, count);
  try {
    taper::ScriptIndexer indexer;
    for (const char* path : arguments.subspan(2)) {
      indexer.add_file(path);
    }
    taper::write_file(arguments[1], indexer.source());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
