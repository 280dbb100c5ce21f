#include "ir/printer.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "core/stack.h"
#include "ir/function.h"
#include "ir/type_text.h"

namespace taper::ir {
namespace {

// Gives each hint as it is while it is free, so that printing parsed text changes no name.
class UniqueNames {
 public:
  std::string claim(std::string hint) {
    std::ranges::replace_if(hint, std::not_fn(is_word_character), '_');
    ++count_;
    if (!hint.empty() && taken_.insert(hint).second) {
      return hint;
    }

    const llvm::StringRef stem = without_number(hint);
    std::size_t& number = stem.empty() ? count_ : last_suffixes_[stem];
    std::string name = stem.empty() ? std::to_string(count_ - 1) : hint;
    while (!taken_.insert(name).second) {
      name = stem.empty() ? std::to_string(number++) : fmt::format("{}.{}", stem.str(), ++number);
    }
    return name;
  }

 private:
  // `x` for `x.1`, and nothing for `1`.
  static llvm::StringRef without_number(llvm::StringRef name) {
    llvm::StringRef stem = name.rtrim("0123456789");
    return stem.empty() || stem.consume_back(".") ? stem : name;
  }

  llvm::StringSet<> taken_;
  llvm::StringMap<std::size_t> last_suffixes_;
  std::size_t count_ = 0;
};

class Printer {
 public:
  Printer(const FindOverloads& operators, const TextOptions& options)
      : operators_(operators), options_(options) {}

  std::string print_program(const Graph& graph) && {
    print_graph(graph, options_.signature);
    // Printing a callee may add others.
    for (std::size_t printed = 0; printed < callees_.size();) {
      const auto [callee, name] = callees_.begin()[printed++];
      text_ += fmt::format("with {} = ", name);
      print_graph(callee->graph(), nullptr);
    }
    if (takes_state(graph, options_.signature)) {
      text_ +=
          fmt::format("state = {}\n", print_literal(options_.state, TypeKind::Any, options_.omit));
    }
    return std::move(text_);
  }

 private:
  static bool takes_state(const Graph& graph, const Schema* signature) {
    return signature != nullptr && graph.body().inputs().size() > signature->parameters.size();
  }

  void print_graph(const Graph& graph, const Schema* signature) {
    value_names_ = {};
    names_.assign(graph.value_count(), "<undefined>");
    std::vector<std::string> inputs;
    for (const auto [index, input] : llvm::enumerate(graph.body().inputs())) {
      const std::size_t position = index - (takes_state(graph, signature) ? 1 : 0);
      const bool is_known = signature != nullptr && position < signature->parameters.size();
      const Parameter parameter = is_known ? signature->parameters[position] : Parameter();
      if (parameter.is_keyword_only && !llvm::is_contained(inputs, "*")) {
        inputs.emplace_back("*");
      }
      inputs.push_back(define(input, ""));
      if (parameter.default_value) {
        inputs.back() +=
            " = " + print_literal(*parameter.default_value, without_facts(input->type));
      }
    }
    text_ += fmt::format("graph({}):\n", llvm::join(inputs, ",\n      "));
    print_body(graph.body(), "return", 2);
  }

  void print_body(const Block& block, std::string_view terminator, int indent) {
    check_stack();
    for (const Node& node : block) {
      print_node(node, indent);
    }
    print_line(indent, fmt::format("{} ({})", terminator, mention(block.outputs())));
  }

  void print_node(const Node& node, int indent) {
    std::string inputs = mention(node.inputs());
    if (node.kind == NodeKind::Call) {
      inputs = print_callee(*node.callee, indent) + (inputs.empty() ? "" : ", ") + inputs;
    }
    print_line(indent, fmt::format("{} = {}{}({})", define(node.outputs(), ", "), node.name(),
                                   details_of(node), inputs));

    for (const auto& [index, block] : llvm::enumerate(node.blocks())) {
      print_line(indent + 2, fmt::format("block{}({}):", index, define(block->inputs(), ", ")));
      print_body(*block, "->", indent + 4);
    }
  }

  // As in PyTorch, a call takes its callee from a constant. Gives that constant.
  std::string print_callee(const Function& callee, int indent) {
    std::string& name = callees_[&callee];
    if (name.empty()) {
      name = callee_names_.claim(callee.name());
    }
    std::string constant = "%" + value_names_.claim(name);
    print_line(indent, fmt::format("{} : Function = prim::Constant[name={}]()", constant,
                                   string_literal(name)));
    return constant;
  }

  // What goes between a node's name and its inputs.
  std::string details_of(const Node& node) const {
    switch (node.kind) {
      case NodeKind::Operator:
        if (operators_ && choose_overload(operators_(node.name()), node) != node.schema) {
          return "." + (node.schema->overload.empty() ? "default" : node.schema->overload);
        }
        return "";
      case NodeKind::Constant:
        return node.constant.is_none()
                   ? ""
                   : fmt::format("[value={}]",
                                 print_literal(node.constant, node.output()->type, options_.omit));
      case NodeKind::GetAttr:
      case NodeKind::SetAttr:
        return fmt::format("[name={}]", string_literal(node.attribute));
      case NodeKind::IsInstance:
        return fmt::format("[types=[{}]]", print_types(node.types));
      default:
        return "";
    }
  }

  std::string define(llvm::ArrayRef<Value*> values, llvm::StringRef separator) {
    std::vector<std::string> definitions;
    for (const Value* value : values) {
      names_[value->id()] = value_names_.claim(value->name);
      definitions.push_back(fmt::format("%{} : {}", names_[value->id()], print_type(value->type)));
    }
    return llvm::join(definitions, separator);
  }

  std::string mention(llvm::ArrayRef<Value*> values) const {
    std::vector<std::string> mentions;
    for (const Value* value : values) {
      mentions.push_back("%" + names_.at(value->id()));
    }
    return llvm::join(mentions, ", ");
  }

  void print_line(int indent, std::string_view line) {
    text_.append(indent, ' ').append(line).append("\n");
  }

  const FindOverloads& operators_;
  const TextOptions& options_;
  std::string text_;

  llvm::MapVector<const Function*, std::string> callees_;
  UniqueNames callee_names_;

  // Of the graph being printed.
  std::vector<std::string> names_;
  UniqueNames value_names_;
};

}  // namespace

std::string print(const Graph& graph, const FindOverloads& operators, const TextOptions& options) {
  return Printer(operators, options).print_program(graph);
}

}  // namespace taper::ir
