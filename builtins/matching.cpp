#include "builtins/matching.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <llvm/ADT/StringExtras.h>

#include "builtins/coercion.h"
#include "core/error.h"
#include "ir/type_variables.h"

namespace taper {
namespace {

using ir::Parameter;
using ir::Type;
using ir::TypeKind;
using CallArguments = llvm::ArrayRef<CallArgument>;

/// Keywords that eager PyTorch takes in place of a schema's.
constexpr auto keyword_spellings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"input", "self"}, {"axis", "dim"}, {"keepdims", "keepdim"}});

/// How a parameter gets its value from its arguments.
enum class Form : std::uint8_t {
  Default,
  Single,
  Repeated,  ///< `3` for an `int[2]`.
  Spread,    ///< `2, 3` for an `int[]`.
  Viewed,    ///< A `Tensor[]` for a `Tensor?[]` that the operator only reads.
};

struct Binding {
  Form form = Form::Default;
  CallArguments arguments{};
  Type type{};  ///< The parameter's, with its variables resolved.
};

/// An operator that does not write to a list cannot tell that its items have a narrower type.
bool reads_as(const Type& actual, const Type& expected, const Parameter& parameter) {
  const Type list = ir::without_none(expected);
  return actual.is(TypeKind::List) && list.is(TypeKind::List) && !parameter.spelling.empty() &&
         !parameter.alias && !ir::mentions(parameter.type, TypeKind::Variable) &&
         ir::is_subtype(actual.element(), list.element());
}

/// One candidate, tried on a call's arguments. Trying adds nothing to the graph.
class Attempt {
 public:
  /// Says why it failed only if `explains`, since most failures are of no interest.
  Attempt(const ir::Schema& schema, CallArguments arguments, bool explains)
      : schema_(&schema), explains_(explains), bindings_(schema.parameters.size()) {
    const CallArguments positional =
        arguments.take_while([](const CallArgument& next) { return next.keyword.empty(); });
    if (assign_positional(positional) && assign_keywords(arguments.drop_front(positional.size()))) {
      bind_variables();
      for (const auto [parameter, binding] : llvm::zip(schema.parameters, bindings_)) {
        if (!check(parameter, binding)) {
          break;
        }
      }
    }
  }

  Fit fit() const { return fit_; }
  const std::string& failure() const { return failure_; }

  Match build(ir::Builder& builder, const OperatorRegistry& operators) const {
    Match match;
    for (const Parameter& result : schema_->results) {
      match.results.push_back(variables_.resolve(result.type));
    }
    for (const auto [parameter, binding] : llvm::zip(schema_->parameters, bindings_)) {
      match.inputs.push_back(build_input(builder, operators, parameter, binding));
    }
    for (const CallArgument& argument : variadic_) {
      match.inputs.push_back(argument.value);
    }
    return match;
  }

 private:
  template <typename... Parts>
  bool refuse(fmt::format_string<Parts...> format, Parts&&... parts) {
    fit_ = Fit::None;
    if (explains_) {
      failure_ = fmt::format(format, std::forward<Parts>(parts)...);
    }
    return false;
  }

  /// Whether the last positional parameter is a list whose items the arguments are.
  static bool can_spread(const Parameter& last, CallArguments arguments) {
    if (!last.type.is(TypeKind::List) || last.list_size > 0 || last.is_written() ||
        ir::mentions(last.type, TypeKind::Variable)) {
      return false;
    }
    const Type& first = arguments.front().value->type;
    return arguments.size() > 1
               ? fit_of(*arguments.front().value, last.type.element()) != Fit::None
               : first.kind() >= TypeKind::Bool && first.kind() <= TypeKind::Tensor;
  }

  bool assign_positional(CallArguments arguments) {
    const std::size_t given = arguments.size();
    const std::size_t count =
        std::ranges::count(schema_->parameters, false, &Parameter::is_keyword_only);
    for (std::size_t index = 0; index < count && !arguments.empty(); ++index) {
      const bool spreads = index + 1 == count && can_spread(schema_->parameters[index], arguments);
      const CallArguments taken = spreads ? arguments : arguments.take_front();
      bindings_[index] = {spreads ? Form::Spread : Form::Single, taken};
      arguments = arguments.drop_front(taken.size());
    }
    variadic_ = arguments;
    return arguments.empty() || schema_->is_variadic ||
           refuse("it takes at most {} positional argument{}, but got {}", count,
                  count == 1 ? "" : "s", given);
  }

