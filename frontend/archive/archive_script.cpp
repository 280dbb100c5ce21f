#include "frontend/archive/archive_script.h"

#include <algorithm>

#include "frontend/archive/archive_calls.h"
#include "frontend/archive/hooks.h"
#include "frontend/archive/interfaces.h"
#include "frontend/scope/functions.h"

namespace taper::frontend {
namespace {

std::shared_ptr<const Source> join_files(const std::string& name, const Archive& archive,
                                         ArchiveNames& names) {
  std::string text;
  for (const Archive::File& file : archive.code) {
    text.append(file.text).append("\n");
    names.modules.emplace(text.size(), file.module);
  }
  return std::make_shared<const Source>(name, std::move(text));
}

}  // namespace

struct ArchiveScript::State : ArchiveCode {
  ModuleScope scope;
  std::unique_ptr<ir::Function> hooked_forward;

  State(const std::string& name, Archive saved, const Environment& environment)
      : ArchiveCode{std::move(saved)},
        scope(join_files(name, archive, names), environment,
              std::make_shared<std::recursive_mutex>(), dialect()) {}

  Dialect dialect() {
    using enum TokenKind;
    return {
        [this](SyntaxTree& tree, Statements file) { return adapt_syntax(tree, file, names); },
        [this](Emitter& emitter, std::string_view path, Expressions written) {
          return emit_archive_call(emitter, path, written, *this);
        },
        {Async, Await, Except, Finally, From, Lambda, Nonlocal, Try, Yield},
    };
  }

  Class& root_class() { return class_of_object(scope, object_of(archive.root)); }
};

ArchiveScript::ArchiveScript(const std::string& name, Archive archive,
                             const Environment& environment, RunFunction run)
    : state_(std::make_unique<State>(name, std::move(archive), environment)) {
  resolve_interfaces(state_->scope, state_->names);
  restore_objects(state_->scope, state_->names, state_->archive, run);
}

ArchiveScript::~ArchiveScript() = default;

const Value& ArchiveScript::root() const {
  return state_->archive.root;
}

std::vector<std::string> ArchiveScript::method_names() const {
  const std::vector<std::string> hooks = hook_names(state_->root_class());
  std::vector<std::string> names;
  for (const auto& [name, overloads] : state_->root_class().methods) {
    // Were `__setstate__` among them, everything that it assigns would count as state.
    if (takes_self(*overloads.front()) && !llvm::is_contained(hooks, name) &&
        name != "__setstate__") {
      names.push_back(name.str());
    }
  }
  std::ranges::sort(names);
  return names;
}

const ir::Function& ArchiveScript::method(std::string_view name) {
  const Class& module = state_->root_class();
  const ir::Function& own = compile(*module.methods.lookup(name).front());
  if (name == "forward" && !state_->hooked_forward) {
    state_->hooked_forward = with_hooks(state_->scope, module, own);
  }
  return name == "forward" && state_->hooked_forward ? *state_->hooked_forward : own;
}

bool ArchiveScript::is_exported() const {
  return !state_->archive.origins.empty();
}

void ArchiveScript::restore_origins(ir::Graph& graph) const {
  const std::map<std::uint32_t, Location>& origins = state_->archive.origins;
  const std::shared_ptr<const Source>& generated = state_->scope.tree().source();
  ir::walk(graph.body(), [&](ir::Node& node) {
    const Location& place = user_location(node.location);
    const auto later = origins.upper_bound(place.begin);
    if (place.source != generated || later == origins.begin()) {
      return;
    }
    const Location& origin = std::prev(later)->second;
    Location restored = origin ? origin : place;
    restored.caller = origin.caller;
    node.location = std::move(restored);
  });
}

const ir::Type* ArchiveScript::attribute_type(const Object& object, std::string_view name) const {
  const ir::Parameter* field = class_of_object(state_->scope, object).find_field(name);
  return field != nullptr ? &field->type : nullptr;
}

std::set<std::string> ArchiveScript::missing_operators() const {
  const Environment& environment = state_->scope.environment();
  const auto is_implemented = [&](const Operator* op) { return environment.implements(*op); };
  std::set<std::string> missing = state_->missing;
  for (const std::string& name : state_->names.operators) {
    if (!is_special_form(name) && functions_for_operator(environment.scripts, name).empty() &&
        std::ranges::none_of(overloads_named(environment.operators, name), is_implemented)) {
      missing.insert(name);
    }
  }
  return missing;
}

}  // namespace taper::frontend
