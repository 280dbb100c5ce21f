#include "ir/graph_reader.h"

#include <optional>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "core/error.h"
#include "ir/builder.h"
#include "ir/literal.h"
#include "ir/type_text.h"

namespace taper::ir {
namespace {

// `%x : int`.
struct Declaration {
  llvm::StringRef name;
  Location location;
  Type type = TypeKind::Tensor;
  bool is_function = false;
};

// What a name stands for: a value, or the function that a constant names.
struct Referent {
  Value* value = nullptr;
  std::string function{};
};

std::optional<NodeKind> node_kind_named(std::string_view name) {
  for (auto index = static_cast<int>(NodeKind::Constant);
       index <= static_cast<int>(NodeKind::ToList); ++index) {
    const auto kind = static_cast<NodeKind>(index);
    if (kind != NodeKind::Return && name_of(kind) == name) {
      return kind;
    }
  }
  return std::nullopt;
}

[[noreturn]] void fail_to_resolve(std::string_view name, llvm::ArrayRef<const Schema*> candidates,
                                  const Node& node) {
  if (name == "prim::CallMethod") {
    fail_at(node.location, "PyTorch's text leaves out a method's body; print the inlined_graph");
  }
  if (candidates.empty()) {
    fail_at(node.location, "unknown operator '{}'", name);
  }
  std::string schemas;
  for (const Schema* schema : candidates) {
    schemas += "\n  " + to_string(*schema);
  }
  fail_at(node.location, "no overload of {} takes ({}) and gives ({}); there are:{}", name,
          print_types(types_of(node.inputs())), print_types(types_of(node.outputs())), schemas);
}

// PyTorch's text leaves out what entering or leaving `torch.no_grad()` does.
bool switches_gradients(std::string_view name, const Node& node) {
  return (name == "prim::Enter" || name == "prim::Exit") && node.inputs().size() == 1 &&
         node.input(0)->type.name().starts_with("torch.autograd.grad_mode.");
}

class GraphReader {
 public:
  GraphReader(Scanner& scanner, const FindOverloads& operators)
      : scanner_(scanner), operators_(operators) {}

  UnlinkedGraph read() && {
    if (!scanner_.accept_word("graph")) {
      scanner_.fail_expecting("'graph'");
    }
    Block& body = result_.graph->body();
    read_block(body, "return");
    if (body.outputs().size() != 1) {
      pack_outputs(body);
    }
    return std::move(result_);
  }

 private:
  // A function gives one value: None for no outputs, and a tuple for several.
  static void pack_outputs(Block& body) {
    Builder builder(body.return_node());
    Value* packed = body.outputs().empty() ? builder.constant({}) : builder.tuple(body.outputs());
    body.return_node().remove_inputs_from(0);
    body.add_output(packed);
  }

  void read_block(Block& block, llvm::StringRef terminator) {
    const Scanner::Nesting nesting(scanner_);
    const std::size_t outer_names = visible_.size();

    scanner_.expect("(");
    scanner_.read_items(")", [&] {
      const bool is_parameter = block.owner() == nullptr;
      if (is_parameter && scanner_.accept("*")) {
        takes_keywords_ = true;
        return;
      }
      const Declaration input = read_declaration();
      define(input, block.add_input(input.type));
      if (is_parameter) {
        read_parameter(input);
      }
    });
    scanner_.expect(":");

    while (scanner_.rest().starts_with("%") || scanner_.rest().starts_with("=")) {
      read_node(block);
    }

    const std::uint32_t begin = scanner_.position();
    if (!scanner_.accept(terminator)) {
      scanner_.fail_expecting(fmt::format("a node or '{}'", terminator.str()));
    }
    scanner_.expect("(");
    read_inputs(block.return_node());
    block.return_node().location = scanner_.since(begin);

    for (; visible_.size() > outer_names; visible_.pop_back()) {
      referents_.erase(visible_.back());
    }
  }

  // PyTorch prints the parameter `x` as `%x.1`.
  void read_parameter(const Declaration& input) {
    Parameter& parameter =
        result_.parameters.emplace_back(Parameter{input.name.split('.').first.str(), input.type});
    parameter.is_keyword_only = takes_keywords_;
    if (scanner_.accept("=")) {
      const std::uint32_t begin = scanner_.position();
      parameter.default_value = read_literal(scanner_, without_facts(input.type));
      if (!has_type(*parameter.default_value, input.type)) {
        fail_at(scanner_.since(begin), "this default is no {}", print_type(input.type));
      }
    }
  }

