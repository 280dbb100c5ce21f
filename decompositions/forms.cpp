#include "decompositions/forms.h"

#include <algorithm>
#include <array>
#include <utility>

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "decompositions/generated.h"

namespace taper {
namespace {

using Parameters = llvm::ArrayRef<ir::Parameter>;

// Given no dtype, these accumulate in that of their `out`.
constexpr auto accumulating_operators =
    std::to_array<std::string_view>({"aten::sum", "aten::nansum", "aten::prod", "aten::mean",
                                     "aten::nanmean", "aten::cumsum", "aten::cumprod"});

// These move or pair elements, and do not convert them for their `out`.
constexpr auto moving_operators = std::to_array<std::string_view>(
    {"aten::complex", "aten::polar", "aten::gather", "aten::index_add", "aten::index_copy",
     "aten::index_select", "aten::kthvalue", "aten::masked_select", "aten::nonzero",
     "aten::scatter", "aten::scatter_add", "aten::sort", "aten::take", "aten::topk", "aten::tril",
     "aten::triu"});

bool is_tensor(const ir::Parameter& parameter) {
  return parameter.type.is(ir::TypeKind::Tensor);
}

bool is_out(const ir::Parameter& parameter) {
  return parameter.is_keyword_only && parameter.is_written() && is_tensor(parameter);
}

bool is_alike(const ir::Parameter& left, const ir::Parameter& right) {
  return left.type == right.type && left.is_written() == right.is_written();
}

bool are_alike(Parameters left, Parameters right) {
  return std::ranges::equal(left, right, is_alike);
}

const ir::Parameter* find_parameter(const Operator& op, std::string_view name) {
  const auto found = std::ranges::find(op.parameters, name, &ir::Parameter::name);
  return found == op.parameters.end() ? nullptr : &*found;
}

// Which overloads can be a form's base.

bool is_alias_base(const Operator& op, const Operator& base) {
  return are_alike(op.parameters, base.parameters) && are_alike(op.results, base.results);
}

bool is_number_for_tensor(const ir::Parameter& number, const ir::Parameter& tensor) {
  const ir::Type optional_number = ir::Type::optional(ir::TypeKind::Number);
  return (number.type.is(ir::TypeKind::Number) && is_tensor(tensor)) ||
         (number.type == optional_number &&
          tensor.type == ir::Type::optional(ir::TypeKind::Tensor));
}

bool is_number_base(const Operator& op, const Operator& base) {
  const auto fits = [](const ir::Parameter& given, const ir::Parameter& taken) {
    return is_alike(given, taken) || (is_number_for_tensor(given, taken) && !taken.is_written());
  };
  return std::ranges::equal(op.parameters, base.parameters, fits) &&
         !are_alike(op.parameters, base.parameters) && are_alike(op.results, base.results);
}

bool is_in_place_base(const Operator& op, const Operator& base) {
  const auto takes_tensor = [](const Operator& either) {
    return !either.parameters.empty() && is_tensor(either.parameters[0]) &&
           either.results.size() == 1 && is_tensor(either.results[0]);
  };
  return takes_tensor(op) && takes_tensor(base) && op.parameters[0].is_written() &&
         !base.parameters[0].is_written() &&
         are_alike(Parameters(op.parameters).drop_front(),
                   Parameters(base.parameters).drop_front());
}

// The base may have more keywords, as a factory has `dtype` and `device`.
bool is_out_base(const Operator& op, const Operator& base) {
  const auto outs = static_cast<std::size_t>(std::ranges::count_if(op.parameters, is_out));
  const auto is_passed_on = [&](const ir::Parameter& given) {
    return is_out(given) || find_parameter(base, given.name) != nullptr;
  };
  const auto is_supplied = [&](const ir::Parameter& taken) {
    const ir::Parameter* given = find_parameter(op, taken.name);
    return given != nullptr ? is_alike(*given, taken) && !is_out(taken)
                            : taken.is_keyword_only && taken.default_value;
  };
  return outs > 0 && outs == base.results.size() && outs == op.results.size() &&
         std::ranges::all_of(base.results, is_tensor) &&
         std::ranges::all_of(op.parameters, is_passed_on) &&
         std::ranges::all_of(base.parameters, is_supplied);
}

bool is_copy_base(const Operator& op, const Operator& base) {
  return is_alias_base(op, base) && base.results.size() == 1 &&
         (base.results[0].alias || base.results[0].element_alias);
}

// `aten::t` for `aten::t_copy`. Otherwise empty.
std::string view_name(llvm::StringRef name) {
  return name.consume_back("_copy") ? name.str() : "";
}

// `aten::add` for `aten::add_`, and `aten::__and__` for `aten::__iand__`. Otherwise empty.
std::string functional_name(llvm::StringRef name) {
  if (name.ends_with("__")) {
    return name.consume_front("aten::__i") ? "aten::__" + name.str() : "";
  }
  return name.consume_back("_") ? name.str() : "";
}

// `aten::normal_` for `aten::normal_functional`, and `aten::uniform_` for `aten::uniform`.
std::string in_place_name(llvm::StringRef name) {
  name.consume_back("_functional");
  return name.str() + "_";
}

// Builds the body of each kind of form.
struct FormBuilder {
  const Operator& op;
  const Operator& base;
  const Environment& environment;
  ir::Builder& builder;

