// Generates docs/operators.md from the registry, and checks that the page is current.

#include <cstdlib>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <llvm/ADT/DenseMap.h>

#include "builtins/library_calls.h"
#include "builtins/primitives.h"
#include "core/file.h"
#include "decompositions/scope.h"

namespace taper {
namespace {

using Names = std::set<std::string>;

struct OperatorCensus {
  std::map<std::string, Names> by_file;
  Names written;
  Names calling_a_library;
  Names aliases;
  Names other_forms;
  Names missing;
  std::size_t overloads = 0;
};

// Through its helpers, but not through other operators.
bool calls_a_library(const ir::Function& function,
                     llvm::DenseMap<const ir::Function*, bool>& known) {
  if (!known.contains(&function)) {
    bool found = false;
    ir::walk(function.graph().body(), [&](const ir::Node& node) {
      found = found || (node.kind == ir::NodeKind::Call && calls_a_library(*node.callee, known)) ||
              (node.kind == ir::NodeKind::Operator && operator_of(node).library_call != nullptr);
    });
    known[&function] = found;
  }
  return known[&function];
}

OperatorCensus take_census(const Scope& scope) {
  OperatorCensus census;
  llvm::DenseMap<const ir::Function*, bool> known;
  for (const std::string& name : scope.environment().operators.names()) {
    const std::string word = name.starts_with("aten::") ? name.substr(name.rfind(':') + 1) : name;
    for (const Operator* op : scope.environment().operators.overloads(name)) {
      const ir::Function* function = scope.decomposition(*op);
      census.overloads += function != nullptr ? 1 : 0;
      if (!scope.environment().implements(*op)) {
        census.missing.insert(word + "." + (op->overload.empty() ? "default" : op->overload));
      } else if (function != nullptr && function->location()) {
        census.by_file[function->location().source->name()].insert(word);
        census.written.insert(word);
        if (calls_a_library(*function, known)) {
          census.calling_a_library.insert(word);
        }
      } else if (function != nullptr) {
        const bool is_alias = scope.provenance(*op).starts_with("an alias") && !word.ends_with('_');
        (is_alias ? census.aliases : census.other_forms).insert(word);
      }
    }
  }
  std::erase_if(census.aliases, [&](const auto& word) { return census.written.contains(word); });
  std::erase_if(census.other_forms, [&](const auto& word) {
    return census.written.contains(word) || census.aliases.contains(word);
  });
  return census;
}

std::string code_list(const Names& names, std::size_t width = -1) {
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& name : names) {
    if (!text.empty()) {
      const bool is_full = text.size() - line_start + name.size() + 3 > width;
      text += is_full ? '\n' : ' ';
      line_start = is_full ? text.size() : line_start;
    }
    text += "`" + name + "`";
  }
  return text;
}

constexpr std::string_view operator_page = R"(# Operators

`./dev docs` generates this page from the registry. `taper-opt --list-operators` prints every schema,
and `taper-opt --explain torch.var` shows how one operator is defined.

| Tensor operators, by name | Count |
| --- | ---: |
| Written as decompositions | {written} |
| ...of which make a library call of their own | {calling} |
| Derived from those: aliases, in-place forms and copies of views | {derived} |
| [Primitives](primitives.md) | {primitives} |
| [Library calls](primitives.md#library-calls) | {libraries} |

Leaving the derived ones aside, {share:.0f}% are decompositions, and {pure:.0f}% are decompositions that make no
library call of their own. In all, {overloads} overloads are decomposed.

## Decompositions

Each has its method, in-place, `out=` and number-operand forms wherever PyTorch has them.

| File under `decompositions/` | Operators |
| --- | --- |
{families}
## Aliases

`decompositions/aten/aliases.txt` says what each stands for.

{aliases}

## Not implemented

These overloads have a schema and no meaning. A script that calls one does not compile, unless it
[registers a decomposition](extending.md) for it.

{missing}
)";

std::string generate_operator_page() {
  const OperatorCensus census = take_census(Scope());
  std::string families;
  for (const auto& [file, names] : census.by_file) {
    families += fmt::format("| {} | {} |\n", file.substr(file.rfind('/') + 1), code_list(names));
  }

  const std::size_t written = census.written.size();
  const std::size_t calling = census.calling_a_library.size();
  const double percent = (written + primitives().size() + library_calls().size()) / 100.0;
  return fmt::format(
      fmt::runtime(operator_page), fmt::arg("written", written), fmt::arg("calling", calling),
      fmt::arg("derived", census.aliases.size() + census.other_forms.size()),
      fmt::arg("primitives", primitives().size()), fmt::arg("libraries", library_calls().size()),
      fmt::arg("share", written / percent), fmt::arg("pure", (written - calling) / percent),
      fmt::arg("overloads", census.overloads), fmt::arg("families", families),
      fmt::arg("aliases", code_list(census.aliases, 100)),
      fmt::arg("missing", code_list(census.missing, 100)));
}

TEST(OperatorPage, IsCurrent) {
  const char* const path = TAPER_SOURCE_DIR "/docs/operators.md";
  const std::string page = generate_operator_page();
  if (std::getenv("TAPER_UPDATE_DOCS") != nullptr) {
    write_file(path, page);
  }
  EXPECT_TRUE(read_file(path) == page) << "docs/operators.md is out of date: run ./dev docs";
}

}  // namespace
}  // namespace taper