  void read_node(Block& block) {
    std::vector<Declaration> outputs;
    scanner_.read_items("=", [&] { outputs.push_back(read_declaration()); });
    if (outputs.size() == 1 && outputs.front().is_function) {
      read_function_constant(outputs.front());
      return;
    }

    Node& node = Builder(block).insert({NodeKind::Operator}, {}, {});
    for (const Declaration& output : outputs) {
      node.add_output(output.type);
    }
    const bool is_unknown = !read_operation(node);
    if (scanner_.rest().starts_with(", scope:")) {
      scanner_.skip_line();
    }
    while (scanner_.accept_word(fmt::format("block{}", node.blocks().size()))) {
      read_block(node.add_block(), "->");
    }

    for (const auto& [output, value] : llvm::zip(outputs, node.outputs())) {
      define(output,
             is_unknown
                 ? Builder(block).insert({NodeKind::Uninitialized}, {}, {value->type}).output()
                 : value);
    }
    if (is_unknown) {
      node.erase();
    }
  }

  // In a branch or a loop, which may never run, an unknown operator fails only if it is reached.
  bool defers_failure(Node& node, std::string_view name) const {
    if (node.parent()->owner() == nullptr || !overloads_named(name).empty() ||
        name == "prim::CallMethod") {
      return false;
    }
    Builder builder(node);
    builder.apply(*operators_("prim::RaiseException").front(),
                  {builder.constant(fmt::format("Taper does not implement the operator {}", name)),
                   builder.constant("builtins.NotImplementedError")});
    return true;
  }

  // `aten::add[attributes](inputs)`. False if the node is to be dropped.
  bool read_operation(Node& node) {
    const std::uint32_t begin = scanner_.position();
    std::string name = scanner_.read_word("an operator").str();
    scanner_.expect("::");
    name += "::" + scanner_.read_word("an operator").str();

    node.kind = node_kind_named(name).value_or(NodeKind::Operator);
    std::vector<TypeKind> container_tests;
    if (scanner_.accept("[")) {
      scanner_.read_items("]", [&] { read_attribute(node, name, container_tests); });
    }
    scanner_.expect("(");
    if (node.kind == NodeKind::Call) {
      read_callee(node);
    }
    read_inputs(node);
    node.location = scanner_.since(begin);

    for (const TypeKind kind : container_tests) {
      add_container_test(node, kind);
    }
    if (switches_gradients(name, node)) {
      switch_gradients(node, name == "prim::Enter");
    } else if (node.kind == NodeKind::Operator) {
      if (defers_failure(node, name)) {
        return false;
      }
      resolve(node, name);
    }
    return true;
  }

  void switch_gradients(Node& node, bool enters) {
    Builder builder(node);
    Value*& before = grad_modes_[node.input(0)];
    if (enters) {
      const bool is_enabled = node.input(0)->type.name().ends_with("enable_grad");
      before =
          builder.apply(*operators_("prim::EnterGradMode").front(), builder.constant(is_enabled))
              .output();
    } else if (before != nullptr) {
      builder.apply(*operators_("prim::ExitGradMode").front(), before);
    }
    node.kind = NodeKind::Uninitialized;
    node.remove_input(0);
  }

  void read_attribute(Node& node, std::string_view name, std::vector<TypeKind>& container_tests) {
    const std::uint32_t begin = scanner_.position();
    const std::string_view key = scanner_.read_word("an attribute");
    const Location location = scanner_.since(begin);
    scanner_.expect("=");

    const bool has_name = node.kind == NodeKind::GetAttr || node.kind == NodeKind::SetAttr ||
                          name == "prim::CallMethod";
    if (key == "value" && node.kind == NodeKind::Constant) {
      node.constant = read_literal(scanner_, node.outputs().empty() ? Type() : node.output()->type);
    } else if (key == "name" && has_name) {
      node.attribute = scanner_.read_string();
    } else if (key == "types" && node.kind == NodeKind::IsInstance) {
      scanner_.expect("[");
      scanner_.read_items("]", [&] {
        if (scanner_.accept_word("list")) {
          container_tests.push_back(TypeKind::List);
        } else if (scanner_.accept_word("tuple")) {
          container_tests.push_back(TypeKind::Tuple);
        } else {
          node.types.push_back(read_type(scanner_));
        }
      });
    } else if (key == "warn_id") {
      scanner_.read_integer();
    } else if (node.kind == NodeKind::Operator && overloads_named(name).empty()) {
      fail_at(location, "unknown operator '{}'", name);
    } else {
      fail_at(location, "{} has no attribute '{}'", name, key);
    }
  }

