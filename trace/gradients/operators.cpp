// What a tape records for each kind of operator.

#include <array>
#include <optional>
#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "builtins/primitives.h"
#include "trace/gradients/rule_entry.h"
#include "trace/gradients/tape.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

bool is_among(const Value& tensor, llvm::ArrayRef<Value> values) {
  bool found = false;
  for (const Value& value : values) {
    for_each_tensor_in(
        value, [&](const Value& each) { found |= identity_of(each) == identity_of(tensor); });
  }
  return found;
}

std::vector<Value> tensors_among(llvm::ArrayRef<Value> values) {
  std::vector<Value> tensors;
  for (const Value& value : values) {
    for_each_tensor_in(value, [&](const Value& tensor) { tensors.push_back(tensor); });
  }
  return tensors;
}

std::vector<Value> written_tensors(const ir::Schema& schema, llvm::ArrayRef<Value> arguments) {
  std::vector<Value> tensors;
  for (const auto [parameter, argument] : llvm::zip(schema.parameters, arguments)) {
    if (parameter.is_written()) {
      llvm::append_range(tensors, tensors_among(argument));
    }
  }
  return tensors;
}

bool may_give_view(const Operator& op) {
  return llvm::any_of(op.results, [](const ir::Parameter& result) {
    return (result.alias || result.element_alias) && !result.is_written();
  });
}

bool has_opcode(const Operator& op, std::initializer_list<Opcode> opcodes) {
  return op.primitive != nullptr && llvm::is_contained(opcodes, op.primitive->opcode);
}

// Whether its gradient is zero at elements that did not reach its result.
bool selects(const Operator& op, llvm::ArrayRef<Value> arguments) {
  return has_opcode(op, {Opcode::Where, Opcode::Maximum, Opcode::Minimum}) ||
         (has_opcode(op, {Opcode::Reduce}) && arguments[2].to_string() != "sum");
}

}  // namespace

Tape::Scope::Scope(Tape& tape, const Operator* op, Location place)
    : location(std::move(place)), tape_(tape), outer_(std::exchange(tape.scope_, this)), op_(op) {}

bool Tape::Scope::is_users(const Operator& op) const {
  if (op_ == nullptr || !location || location.source->is_built_in()) {
    return false;
  }
  const auto bare = [](std::string_view name) { return name.substr(name.find("::")); };
  return bare(op_->name) == bare(op.name);
}

void Tape::Scope::add(const std::shared_ptr<RuleEntry>& entry, bool selects) {
  if (selects) {
    for (const std::weak_ptr<RuleEntry>& each : std::exchange(unguarded_, {})) {
      if (const std::shared_ptr<RuleEntry> earlier = each.lock()) {
        earlier->guards_zeros = true;
      }
    }
  } else if (entry) {
    unguarded_.push_back(entry);
  }
}

std::vector<Edge> Tape::edges_in(llvm::ArrayRef<Value> values) {
  std::vector<Edge> edges;
  for (const Value& tensor : is_enabled_ ? tensors_among(values) : std::vector<Value>()) {
    if (Edge edge = edge_of(tensor)) {
      edges.push_back(std::move(edge));
    }
  }
  return edges;
}

Tape::Values Tape::apply(const Operator& op, const Location& location,
                         llvm::ArrayRef<Value> arguments, Run run) {
  if (op.traits.has(Trait::TakesGradients)) {
    return run(arguments);
  }
  observe(op, arguments);
  if (op.traits.has(Trait::Detaches)) {
    return apply_detached(arguments, run);
  }
  const bool is_outermost = scope_ == nullptr;
  std::optional<Scope> scope;
  if (is_outermost) {
    scope.emplace(*this, &op, location);
  }
  if (has_opcode(op, {Opcode::View, Opcode::Reinterpret})) {
    return apply_view(arguments, run);
  }

  const std::vector<Edge> edges = edges_in(arguments);
  const bool is_whole =
      op.primitive != nullptr || environment_.scripts.decomposition(op) == nullptr;
  for (const Value& target : is_whole ? written_tensors(op, arguments) : std::vector<Value>()) {
    check_writable(target, !edges.empty());
    protect_saved(target);
  }
  if (edges.empty()) {
    return run(arguments);
  }

  const std::uint64_t first = entry_count_ + 1;
  Values results = is_whole || environment_.scripts.derivative(op) != nullptr
                       ? apply_by_rule(op, arguments, run)
                   : is_outermost || may_give_view(op) ? apply_by_parts(op, arguments, run)
                                                       : run(arguments);
  if (is_outermost && !is_whole && !may_give_view(op)) {
    link_to_arguments(results, edges, first);
  }
  return results;
}

