#include "frontend/scope/changes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/container.h"
#include "core/stack.h"
#include "core/value.h"
#include "frontend/scope/module_scope.h"

namespace taper::frontend {
namespace {

constexpr llvm::StringLiteral changing_methods =
    "append extend insert pop remove clear sort reverse update setdefault popitem add discard "
    "move_to_end __setitem__ __delitem__ __iadd__ __imul__ __setattr__";

// Any other function from outside the file may change its arguments. Python's own are those with no
// module.
constexpr llvm::StringLiteral reading_modules =
    "cmath collections copy dataclasses functools itertools json logging math numpy os pprint "
    "taper torch typing warnings";
constexpr llvm::StringLiteral changing_functions = "setattr delattr shuffle copyto";

constexpr llvm::StringLiteral global_settings =
    "torch.set_default_dtype torch.set_default_tensor_type torch.set_default_device";
constexpr llvm::StringLiteral usual_settings = "torch.float32 torch.float torch.FloatTensor cpu";

bool is_among(llvm::StringRef names, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(names, ' '), name);
}

bool is_in_place_name(llvm::StringRef name) {
  return name.ends_with("_") && !name.ends_with("__");
}

bool may_change_arguments(llvm::StringRef path) {
  const llvm::StringRef name = last_part(path);
  return is_in_place_name(name) || is_among(changing_functions, name) ||
         (path.contains('.') && !is_among(reading_modules, path.split('.').first));
}

bool can_change(const Value& value) {
  if (value.kind() != Value::Kind::Tuple) {
    return value.kind() >= Value::Kind::Tensor;
  }
  return llvm::any_of(items_of(value), can_change);
}

// A view of a tensor is one of its parts.
bool parts_can_change(const Value& value) {
  bool can = value.kind() == Value::Kind::Tensor;
  if (is_container(value)) {
    for_each_part(value, [&](const Value& part) { can |= can_change(part); });
  }
  return can;
}

}  // namespace

void Changes::Sharing::add(const Sharing& other) {
  is.insert(other.is.begin(), other.is.end());
  holds.insert(other.holds.begin(), other.holds.end());
}

Changes::Sharing Changes::Sharing::holder() const {
  Sharing result = copy();
  result.holds.insert(is.begin(), is.end());
  return result;
}

/// One top-level statement, with every branch taken and every function that it may call.
class Changes::Run {
 public:
  Run(Changes& changes, const Statement& statement)
      : changes_(changes), scope_(&changes.scope_), span_(statement.span) {}

  void statement(const Statement& written) {
    switch (written.kind) {
      case StatementKind::Function:
      case StatementKind::Class:
        return definition(written);
      case StatementKind::Assign:
        return assign(written.operands.drop_front(), written[0]);
      case StatementKind::Annotate:
        return written.operands[2] != nullptr ? assign(written.operands[0], written[2]) : void();
      case StatementKind::Augment:
        change(value(&written[0]));
        return store(written[0], value(&written[1]).holder());
      case StatementKind::Delete:
        for (const Expression* target : written.operands) {
          store(*target, {});
        }
        return;
      case StatementKind::Return:
        return frame_->result.add(value(written.operands[0]));
      case StatementKind::For:
        store(written[0], value(&written[1]).item());
        break;
      case StatementKind::Unsupported:
        for (const Expression* name : written.operands) {
          frame_->globals.insert(name->text);
        }
        return;
      default:
        all_of(written.operands);
    }
    if (!is_main_guard(written)) {
      statements(written.body);
    }
    statements(written.otherwise);
  }

 private:
  struct Frame {
    std::map<std::string_view, Sharing>& variables;
    std::set<std::string_view> globals{};
    Sharing result{};
  };

  bool is_at_top() const { return frame_ == &top_; }
  bool is_at_home() const { return scope_ == &changes_.scope_; }
  std::uint32_t position() const { return is_at_home() ? span_.begin : ModuleScope::end_of_file; }

  void statements(Statements body) {
    for (const Statement* each : body) {
      if (take_step()) {
        statement(*each);
      }
    }
  }

  bool take_step(std::size_t count = 1) {
    changes_.steps_ += count;
    if (changes_.steps_ > max_constant_steps || is_stack_low()) {
      changes_.gave_up_at_ = changes_.gave_up_at_.value_or(span_);
    }
    return !changes_.gave_up_at_;
  }

  // Its decorators run now.
  void definition(const Statement& written) {
    for (const Expression* decorator : written.decorators) {
      call_with(decorator->is(ExpressionKind::Call) ? (*decorator)[0] : *decorator,
                value(decorator));
    }
    if (!is_at_top()) {
      statements(written.body);  // It is nested, and likely to be called.
    }
  }