  // PyTorch's `list` and `tuple` match any of their kind: here, those that the input may be.
  static void add_container_test(Node& node, TypeKind kind) {
    for (const Value* input : node.inputs()) {
      for (const Type& member : members_of(input->type)) {
        if (member.is(kind)) {
          node.types.push_back(member);
        } else if (member.is(TypeKind::Any) && kind == TypeKind::List) {
          node.types.push_back(Type::list(TypeKind::Any));
        } else if (member.is(TypeKind::Any)) {
          fail_at(node.location, "a test of Any for a tuple must give the tuple's types");
        }
      }
    }
  }

  // All those of `aten::add`, or the one that `aten::add.Tensor` names.
  std::vector<const Schema*> overloads_named(llvm::StringRef name) const {
    const auto [bare_name, overload] = name.split('.');
    std::vector<const Schema*> overloads = operators_(bare_name);
    if (!overload.empty()) {
      const llvm::StringRef wanted = overload == "default" ? "" : overload;
      std::erase_if(overloads, [&](const Schema* schema) { return schema->overload != wanted; });
    }
    return overloads;
  }

  void resolve(Node& node, std::string_view name) const {
    const std::vector<const Schema*> candidates = overloads_named(name);
    node.schema = choose_overload(candidates, node);
    if (node.schema == nullptr) {
      fail_to_resolve(name, candidates, node);
    }
  }

  void read_function_constant(const Declaration& declaration) {
    for (const llvm::StringRef token : {"prim::Constant", "[", "name", "="}) {
      scanner_.expect(token);
    }
    bind(declaration, {.function = scanner_.read_string()});
    for (const llvm::StringRef token : {"]", "(", ")"}) {
      scanner_.expect(token);
    }
  }

  void read_callee(Node& node) {
    const std::uint32_t begin = scanner_.position();
    const Referent& referent = read_referent();
    if (referent.value != nullptr) {
      fail_at(scanner_.since(begin), "the first input of a call must be a Function");
    }
    result_.calls.push_back({&node, referent.function});
    if (!scanner_.rest().starts_with(")")) {
      scanner_.expect(",");
    }
  }

  void read_inputs(Node& node) {
    scanner_.read_items(")", [&] {
      const std::uint32_t begin = scanner_.position();
      Value* value = read_referent().value;
      if (value == nullptr) {
        fail_at(scanner_.since(begin), "a Function can only be called");
      }
      node.add_input(value);
    });
  }

  const Referent& read_referent() {
    const std::uint32_t begin = scanner_.position();
    scanner_.expect("%");
    const llvm::StringRef name = scanner_.read_word("a value's name");
    const auto found = referents_.find(name);
    if (found == referents_.end()) {
      fail_at(scanner_.since(begin), "%{} is not defined here", name.str());
    }
    return found->second;
  }

  Declaration read_declaration() {
    const std::uint32_t begin = scanner_.position();
    scanner_.expect("%");
    Declaration declaration{scanner_.read_word("a value's name"), scanner_.since(begin)};
    if (scanner_.accept(":")) {
      declaration.is_function = scanner_.accept_word("Function");
      if (!declaration.is_function) {
        declaration.type = read_type(scanner_);
      }
    }
    return declaration;
  }

  void define(const Declaration& declaration, Value* value) {
    if (declaration.is_function) {
      fail_at(declaration.location, "only a constant can be a Function");
    }
    value->name = declaration.name;
    bind(declaration, {value});
  }

  void bind(const Declaration& declaration, Referent referent) {
    if (!referents_.try_emplace(declaration.name, std::move(referent)).second) {
      fail_at(declaration.location, "%{} is already defined", declaration.name.str());
    }
    visible_.push_back(declaration.name);
  }

  Scanner& scanner_;
  const FindOverloads& operators_;
  ValueMap grad_modes_;  // What to restore, by the object of each `with`.
  UnlinkedGraph result_{std::make_unique<Graph>()};

  bool takes_keywords_ = false;
  llvm::StringMap<Referent> referents_;
  std::vector<llvm::StringRef> visible_;  // In order of definition, so that blocks can pop theirs.
};

}  // namespace

UnlinkedGraph read_graph(Scanner& scanner, const FindOverloads& operators) {
  return GraphReader(scanner, operators).read();
}

}  // namespace taper::ir