Tape::Values Tape::apply_view(llvm::ArrayRef<Value> arguments, Run run) {
  Values results = run(arguments);
  const Value& source = arguments.front();
  const Value& view = results.front();
  const bool keeps_numbers =
      is_differentiable(source) &&
      real_dtype(layout_of_tensor(source).dtype) == real_dtype(layout_of_tensor(view).dtype);
  if (!keeps_numbers) {
    return results;
  }
  const Edge edge = edge_of(source);
  add_view(view, source, edge && !is_enabled_);
  if (edge && is_enabled_) {
    find(view)->edge = {
        add(RuleEntry::between_views(*this, script("strided.view_gradient"), find(source)->outline,
                                     find(view)->outline, {edge}))};
  }
  return results;
}

Tape::Values Tape::apply_detached(llvm::ArrayRef<Value> arguments, Run run) {
  const llvm::SaveAndRestore is_enabled(is_enabled_, false);
  Values results = run(arguments);
  for (const Value& result : tensors_among(results)) {
    if (!is_among(result, arguments)) {
      start_history(result, {});
    }
  }
  return results;
}

Tape::Values Tape::apply_by_rule(const Operator& op, llvm::ArrayRef<Value> arguments, Run run) {
  const bool only_writes = has_opcode(op, {Opcode::Scatter}) &&
                           (arguments[4].to_string() == "sum" || arguments[4].to_string() == "set");
  const Derivative* derivative = environment_.scripts.derivative(op);
  auto entry = std::make_shared<RuleEntry>(*this, op, derivative, arguments, !only_writes);
  const std::vector<Value> targets = written_tensors(op, arguments);
  for (const Value& target : targets) {
    check_writable(target, true);
    protect_saved(target);
  }

  Values results = apply_detached(arguments, run);
  Values outputs = results;
  llvm::copy_if(targets, std::back_inserter(outputs),
                [&](const Value& target) { return !is_among(target, results); });
  const std::vector<Value> tensors = add(entry)->set_results(outputs);
  for (const auto [index, tensor] : llvm::enumerate(tensors)) {
    Edge edge{entry, static_cast<std::uint32_t>(index)};
    if (is_among(tensor, targets)) {
      rewrite_history(tensor, std::move(edge));
    } else if (!is_among(tensor, arguments)) {
      start_history(tensor, std::move(edge));
    }
  }

  const bool is_selection = selects(op, arguments);
  const bool may_be_infinite = op.primitive != nullptr
                                   ? op.primitive->opcode >= Opcode::Mul &&
                                         op.primitive->opcode <= Opcode::Lgamma &&
                                         op.primitive->opcode != Opcode::Neg
                                   : op.library_call == nullptr && results.size() == 1;
  entry->location = scope_->location;
  entry->is_strict = scope_->is_users(op);
  if (!tensors.empty()) {
    scope_->add(may_be_infinite ? entry : nullptr, is_selection);
  }
  return results;
}

// A view cannot tell apart the elements of an expanded tensor, whose gradients differ. So a dense
// copy stands in for such a tensor. A result that may be a view of it takes only its history so.
Tape::Values Tape::apply_by_parts(const Operator& op, llvm::ArrayRef<Value> arguments, Run run) {
  const auto needs_copy = [&](const Value& tensor) {
    return requires_gradient(tensor) && may_overlap_itself(tensor);
  };
  if (op.traits.has(Trait::ObservesIdentity) || !written_tensors(op, arguments).empty() ||
      llvm::none_of(tensors_among(arguments), needs_copy)) {
    return run(arguments);
  }
  Values copies;
  for (const Value& argument : arguments) {
    copies.push_back(with_tensors_replaced(argument, [&](const Value& tensor) {
      return needs_copy(tensor) ? call_script("autograd.dense_copy", tensor) : tensor;
    }));
  }
  if (!may_give_view(op)) {
    return run(copies);
  }

  Values results = apply_detached(arguments, run);
  for (const auto [result, model] : llvm::zip(tensors_among(results), tensors_among(run(copies)))) {
    if (!is_among(result, arguments)) {
      start_history(result, edge_of(model));
    }
  }
  return results;
}

// A result depends on each argument, as PyTorch has it, even where no primitive shows that.
void Tape::link_to_arguments(llvm::ArrayRef<Value> results, llvm::ArrayRef<Edge> edges,
                             std::uint64_t first) {
  const TapeEntry* last = nullptr;
  for (const Value& result : tensors_among(results)) {
    if (!is_differentiable(result)) {
      continue;
    }
    Edge edge = edge_of(result);
    if (!edge) {
      edge = {add(std::make_shared<TapeEntry>(TapeEntry::Kind::Computed, 1))};
      start_history(result, edge);
    }
    if (edge.entry->order >= first && std::exchange(last, edge.entry.get()) != edge.entry.get()) {
      llvm::append_range(edge.entry->links, edges);
    }
  }
}

}  // namespace taper