  void assign(Expressions targets, const Expression& source) {
    for (const Expression* target : targets) {
      if (target->is(ExpressionKind::Tuple) && source.is(ExpressionKind::Tuple) &&
          target->operands.size() == source.operands.size()) {
        for (const auto [name, item] : llvm::zip(target->operands, source.operands)) {
          assign(name, *item);
        }
      } else {
        store(*target, value(&source));
      }
    }
  }

  void store(const Expression& target, const Sharing& stored) {
    if (target.is(ExpressionKind::Name)) {
      return bind(target.text, stored);
    }
    if (!target.is(ExpressionKind::Attribute) && !target.is(ExpressionKind::Subscript)) {
      for (const Expression* item : target.operands) {
        store(*item, stored.item());
      }
      return;
    }

    const std::optional<Global> owner = global(target[0]);
    if (const Path* module = owner ? std::get_if<Path>(&*owner) : nullptr) {
      changes_.patches_.try_emplace(fmt::format("{}.{}", module->name, target.text), span_);
    } else if (Class* const* definition = owner ? std::get_if<Class*>(&*owner) : nullptr) {
      changes_.patches_.try_emplace(fmt::format("{}.{}", (*definition)->name, target.text), span_);
    }
    change(value(&target[0]));
    keep_in(target[0], stored);
  }

  void bind(std::string_view name, const Sharing& stored) {
    const Global meaning = changes_.scope_.lookup(name, span_.begin + 1);
    const auto* constant = std::get_if<ModuleConstant*>(&meaning);
    if (frame_->globals.contains(name)) {
      changes_.patches_.try_emplace(is_at_home() ? std::string(name) : scope_->qualified(name),
                                    span_);
    } else if (is_at_top() && constant != nullptr && (*constant)->position == span_.begin) {
      changes_.sharing_[*constant] = stored;
      frame_->variables.erase(name);
    } else {
      frame_->variables[name].add(stored);
    }
  }

  // The variable at the root of `container` now leads to what was stored.
  void keep_in(const Expression& container, const Sharing& stored) {
    const Expression* root = &container;
    while (root->is(ExpressionKind::Attribute) || root->is(ExpressionKind::Subscript)) {
      root = root->operands.front();
    }
    if (root->is(ExpressionKind::Name) && (is_at_top() || frame_->variables.contains(root->text))) {
      frame_->variables[root->text].add(stored.holder());
    }
  }

  void change(const Sharing& changed) {
    for (const Place& place : changed.is) {
      changes_.changes_.try_emplace(place, span_);
    }
  }

  std::optional<Global> global(const Expression& written) const {
    const bool is_local = written.is(ExpressionKind::Name) && !is_at_top() &&
                          frame_->variables.contains(written.text);
    return is_local ? std::nullopt : scope_->resolve(written, position());
  }

  Sharing sharing_of(const ModuleConstant* constant) {
    Sharing result = changes_.sharing_[constant];
    result.is.emplace(constant, false);
    result.holds.emplace(constant, true);
    return result;
  }

  Sharing all_of(Expressions operands) {
    Sharing result;
    for (const Expression* operand : operands) {
      result.add(value(operand));
    }
    return result;
  }

  Sharing value(const Expression* written) {
    if (written == nullptr || !take_step()) {
      return {};
    }
    Sharing result = value_of_kind(*written);
    take_step(result.is.size() + result.holds.size());
    return result;
  }

  Sharing value_of_kind(const Expression& written) {
    using enum ExpressionKind;
    switch (written.kind) {
      case Name:
        return variable(written);
      case Attribute:
        return attribute(written);
      case Subscript:
        value(&written[1]);
        return value(&written[0]).item();
      case Call:
        note_setting(written);
        return call_with(written[0], all_of(written.operands.drop_front()));
      case List:
      case Tuple:
      case Dict:
        return all_of(written.operands).holder();
      case ListFrom:
      case DictFrom:
        all_of(written.operands.drop_front(written.is(ListFrom) ? 1 : 2));
        return all_of(written.operands.take_front(written.is(ListFrom) ? 1 : 2)).holder();
      case Clause: {
        Sharing items = value(&written[1]).item();
        store(written[0], items);
        all_of(written.operands.drop_front(2));
        return items;
      }
      case Binary:
        return all_of(written.operands).copy();
      case Starred:
        return value(&written[0]).item();
      default:
        return all_of(written.operands);
    }
  }

  Sharing variable(const Expression& name) {
    Sharing result;
    if (const auto found = frame_->variables.find(name.text); found != frame_->variables.end()) {
      result = found->second;
    }
    const std::optional<Global> meaning = global(name);
    if (const auto* constant = meaning ? std::get_if<ModuleConstant*>(&*meaning) : nullptr) {
      result.add(sharing_of(*constant));
    }
    if (const auto found = top_.variables.find(name.text);
        meaning && found != top_.variables.end()) {
      result.add(found->second);
    }
    return result;
  }