  ir::Value* call(const std::string& function, llvm::ArrayRef<ir::Value*> arguments) const {
    return builder.call(*environment.scripts.functions("taper.forms." + function).at(0), arguments);
  }

  Values alias(const Values& arguments) const {
    return Values(builder.apply(base, arguments).outputs());
  }

  Values number_operand(Values arguments) const {
    for (auto&& [argument, given, taken] : llvm::zip(arguments, op.parameters, base.parameters)) {
      if (!is_number_for_tensor(given, taken)) {
        continue;
      }
      argument =
          is_tensor(taken)
              ? builder.apply(*environment.operators.find("prims::number"), argument).output()
              : call("optional_number", argument);
    }
    return alias(arguments);
  }

  Values in_place(const Values& arguments) const {
    ir::Value* result = builder.apply(base, arguments).output();
    const bool is_view = static_cast<bool>(base.results[0].alias);
    return {call(is_view ? "become_view" : "write_in_place", {arguments[0], result})};
  }

  Values functional(Values arguments) const {
    arguments[0] = call("copy_to_write", arguments[0]);
    return alias(arguments);
  }

  Values copy(const Values& arguments) const {
    return {call(is_tensor(base.results[0]) ? "copy_view" : "copy_views", alias(arguments))};
  }

  ir::Value* argument_for_out(const ir::Parameter& taken, const Values& arguments,
                              ir::Value* out) const {
    const ir::Parameter* given = find_parameter(op, taken.name);
    ir::Value* argument = given != nullptr ? arguments[given - op.parameters.data()]
                                           : builder.constant(*taken.default_value);
    const bool follows_out =
        given == nullptr || llvm::is_contained(accumulating_operators, op.name);
    return taken.name == "dtype" && follows_out ? call("dtype_for_out", {argument, out}) : argument;
  }

  Values out(const Values& arguments) const {
    Values outs;
    for (const auto& [argument, parameter] : llvm::zip(arguments, op.parameters)) {
      if (is_out(parameter)) {
        outs.push_back(argument);
      }
    }
    Values inputs;
    for (const ir::Parameter& taken : base.parameters) {
      inputs.push_back(argument_for_out(taken, arguments, outs.front()));
    }

    const ir::Node& results = builder.apply(base, inputs);
    for (auto&& [out, result] : llvm::zip(outs, results.outputs())) {
      const bool is_moved = llvm::is_contained(moving_operators, op.name);
      out = call(is_moved ? "move_out" : "write_out", {out, result});
    }
    return outs;
  }
};

}  // namespace

std::vector<Form> forms_of(const Operator& op, const OperatorRegistry& operators,
                           std::string_view alias_of) {
  std::vector<Form> forms;
  const auto add = [&](Form::Kind kind, std::string_view name, auto is_base) {
    std::vector<const Operator*> overloads = operators.overloads(name);
    std::ranges::sort(overloads, {}, [](const Operator* base) {
      return std::pair(base->parameters.size(), std::string_view(base->overload));
    });
    for (const Operator* base : overloads) {
      if (is_base(op, *base)) {
        forms.push_back({kind, base});
      }
    }
  };

  if (op.name.starts_with("aten::")) {
    add(Form::Kind::Alias, alias_of, is_alias_base);
    add(Form::Kind::NumberOperand, op.name, is_number_base);
    add(Form::Kind::InPlace, functional_name(op.name), is_in_place_base);
    add(Form::Kind::Functional, in_place_name(op.name),
        [](const Operator& given, const Operator& in_place) {
          return is_in_place_base(in_place, given);
        });
    add(Form::Kind::Out, op.name, is_out_base);
    add(Form::Kind::Copy, view_name(op.name), is_copy_base);
  }
  return forms;
}

std::unique_ptr<ir::Function> derive(const Operator& op, const Form& form,
                                     const Environment& environment) {
  return generate_decomposition(op, {}, [&](ir::Builder& builder, const Values& arguments) {
    const FormBuilder build{op, *form.base, environment, builder};
    switch (form.kind) {
      case Form::Kind::Alias:
        return build.alias(arguments);
      case Form::Kind::NumberOperand:
        return build.number_operand(arguments);
      case Form::Kind::InPlace:
        return build.in_place(arguments);
      case Form::Kind::Functional:
        return build.functional(arguments);
      case Form::Kind::Copy:
        return build.copy(arguments);
      case Form::Kind::Out:
        break;
    }
    return build.out(arguments);
  });
}

std::string describe(const Form& form) {
  constexpr auto phrases =
      std::to_array<std::string_view>({"an alias", "the number form", "the in-place form",
                                       "the functional form", "the out= form", "the copying form"});
  return fmt::format("{} of {}", phrases[static_cast<std::size_t>(form.kind)],
                     form.base->qualified_name());
}

}  // namespace taper
