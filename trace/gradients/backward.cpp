// The walk back through a tape.

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/budget.h"
#include "trace/gradients/tape.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

const Edge& original_of(const Edge& edge) {
  const Edge* found = &edge;
  while (*found && found->entry->outputs[found->output].original) {
    found = &found->entry->outputs[found->output].original;
  }
  return *found;
}

struct Visit {
  std::vector<Value> gradients;
  std::vector<bool> wanted;
  bool leads_to_target = false;
};

}  // namespace

std::vector<TapeEntry*> Tape::entries_behind(llvm::ArrayRef<Edge> roots,
                                             std::uint64_t lowest_order) {
  llvm::SetVector<TapeEntry*> found;
  const auto add = [&](const Edge& given) {
    if (const Edge& edge = original_of(given); edge && edge.entry->order >= lowest_order) {
      found.insert(edge.entry.get());
    }
  };
  llvm::for_each(roots, add);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to it.
  for (std::size_t next = 0; next < found.size(); ++next) {
    llvm::for_each(llvm::concat<const Edge>(found[next]->inputs, found[next]->links), add);
  }
  std::vector<TapeEntry*> entries(found.begin(), found.end());
  std::ranges::stable_sort(entries, {}, &TapeEntry::order);
  return entries;
}

const ir::Function& Tape::script(std::string_view name) {
  const ir::Function*& function = scripts_[name];
  if (function == nullptr) {
    function = environment_.scripts.functions("taper." + std::string(name)).front();
  }
  return *function;
}

Value Tape::call_script(std::string_view name, llvm::ArrayRef<Value> arguments) {
  std::optional<Scope> scope;
  if (scope_ == nullptr) {
    scope.emplace(*this);
  }
  return call(script(name), arguments);
}

Value Tape::accumulate(const Value& total, const Value& gradient) {
  if (is_tensor_value(total) && is_tensor_value(gradient)) {
    return call_script("autograd.added", {total, gradient});
  }
  return is_tensor_value(total) || gradient.is_none() ? total : gradient;
}

std::vector<Value> Tape::walk(llvm::ArrayRef<Edge> roots, llvm::ArrayRef<Value> seeds,
                              llvm::ArrayRef<Edge> targets, const Walk& how) {
  std::uint64_t lowest_order = ~std::uint64_t{0};
  for (const Edge& target : targets) {
    lowest_order = std::min(lowest_order, original_of(target).entry->order);
  }
  const std::vector<TapeEntry*> entries = entries_behind(roots, lowest_order);
  std::unordered_map<const TapeEntry*, Visit> visits;
  for (const TapeEntry* entry : entries) {
    visits[entry] = {std::vector<Value>(entry->outputs.size()),
                     std::vector<bool>(entry->outputs.size())};
    if (entry->kind == TapeEntry::Kind::Earlier) {
      reach_earlier();
    }
  }
  const auto visit_of = [&](const Edge& edge) {
    const auto found = visits.find(original_of(edge).entry.get());
    return found != visits.end() ? &found->second : nullptr;
  };
  const auto is_needed = [&](const Edge& edge) {
    return visit_of(edge) != nullptr && visit_of(edge)->leads_to_target;
  };
  for (const Edge& target : targets) {
    if (Visit* visit = visit_of(target)) {
      visit->wanted[original_of(target).output] = visit->leads_to_target = true;
    }
  }
  for (const TapeEntry* entry : entries) {
    visits[entry].leads_to_target |=
        llvm::any_of(entry->inputs, is_needed) || llvm::any_of(entry->links, is_needed);
  }

  const llvm::SaveAndRestore is_enabled(is_enabled_, how.creates_graph);
  const auto send = [&](const Edge& edge, const Value& gradient) {
    if (is_needed(edge)) {
      Value& total = visit_of(edge)->gradients[original_of(edge).output];
      total = accumulate(total, gradient);
    }
  };
  for (const auto [root, seed] : llvm::zip(roots, seeds)) {
    send(root, seed);
  }
  for (TapeEntry* entry : llvm::reverse(entries)) {
    Visit& visit = visits[entry];
    if (llvm::all_of(visit.gradients, std::mem_fn(&Value::is_none))) {
      continue;
    }
    check_budget();
    const auto needs = llvm::map_range(entry->inputs, is_needed);
    Pull request{how, std::move(visit.gradients), visit.wanted, {needs.begin(), needs.end()}};
    for (const auto [input, gradient] : llvm::zip(entry->inputs, entry->pull(request))) {
      send(input, gradient);
    }
    for (const Edge& link : entry->links) {
      send(link, zero_gradient());
    }
    visit.gradients = std::move(request.gradients);
    for (auto&& [gradient, is_wanted] : llvm::zip(visit.gradients, visit.wanted)) {
      gradient = is_wanted ? gradient : Value();
    }
  }

  std::vector<Value> results;
  results.reserve(targets.size());
  for (const Edge& target : targets) {
    const Visit* visit = visit_of(target);
    results.push_back(visit != nullptr ? visit->gradients[original_of(target).output] : Value());
  }
  if (how.creates_graph) {
    link_to_roots(results, roots);
  }
  return results;
}

// A gradient depends on where it was taken, even if it is constant nearby.
void Tape::link_to_roots(llvm::MutableArrayRef<Value> gradients, llvm::ArrayRef<Edge> roots) {
  for (Value& gradient : gradients) {
    if (is_tensor_value(gradient)) {
      gradient = call_script("autograd.another_view", gradient);
      if (!edge_of(gradient)) {
        start_history(gradient, {add(std::make_shared<TapeEntry>(TapeEntry::Kind::Computed, 1))});
      }
      llvm::append_range(edge_of(gradient).entry->links, roots);
    }
  }
}

}  // namespace taper