  Sharing attribute(const Expression& written) {
    const std::optional<Global> imported = global(written);
    if (imported && std::holds_alternative<ModuleConstant*>(*imported)) {
      return sharing_of(std::get<ModuleConstant*>(*imported));
    }
    const std::optional<Global> owner = global(written[0]);
    Class* const* definition = owner ? std::get_if<Class*>(&*owner) : nullptr;
    const ModuleConstant* constant =
        definition != nullptr ? (*definition)->constants.lookup(written.text) : nullptr;
    return constant != nullptr ? sharing_of(constant) : value(&written[0]).item();
  }

  // Naming the usual dtype or device changes nothing.
  void note_setting(const Expression& call) {
    if (is_among(global_settings, scope_->path_of(call[0], position())) &&
        call.operands.size() > 1) {
      const std::string choice =
          call[1].is_string() ? call[1].literal.to_string() : scope_->path_of(call[1], position());
      if (!is_among(usual_settings, choice)) {
        changes_.global_setting_ = &call;
      }
    }
  }

  // Any argument may go to any parameter.
  Sharing call_with(const Expression& callee, const Sharing& arguments) {
    const std::optional<Global> meaning = global(callee);
    if (const Path* path = meaning ? std::get_if<Path>(&*meaning) : nullptr) {
      if (may_change_arguments(path->name)) {
        change(arguments);
      }
      return path->name == "copy.deepcopy" ? Sharing() : arguments.copy();
    }
    if (const auto* overloads = meaning ? std::get_if<Overloads>(&*meaning) : nullptr) {
      return enter(*overloads, arguments);
    }
    if (Class* const* definition = meaning ? std::get_if<Class*>(&*meaning) : nullptr) {
      for (const char* name : {"__init__", "__post_init__"}) {
        enter((*definition)->methods.lookup(name), arguments);
      }
      return arguments.holder();
    }
    return callee.is(ExpressionKind::Attribute) ? call_method(callee, arguments)
                                                : value(&callee).copy();
  }

  // The object's class is unknown, so it may be any of the file's that has such a method.
  Sharing call_method(const Expression& method, const Sharing& arguments) {
    Sharing object = value(&method[0]);
    if (is_among(changing_methods, method.text) || is_in_place_name(method.text)) {
      change(object);
      keep_in(method[0], arguments);
    }
    Sharing result =
        method.text == "copy" || method.text == "clone" ? object.copy() : object.item();
    object.add(arguments);
    for (const Class& definition : scope_->classes()) {
      result.add(enter(definition.methods.lookup(method.text), object));
    }
    return result;
  }

  Sharing enter(const Overloads& overloads, const Sharing& arguments) {
    Sharing result;
    for (const ScriptFunction* function : overloads) {
      const auto [known, is_new] = results_.try_emplace({function->definition, arguments});
      if (is_new) {
        const llvm::SaveAndRestore<const ModuleScope*> at_home(scope_, &function->home);
        std::map<std::string_view, Sharing> variables;
        for (const ParameterSyntax& parameter : function->definition->parameters) {
          Sharing given = parameter.is_variadic ? arguments.holder() : arguments;
          given.add(value(parameter.default_value));
          variables[parameter.name] = std::move(given);
        }
        Frame frame{variables};
        const llvm::SaveAndRestore inside(frame_, &frame);
        statements(function->definition->body);
        known->second = frame.result;
      }
      result.add(known->second);
    }
    return result;
  }

  Changes& changes_;
  const ModuleScope* scope_;  // That of the function that it is in.
  Span span_;
  Frame top_{changes_.variables_};
  Frame* frame_ = &top_;
  std::map<std::pair<const Statement*, Sharing>, Sharing> results_;
};

void Changes::run(const Statement& statement) {
  Run(*this, statement).statement(statement);
}

std::optional<Span> Changes::change_to(const ModuleConstant& constant, const Value& value,
                                       std::uint32_t position) const {
  if (!can_change(value)) {
    return std::nullopt;
  }
  std::vector<Place> places = {{&constant, false}};
  const auto sharing = sharing_.find(&constant);
  if (sharing != sharing_.end()) {
    llvm::append_range(places, sharing->second.is);
  }
  if (parts_can_change(value)) {
    places.emplace_back(&constant, true);
    if (sharing != sharing_.end()) {
      llvm::append_range(places, sharing->second.holds);
    }
  }
  for (const Place& place : places) {
    if (const auto found = changes_.find(place);
        found != changes_.end() && found->second.begin < position) {
      return found->second;
    }
  }
  return gave_up_at_ && gave_up_at_->begin < position ? gave_up_at_ : std::nullopt;
}

std::optional<Span> Changes::patch_of(const std::string& name) const {
  const auto found = patches_.find(name);
  return found == patches_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace taper::frontend
