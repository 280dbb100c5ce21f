#include "frontend/exported/input_checks.h"

#include <algorithm>
#include <map>

#include "core/format.h"
#include "frontend/exported/scalars.h"
#include "frontend/exported/values.h"
#include "frontend/scope/dialect.h"

namespace taper::frontend {
namespace {

// A dimension of an input, or an int.
struct InputSize {
  std::string label;
  std::string actual;
  std::string_view formula;
};

class InputChecks {
 public:
  InputChecks(const Json& program, Code& code)
      : graph_(program["graph_module"]["graph"]),
        ranges_(program["range_constraints"]),
        code_(code) {}

  void check(const UserInput& input) {
    const std::string& variable = input.leaf->expression;
    const std::string label = "the input " + input.leaf->label;
    const std::string_view name = name_of_argument(input.argument);
    if (name.empty()) {
      const std::string constant = GraphValues().spell(input.argument);
      if (constant != "None" && constant != "nan") {
        require(label, variable, "!=", constant, "");
      }
    } else if (input.leaf->annotation == "int") {
      check_size(label, variable, graph_["sym_int_values"][name]);
    } else if (input.leaf->annotation == "Tensor") {
      const std::vector<Json> sizes = graph_["tensor_values"][name]["sizes"].items();
      require("the rank of " + label, variable + ".dim()", "!=", std::to_string(sizes.size()), "");
      for (const auto [axis, size] : llvm::enumerate(sizes)) {
        check_size(fmt::format("dimension {} of {}", axis, label),
                   fmt::format("{}.size({})", variable, axis), size);
      }
    }
  }

  // Those that are a symbol alone go first, since they give it its value.
  void check_symbolic_sizes() {
    std::ranges::stable_partition(
        sizes_, [](const InputSize& size) { return size.formula.starts_with("Symbol("); });
    for (const InputSize& size : sizes_) {
      check_symbolic(size);
    }
  }

 private:
  struct Symbol {
    std::string variable;
    std::string source;
  };

  void require(const std::string& label, const std::string& actual, std::string_view fails,
               const std::string& wanted, std::string_view qualifier,
               const std::string& reason = "") {
    code_.raise_if(
        fmt::format("{} {} {}", actual, fails, wanted),
        fmt::format("{{}} is {{}}, but the program was exported for {}{{}}{{}}", qualifier),
        {quote(label), actual, wanted, quote(reason)});
  }

  void check_size(const std::string& label, const std::string& actual, const Json& size) {
    if (const auto [kind, value] = size.tagged(); kind == "as_int") {
      require(label, actual, "!=", std::to_string(value.integer()), "");
    } else {
      sizes_.push_back({label, actual, value["expr_str"].text()});
    }
  }

  void check_symbolic(const InputSize& size) {
    std::vector<std::string> unknown;
    std::string reason;
    const std::string formula = spell_size(size.formula, [&](const std::string& name) {
      const auto found = symbols_.find(name);
      if (found == symbols_.end()) {
        return unknown.emplace_back(name);
      }
      reason = ", given " + found->second.source;
      return found->second.variable;
    });
    if (unknown.empty()) {
      require(size.label, size.actual, "!=", formula, "", reason);
    } else if (unknown.size() == 1 && is_polynomial(size.formula)) {
      solve(size, unknown.front());
    } else {
      throw FailsWhenReached{
          fmt::format("{} has a formula that no other input decides", size.label)};
    }
  }

  // The size is `a * symbol + b`.
  void solve(const InputSize& size, const std::string& symbol) {
    const auto at = [&](const std::string& value) {
      return spell_size(size.formula, [&](const std::string& name) {
        return name == symbol ? value : symbols_.at(name).variable;
      });
    };
    // An export treats 0 and 1 as it does larger sizes, and so gives 2 as the least.
    if (const std::optional<Json> range = ranges_.find(symbol)) {
      if (const auto least = range->find("min_val"); least && least->integer() > 2) {
        require(size.label, size.actual, "<", at(std::to_string(least->integer())), "at least ");
      }
      if (const auto most = range->find("max_val")) {
        require(size.label, size.actual, ">", at(std::to_string(most->integer())), "at most ");
      }
    }

    const std::string variable = code_.fresh(symbol);
    if (size.formula.starts_with("Symbol(")) {
      code_.line("{} = {}", variable, size.actual);
    } else {
      const std::string step = fmt::format("({} - {})", at("1"), at("0"));
      code_.line("{} = ({} - {}) // {}", variable, size.actual, at("0"), step);
      require(size.label, size.actual, "!=", at(variable), "sizes such as ");
    }
    symbols_[symbol] = {variable, size.label};
  }

  Json graph_;
  Json ranges_;
  Code& code_;
  std::vector<InputSize> sizes_;
  std::map<std::string, Symbol> symbols_;
};

// A guard names a part of `*args` or `**kwargs` through that name, which the parameters lack.
const Tree* find_input(const Tree& parameters, llvm::ArrayRef<Value> path) {
  const Tree* found = parameters.find(path);
  if (found == nullptr && path.size() > 1 && path[0].kind() == Value::Kind::String) {
    std::vector<Value> shorter = path.drop_front();
    if (shorter[0].kind() == Value::Kind::Int) {
      shorter[0] = fmt::format("{}_{}", path[0].to_string(), shorter[0].to_int());
    }
    found = parameters.find(shorter);
  }
  return found != nullptr && found->kind == Tree::Kind::Leaf ? found : nullptr;
}

void write_guard(std::string_view guard, const Tree& parameters, Code& code) {
  const auto spell_with = [&](std::string Tree::* member) {
    return spell_guard(guard, [&](llvm::ArrayRef<Value> path) {
      const Tree* leaf = find_input(parameters, path);
      return leaf != nullptr ? std::optional(leaf->*member) : std::nullopt;
    });
  };
  code.raise_if("not " + spell_with(&Tree::expression),
                "the program was exported for inputs with {}", {quote(spell_with(&Tree::label))});
}

}  // namespace

void write_input_checks(const Json& program, const Tree& parameters,
                        llvm::ArrayRef<UserInput> inputs, Code& code) {
  InputChecks checks(program, code);
  for (const UserInput& input : inputs) {
    checks.check(input);
  }
  checks.check_symbolic_sizes();
  if (const std::optional<Json> guards = program.find("guards_code")) {
    for (const Json& guard : guards->items()) {
      write_guard(guard.text(), parameters, code);
    }
  }
}

}  // namespace taper::frontend