  bool assign_keywords(CallArguments arguments) {
    const std::vector<Parameter>& parameters = schema_->parameters;
    for (const CallArgument& argument : arguments) {
      auto found = std::ranges::find(parameters, argument.keyword, &Parameter::name);
      for (const auto& [spelling, name] : keyword_spellings) {
        if (found == parameters.end() && argument.keyword == spelling) {
          found = std::ranges::find(parameters, name, &Parameter::name);
        }
      }
      if (found == parameters.end()) {
        return refuse("it has no parameter '{}'", argument.keyword);
      }
      Binding& binding = bindings_[found - parameters.begin()];
      if (binding.form != Form::Default) {
        return refuse("argument '{}' is given twice", argument.keyword);
      }
      binding = {Form::Single, argument};
    }
    return true;
  }

  /// An empty display says nothing of its items, so every other argument goes before it.
  void bind_variables() {
    for (const bool takes_empty : {false, true}) {
      for (const auto [parameter, binding] : llvm::zip(schema_->parameters, bindings_)) {
        if (binding.form != Form::Single) {
          continue;
        }
        const ir::Value& value = *binding.arguments.front().value;
        if (takes_empty == is_empty_display(value)) {
          variables_.bind(parameter.type, value.type);
        }
      }
    }
  }

  Fit fit_binding(const Parameter& parameter, Binding& binding) const {
    const ir::Value& value = *binding.arguments.front().value;
    binding.type = variables_.expected(parameter.type, value.type);
    if (binding.form == Form::Spread) {
      Fit worst = Fit::Widening;
      for (const CallArgument& argument : binding.arguments) {
        worst = std::max(worst, fit_of(*argument.value, binding.type.element()));
      }
      return worst;
    }

    // A write to a converted copy would be lost, and a variable with no type cannot be built.
    const bool must_be_exact = (parameter.alias.is_written && !is_display(value)) ||
                               ir::mentions(binding.type, TypeKind::Variable);
    if (must_be_exact) {
      return ir::is_subtype(value.type, binding.type) ? Fit::Exact : Fit::None;
    }

    const Fit fit = fit_of(value, binding.type);
    if (fit == Fit::None && parameter.list_size > 0) {
      binding.form = Form::Repeated;
      return fit_of(value, ir::without_none(binding.type).element());
    }
    if (fit == Fit::None && reads_as(value.type, binding.type, parameter)) {
      binding.form = Form::Viewed;
      return Fit::Widening;
    }
    return fit;
  }

  bool check(const Parameter& parameter, Binding& binding) {
    if (binding.form == Form::Default) {
      return parameter.default_value || refuse("argument '{}' is missing", parameter.name);
    }
    fit_ = std::max(fit_, fit_binding(parameter, binding));
    if (fit_ != Fit::None || !explains_) {
      return fit_ != Fit::None;
    }
    const auto type_name = [](const CallArgument& next) { return annotation_of(next.value->type); };
    return refuse("argument '{}' must be {}, not {}", parameter.name, annotation_of(binding.type),
                  llvm::join(llvm::map_range(binding.arguments, type_name), ", "));
  }

  static ir::Value* build_default(ir::Builder& builder, const Parameter& parameter) {
    const Value& value = *parameter.default_value;
    for (const Type& member : ir::members_of(parameter.type)) {
      if (!member.elements().empty() && ir::has_type(value, member)) {
        return builder.constant(value, member);
      }
    }
    return builder.constant(value);
  }

  static ir::Value* build_input(ir::Builder& builder, const OperatorRegistry& operators,
                                const Parameter& parameter, const Binding& binding) {
    if (binding.form == Form::Default) {
      return build_default(builder, parameter);
    }
    if (binding.form == Form::Single) {
      return coerce(builder, operators, binding.arguments.front().value, binding.type);
    }
    const Type list = ir::without_none(binding.type);
    if (binding.form == Form::Viewed) {
      return builder.cast(binding.arguments.front().value, list);
    }

    llvm::SmallVector<ir::Value*> items;
    for (const CallArgument& argument : binding.arguments) {
      items.append(binding.form == Form::Repeated ? parameter.list_size : 1,
                   coerce(builder, operators, argument.value, list.element()));
    }
    return builder.list(list.element(), items);
  }

  const ir::Schema* schema_;
  bool explains_;
  llvm::SmallVector<Binding, 8> bindings_;
  CallArguments variadic_;
  ir::TypeVariables variables_;
  Fit fit_ = Fit::Exact;
  std::string failure_;
};

