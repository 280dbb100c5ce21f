// The public `Graph`, with its nodes and values.

#include <llvm/ADT/ScopeExit.h>

#include "builtins/effects.h"
#include "builtins/matching.h"
#include "core/exceptions.h"
#include "decompositions/generated.h"
#include "driver/graph_access.h"
#include "driver/handles.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/type_text.h"
#include "ir/verifier.h"
#include "passes/editing.h"
#include "runtime/deep_copy.h"

namespace taper {
namespace {

bool is_in_graph(const ir::Block* block, const ir::Graph& graph) {
  while (block != nullptr && block->owner() != nullptr) {
    block = block->owner()->parent();
  }
  return block == &graph.body();
}

template <typename Range, typename Make>
auto handles_for(const Range& items, const Make& make) {
  const auto handles = llvm::map_range(items, make);
  return std::vector<decltype(make(*items.begin()))>(handles.begin(), handles.end());
}

}  // namespace

ir::Graph& Graph::Impl::checked() const {
  if (graph == nullptr) {
    fail(ErrorKind::Input, "the graph was that of a pass, which has returned");
  }
  return *graph;
}

ir::Node& Graph::Impl::checked(const Node& node) const {
  const ir::Graph& own = checked();
  if (node.graph_.get() != this || !is_in_graph(node.node_->parent(), own)) {
    fail(ErrorKind::Input, "the node has been erased, or is of another graph");
  }
  return *node.node_;
}

ir::Value* Graph::Impl::checked(const Value& value) const {
  const ir::Graph& own = checked();
  if (value.graph_.get() != this || !is_in_graph(value.value_->block(), own)) {
    fail(ErrorKind::Input, "the value has been erased, or is of another graph");
  }
  return value.value_;
}

Graph GraphAccess::owning(std::unique_ptr<ir::Graph> graph, const Environment& environment,
                          std::vector<std::shared_ptr<const void>> needs) {
  ir::Graph* const pointer = graph.get();
  needs.emplace_back(std::move(graph));
  return Graph(std::make_shared<Graph::Impl>(Graph::Impl{pointer, &environment, std::move(needs)}));
}

bool GraphAccess::lend(ir::Graph& graph, const Environment& environment,
                       const std::function<void(const Graph&)>& pass) {
  const auto impl = std::make_shared<Graph::Impl>(Graph::Impl{&graph, &environment});
  const auto take_back = llvm::make_scope_exit([&] { impl->graph = nullptr; });
  pass(Graph(impl));
  return impl->has_changed;
}

std::shared_ptr<const ir::Function> GraphAccess::function_of(const Graph& graph) {
  graph.verify();
  const ir::Block& body = graph.impl_->checked().body();
  ir::Schema signature{.name = "forward", .results = {{.type = body.output()->type}}};
  for (const ir::Value* input : body.inputs()) {
    signature.parameters.push_back({input->name, input->type});
  }
  std::unique_ptr<ir::Graph> copy = ir::clone(body.graph());
  adapt_written_graph(*copy, graph.impl_->environment->operators);
  return keeping_alive(std::make_unique<ir::Function>(signature, Location(), std::move(copy)),
                       graph.impl_->owned);
}

Graph::Graph(const Library& library)
    : Graph(parse(library, "graph():\n  %none : NoneType = prim::Constant()\n  return (%none)\n")) {
}

Graph Graph::parse(const Library& library, std::string_view text) {
  return throwing_only_errors([&] {
    const std::shared_ptr<const Environment> environment = Driver::environment(library);
    const auto parsed = std::make_shared<const ir::ParsedText>(
        ir::parse(std::make_shared<const Source>("<graph>", std::string(text)),
                  ir::overloads_in(environment->operators)));
    if (!parsed->state.is_none()) {
      fail(ErrorKind::Input, "the text holds a model's state, so load it as a file");
    }
    return GraphAccess::owning(ir::clone(parsed->functions.front()->graph()), *environment,
                               {environment, parsed});
  });
}

Graph Function::graph() const {
  return throwing_only_errors([&] {
    if (compiled(*this).state != nullptr) {
      fail(ErrorKind::Input, "{} takes its model's state, which a graph cannot hold",
           impl_->signature.name);
    }
    const Environment& environment = Driver::environment(impl_->module);
    std::unique_ptr<ir::Graph> copy = ir::clone(compiled(*this).whole.graph());
    passes::run_pass("inline", *copy, {environment});
    return GraphAccess::owning(std::move(copy), environment, {impl_});
  });
}

std::vector<Graph::Value> Graph::inputs() const {
  return throwing_only_errors([&] {
    return handles_for(impl_->checked().body().inputs(),
                       [&](ir::Value* input) { return Value(impl_, input); });
  });
}

Graph::Value Graph::output() const {
  return {impl_, impl_->checked().body().output()};
}

std::vector<Graph::Node> Graph::nodes() const {
  return throwing_only_errors([&] {
    std::vector<Node> found;
    ir::walk(impl_->checked().body(), [&](ir::Node& node) { found.push_back({impl_, &node}); });
    return found;
  });
}

Graph::Value Graph::add_input(std::string_view name, std::string_view type) const {
  return throwing_only_errors([&] {
    if (!is_identifier(name)) {
      fail(ErrorKind::Input, "'{}' cannot be the name of an input", name);
    }
    const std::string text = fmt::format("graph(%x : {}):\n  return (%x)\n", type);
    const ir::ParsedText parsed = ir::parse(std::make_shared<const Source>("<type>", text), {});
    ir::Value* input =
        impl_->checked().body().add_input(parsed.functions.front()->graph().body().input(0)->type);
    input->name = name;
    impl_->has_changed = true;
    return Value(impl_, input);
  });
}

void Graph::set_output(const Value& value) const {
  throwing_only_errors(
      [&] { impl_->checked().body().return_node().set_input(0, impl_->checked(value)); });
  impl_->has_changed = true;
}

void Graph::insert_before(const std::optional<Node>& node) const {
  impl_->position = node ? &impl_->checked(*node) : nullptr;
}

Graph::Value Graph::constant(const taper::Value& value) const {
  return throwing_only_errors([&] {
    std::vector<taper::Value> copy = {value};
    replace_with_copies(copy);
    ir::Builder builder(first_node(impl_->checked().body()));
    impl_->has_changed = true;
    return Value(impl_, builder.constant(copy.front()));
  });
}

Graph::Value Graph::apply(std::string_view name, const std::vector<Value>& operands,
                          const std::map<std::string, Value>& keywords) const {
  return throwing_only_errors([&] {
    ir::Builder builder(impl_->position != nullptr ? impl_->checked(Node(impl_, impl_->position))
                                                   : impl_->checked().body().return_node());
    const auto values =
        handles_for(operands, [&](const Value& operand) { return impl_->checked(operand); });
    impl_->has_changed = true;
    if (name == "prim::TupleConstruct") {
      return Value(impl_, builder.tuple(values));
    }
    if (name == "prim::ListConstruct") {
      ir::Type item =
          values.empty() ? ir::TypeKind::Tensor : ir::without_facts(values.front()->type);
      for (const ir::Value* value : values) {
        item = ir::join(item, ir::without_facts(value->type));
      }
      return Value(impl_, builder.list(item, values));
    }

    auto arguments = handles_for(values, [](ir::Value* value) { return CallArgument{value}; });
    for (const auto& [keyword, value] : keywords) {
      arguments.push_back({impl_->checked(value), keyword});
    }
    ir::Value* result = call_operator(builder, impl_->environment->operators, name, arguments);
    if (result->node() != nullptr && writes_any_input(*result->node())) {
      impl_->aliases.reset();
    }
    return Value(impl_, result);
  });
}

void Graph::run_pass(std::string_view name) const {
  throwing_only_errors([&] {
    verify();
    passes::check_options(
        {.environment = *impl_->environment, .disabled_passes = {std::string(name)}});
    impl_->has_changed = true;
    impl_->aliases.reset();
    passes::run_pass(name, impl_->checked(), {*impl_->environment});
  });
}

void Graph::verify() const {
  throwing_only_errors([&] { ir::verify(impl_->checked()); });
}

std::string Graph::to_string() const {
  return throwing_only_errors(
      [&] { return ir::print(impl_->checked(), ir::overloads_in(impl_->environment->operators)); });
}

std::string Graph::Value::type() const {
  return throwing_only_errors([&] { return ir::print_type(graph_->checked(*this)->type); });
}

std::optional<Graph::Node> Graph::Value::node() const {
  ir::Node* const maker = graph_->checked(*this)->node();
  return maker != nullptr ? std::optional(Node(graph_, maker)) : std::nullopt;
}

std::optional<Value> Graph::Value::constant() const {
  return throwing_only_errors([&]() -> std::optional<taper::Value> {
    const taper::Value* known = ir::constant_of(graph_->checked(*this));
    std::vector<taper::Value> copy(known != nullptr ? 1 : 0,
                                   known != nullptr ? *known : taper::Value());
    replace_with_copies(copy);
    return copy.empty() ? std::nullopt : std::optional(copy.front());
  });
}

std::vector<Graph::Node> Graph::Value::users() const {
  return throwing_only_errors([&] {
    return handles_for(graph_->checked(*this)->uses(),
                       [&](const ir::Use& use) { return Node(graph_, use.user); });
  });
}

bool Graph::Value::may_change() const {
  return throwing_only_errors([&] {
    const ir::Value* value = graph_->checked(*this);
    if (!graph_->aliases || value->id() >= graph_->aliases->second) {
      graph_->aliases.emplace(passes::AliasAnalysis(*graph_->graph), graph_->graph->value_count());
    }
    return graph_->aliases->first.may_change(value);
  });
}

void Graph::Value::replace_with(const Value& other) const {
  throwing_only_errors([&] {
    ir::Value* const replacement = graph_->checked(other);
    for (const ir::Use& use : graph_->checked(*this)->uses().vec()) {
      if (use.user != replacement->node()) {
        use.user->set_input(use.index, replacement);
      }
    }
    graph_->has_changed = true;
  });
}

std::string Graph::Node::name() const {
  return throwing_only_errors([&] { return std::string(graph_->checked(*this).name()); });
}

std::string Graph::Node::overload() const {
  const ir::Schema* schema = graph_->checked(*this).schema;
  return throwing_only_errors([&] { return schema != nullptr ? schema->overload : ""; });
}

std::vector<Graph::Value> Graph::Node::inputs() const {
  return throwing_only_errors([&] {
    return handles_for(graph_->checked(*this).inputs(),
                       [&](ir::Value* input) { return Value(graph_, input); });
  });
}

std::vector<Graph::Value> Graph::Node::outputs() const {
  return throwing_only_errors([&] {
    return handles_for(graph_->checked(*this).outputs(),
                       [&](ir::Value* output) { return Value(graph_, output); });
  });
}

std::optional<Graph::Node> Graph::Node::owner() const {
  ir::Node* const outer = graph_->checked(*this).parent()->owner();
  return outer != nullptr ? std::optional(Node(graph_, outer)) : std::nullopt;
}

void Graph::Node::erase() const {
  ir::Node& node = graph_->checked(*this);
  const auto is_used = [](const ir::Value* output) { return !output->uses().empty(); };
  if (node.kind == ir::NodeKind::Return || llvm::any_of(node.outputs(), is_used)) {
    fail(ErrorKind::Input, "{} cannot be erased, since its results are used", node.name());
  }
  node.erase();
  graph_->has_changed = true;
}

}  // namespace taper
