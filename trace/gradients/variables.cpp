// How a tape follows tensors through views and writes.

#include <utility>

#include "core/error.h"
#include "trace/gradients/rule_entry.h"
#include "trace/gradients/tape.h"
#include "trace/gradients/tensors.h"

namespace taper {

// A loop leaves a chain of entries that is too long to free by recursion. Each is unhooked by way
// of its own edges, so this allocates nothing.
TapeEntry::~TapeEntry() {
  const auto take_edge = [](TapeEntry& entry) {
    std::vector<Edge>& edges = entry.inputs.empty() ? entry.links : entry.inputs;
    std::shared_ptr<TapeEntry> taken = std::move(edges.back().entry);
    edges.pop_back();
    return taken;
  };
  const auto has_edges = [](const TapeEntry& entry) {
    return !entry.inputs.empty() || !entry.links.empty();
  };

  // The entries on the way down form a stack, through the `original` of their first outputs.
  std::shared_ptr<TapeEntry> top;
  while (top || has_edges(*this)) {
    if (top && !has_edges(*top)) {
      top = std::exchange(top->outputs.front().original.entry, nullptr);
    } else if (std::shared_ptr<TapeEntry> next = take_edge(top ? *top : *this);
               next.use_count() == 1) {
      next->outputs.front().original.entry = std::move(top);
      top = std::move(next);
    }
  }
}

Variable* Tape::find(const Value& tensor) const {
  const auto found = variables_.find(identity_of(tensor));
  return found != variables_.end() && !found->second.tensor.expired() ? found->second.variable.get()
                                                                      : nullptr;
}

const std::shared_ptr<Variable>& Tape::variable_of(const Value& tensor) {
  Known& known = variables_[identity_of(tensor)];
  if (known.tensor.expired()) {
    auto variable = std::make_shared<Variable>();
    variable->outline = outline_of(tensor);
    known = {ValueAccess::watch(tensor), std::move(variable)};
    ++additions_;
  }
  return known.variable;
}

Edge Tape::edge_of(const Value& tensor) {
  Variable* const variable = find(tensor);
  if (variable == nullptr) {
    return {};
  }
  if (variable->base && !variable->is_cut && variable->version != variable->base->version) {
    variable->version = variable->base->version;
    const Edge& whole = variable->base->edge;
    variable->edge = whole ? add_window("strided.view_gradient", *variable, {whole}) : Edge();
    if (variable->retains && variable->edge) {
      retain_gradient(tensor);
    }
  }
  return variable->edge;
}

// Its views so far stay with the old variable.
void Tape::start_history(const Value& tensor, Edge edge) {
  if (const Variable* old = find(tensor); old != nullptr && old->base) {
    variables_.erase(identity_of(tensor));
  }
  if (edge || find(tensor) != nullptr) {
    const std::shared_ptr<Variable>& variable = variable_of(tensor);
    variable->edge = std::move(edge);
    variable->views_leaf = variable->is_cut = false;
    if (variable->is_leaf()) {
      variable->edge.entry->outputs.front() = {variable, ValueAccess::watch(tensor)};
    }
  }
}

void Tape::add_view(const Value& view, const Value& source, bool is_cut) {
  const std::shared_ptr<Variable> parent = variable_of(source);
  Variable& variable = *variable_of(view);
  variable.base = parent->base ? parent->base : parent;
  variable.version = variable.base->version;
  variable.views_leaf = parent->views_leaf || parent->is_leaf();
  variable.is_cut = is_cut || parent->is_cut;
}

void Tape::take_history(const Value& tensor, const Value& source) {
  Edge edge = edge_of(is_enabled_ ? source : tensor);
  variables_.erase(identity_of(tensor));
  start_history(tensor, std::move(edge));
  if (is_enabled_ && is_differentiable(source)) {
    add_view(tensor, source, /*is_cut=*/false);
  }
}

void Tape::check_writable(const Value& tensor, bool is_tracked) {
  const Variable* variable = is_enabled_ ? find(tensor) : nullptr;
  if (variable == nullptr) {
    return;
  }
  if (variable->is_cut && (is_tracked || (variable->base && variable->base->edge))) {
    fail(
        "a view that was created in no_grad mode is being modified in place with grad mode "
        "enabled; do both inside the no_grad block, or both outside it");
  }
  if (variable->is_leaf() || (variable->views_leaf && !variable->is_cut)) {
    fail("a {}leaf Variable that requires grad is being used in an in-place operation",
         variable->is_leaf() ? "" : "view of a ");
  }
}

void Tape::rewrite_history(const Value& tensor, Edge edge) {
  Variable& variable = *variable_of(tensor);
  if (variable.retains && variable.edge) {
    variable.edge.entry->outputs[variable.edge.output].keeper.reset();
  }
  variable.edge = std::move(edge);
  if (variable.retains) {
    retain_gradient(tensor);
  }
  if (const std::shared_ptr<Variable>& base = variable.base) {
    const Edge before = base->edge;
    base->edge = add_window("strided.write_gradient", variable, {before, variable.edge});
    if (base->retains && before) {
      base->edge.entry->outputs.front().keeper =
          std::move(before.entry->outputs[before.output].keeper);
    }
    variable.version = ++base->version;
  } else {
    ++variable.version;
  }
}

Edge Tape::add_window(std::string_view rule, const Variable& view, std::vector<Edge> inputs) {
  const Value& base = view.base->outline;
  return {
      add(RuleEntry::between_views(*this, script(rule), base, view.outline, std::move(inputs)))};
}

Edge Tape::add_leaf() {
  return leaves_.emplace_back(Edge{add(std::make_shared<TapeEntry>(TapeEntry::Kind::Leaf, 1))});
}

Value Tape::save(const Value& tensor) {
  Value saved = alias(tensor);
  if (identity_of(saved) != identity_of(tensor) && memory_of(tensor) != nullptr) {
    saved_[memory_of(tensor)].push_back(ValueAccess::watch(saved));
    ++additions_;
  }
  return saved;
}

void Tape::protect_saved(const Value& target) {
  const auto found = saved_.find(memory_of(target));
  if (found == saved_.end()) {
    return;
  }
  std::vector<Value> saved;
  for (const std::weak_ptr<void>& each : found->second) {
    if (std::shared_ptr<void> tensor = each.lock()) {
      saved.push_back(ValueAccess::make(target.kind(), std::move(tensor)));
    }
  }
  saved_.erase(found);
  preserve(saved);
}

void Tape::sweep() {
  constexpr std::size_t kept_per_addition = 4;
  if (additions_ * kept_per_addition < kept_) {
    return;
  }
  std::erase_if(variables_, [](const auto& known) { return known.second.tensor.expired(); });
  kept_ = variables_.size();
  for (auto& [memory, watched] : saved_) {
    std::erase_if(watched, std::mem_fn(&std::weak_ptr<void>::expired));
    kept_ += watched.size();
  }
  std::erase_if(saved_, [](const auto& each) { return each.second.empty(); });
  additions_ = 0;
}

}  // namespace taper