std::optional<Match> try_match(ir::Builder& builder, const OperatorRegistry& operators,
                               llvm::ArrayRef<const ir::Schema*> candidates,
                               CallArguments arguments) {
  std::optional<Attempt> best;
  std::size_t winner = 0;
  for (const auto [index, schema] : llvm::enumerate(candidates)) {
    Attempt attempt(*schema, arguments, false);
    if (attempt.fit() < (best ? best->fit() : Fit::None)) {
      best = std::move(attempt);
      winner = index;
    }
    if (best && best->fit() == Fit::Exact) {
      break;
    }
  }
  if (!best) {
    return std::nullopt;
  }
  Match match = best->build(builder, operators);
  match.candidate = winner;
  return match;
}

[[noreturn]] void report_mismatch(const Location& location, std::string_view callee,
                                  llvm::ArrayRef<const ir::Schema*> candidates,
                                  CallArguments arguments) {
  if (candidates.empty()) {
    fail_at(location, "there is no operator {}", callee);
  }
  if (candidates.size() == 1) {
    fail_at(location, "cannot call {}: {}\n  {}", callee,
            Attempt(*candidates.front(), arguments, true).failure(),
            to_string(*candidates.front()));
  }

  const auto describe = [](const CallArgument& argument) {
    const std::string type = annotation_of(argument.value->type);
    return argument.keyword.empty() ? type : argument.keyword + "=" + type;
  };
  std::string reasons;
  for (const ir::Schema* schema : candidates) {
    reasons += fmt::format("\n  {}\n    {}", to_string(*schema),
                           Attempt(*schema, arguments, true).failure());
  }
  fail_at(location, "no overload of {} takes ({}){}", callee,
          llvm::join(llvm::map_range(arguments, describe), ", "), reasons);
}

std::vector<const ir::Schema*> candidates_for(const OperatorRegistry& operators,
                                              std::string_view name) {
  if (name.find('.') == std::string_view::npos) {
    const std::vector<const Operator*> overloads = operators.overloads(name);
    return {overloads.begin(), overloads.end()};
  }
  const ir::Schema* overload = operators.find(name);
  return overload != nullptr ? std::vector{overload} : std::vector<const ir::Schema*>();
}

ir::Value* apply(ir::Builder& builder, const ir::Schema& schema, const Match& match) {
  const ir::Node& node = builder.insert({.kind = ir::NodeKind::Operator, .schema = &schema},
                                        match.inputs, match.results);
  if (node.outputs().size() < 2) {
    return node.outputs().empty() ? builder.constant({}) : node.output();
  }

  std::vector<std::string> fields;
  fields.reserve(schema.results.size());
  for (const Parameter& result : schema.results) {
    fields.push_back(result.name);
  }
  ir::Value* tuple = builder.tuple(node.outputs());
  if (!llvm::is_contained(fields, "")) {
    tuple->type = Type::named_tuple("", std::move(fields), tuple->type.elements());
  }
  return tuple;
}

}  // namespace

Match match_call(ir::Builder& builder, const OperatorRegistry& operators, std::string_view callee,
                 llvm::ArrayRef<const ir::Schema*> candidates, CallArguments arguments) {
  std::optional<Match> match = try_match(builder, operators, candidates, arguments);
  if (!match) {
    report_mismatch(builder.location, callee, candidates, arguments);
  }
  return std::move(*match);
}

ir::Value* call_operator(ir::Builder& builder, const OperatorRegistry& operators,
                         std::string_view name, CallArguments arguments) {
  const std::vector<const ir::Schema*> candidates = candidates_for(operators, name);
  const Match match = match_call(builder, operators, name, candidates, arguments);
  return apply(builder, *candidates[match.candidate], match);
}

ir::Value* try_call_operator(ir::Builder& builder, const OperatorRegistry& operators,
                             std::string_view name, CallArguments arguments) {
  const std::vector<const ir::Schema*> candidates = candidates_for(operators, name);
  const std::optional<Match> match = try_match(builder, operators, candidates, arguments);
  return match ? apply(builder, *candidates[match->candidate], *match) : nullptr;
}

ir::Value* try_convert(ir::Builder& builder, const OperatorRegistry& operators, ir::Value* value,
                       const Type& type) {
  return fit_of(*value, type) == Fit::None ? nullptr : coerce(builder, operators, value, type);
}

}  // namespace taper
