#include "frontend/emit/intrinsics.h"

#include <algorithm>
#include <array>
#include <limits>

#include "builtins/coercion.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/generics.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/methods.h"
#include "frontend/emit/names.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/operators.h"
#include "frontend/emit/promoted.h"
#include "frontend/emit/statements.h"
#include "frontend/emit/strings.h"
#include "frontend/emit/typing.h"
#include "frontend/scope/annotations.h"

namespace taper::frontend {
namespace {

struct IntrinsicCall {
  Emitter& emitter;
  std::string_view path;
  Expressions written;
  const ir::Type& hint;

  const Expression& operator[](std::size_t index) const { return *written[index]; }
  ir::Value* value(std::size_t index) const { return emit(emitter, *written[index]); }
  ir::Type type(std::size_t index) const {
    return read_annotation(emitter.scope, emitter.tree, *written[index]).type;
  }

  /// Calls the operator that the builtin table has for the path.
  ir::Value* call_builtin(const Arguments& arguments) const {
    const Environment& environment = emitter.environment();
    return emitter.call(*environment.builtins.find(path, environment.operators), arguments);
  }
};

// `int(x)`, `abs(x)` and their like, which an object answers with `__int__` or `__abs__`.
ir::Value* expand_special(const IntrinsicCall& call) {
  const Arguments arguments = emit_arguments(call.emitter, call.written);
  if (arguments.size() == 1) {
    ir::Value* value = present(call.emitter, arguments.front().value);
    if (annotation_of(value->type) == call.path) {
      return value;
    }
    if (call.path == "len" && value->type.is(ir::TypeKind::Tuple)) {
      return call.emitter.constant(value->type.elements().size());
    }
    if (ir::Value* answer =
            try_call_method(call.emitter, fmt::format("__{}__", call.path), {value})) {
      return answer;
    }
  }
  return call.call_builtin(arguments);
}

ir::Value* expand_bool(const IntrinsicCall& call) {
  return call.written.empty() ? call.emitter.constant(false)
                              : emit_condition(call.emitter, call[0]).value;
}

ir::Value* expand_str(const IntrinsicCall& call) {
  return call.written.empty() ? call.emitter.constant("") : emit_str(call.emitter, call.value(0));
}

ir::Value* expand_list(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.written.empty()) {
    return make_list(emitter, {}, call.hint);
  }
  ir::Value* source = emit(emitter, call[0], call.hint);
  if (source->type.is(ir::TypeKind::List)) {
    return is_empty_display(*source) ? source : emitter.apply("aten::list", {source});
  }
  return collect(emitter, iterable_of(emitter, source), call.hint);
}

// A tuple of unknown length can only be a list.
ir::Value* expand_tuple(const IntrinsicCall& call) {
  const Iterable source = call.written.empty() ? Iterable{std::vector<ir::Value*>()}
                                               : emit_iterable(call.emitter, call[0]);
  return source.items ? call.emitter.builder.tuple(*source.items) : collect(call.emitter, source);
}

ir::Value* expand_size(const IntrinsicCall& call) {
  const ir::Type sizes = ir::Type::list(ir::TypeKind::Int);
  return call.emitter.convert(expand_list({call.emitter, call.path, call.written, sizes}), sizes,
                              "a size");
}

ir::Value* expand_dict(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const ir::Type* wanted = member_of_kind(call.hint, ir::TypeKind::Dict);
  ir::Value* result = nullptr;
  std::vector<ir::Value*> keys;
  std::vector<ir::Value*> values;
  for (const Expression* argument : call.written) {
    if (argument->is(ExpressionKind::Keyword)) {
      keys.push_back(emitter.constant(std::string(argument->text)));
      values.push_back(
          emit(emitter, (*argument)[0], wanted != nullptr ? wanted->element(1) : ir::Type()));
    } else if (result == nullptr) {
      ir::Value* source = emit(emitter, *argument, call.hint);
      result = is_empty_display(*source) ? make_dict(emitter, {}, {}, call.hint)
                                         : emitter.apply("aten::dict", {source});
    } else {
      emitter.fail("dict takes at most one positional argument");
    }
  }
  if (result == nullptr) {
    return make_dict(emitter, keys, values, call.hint);
  }
  for (const auto [key, value] : llvm::zip(keys, values)) {
    emitter.apply("aten::_set_item", {result, key, value});
  }
  return result;
}

ir::Value* expand_print(const IntrinsicCall& call) {
  Arguments arguments = emit_arguments(call.emitter, call.written);
  for (CallArgument& argument : arguments) {
    argument.value = printable(call.emitter, argument.value);
  }
  return call.call_builtin(arguments);
}

// Every warning is shown alike, so the category and the stack level are not even compiled.
ir::Value* expand_warn(const IntrinsicCall& call) {
  return call.call_builtin(emit_arguments(call.emitter, call.written.take_front()));
}

// `min` and `max` of any number of arguments.
ir::Value* expand_extreme(const IntrinsicCall& call) {
  Arguments arguments = emit_arguments(call.emitter, call.written);
  if (arguments.size() == 1 && arguments.front().value->type.is(ir::TypeKind::Tuple)) {
    arguments.front().value = collect(call.emitter, iterable_of(call.emitter, arguments[0].value));
  }
  if (arguments.size() < 2 || !arguments.back().keyword.empty()) {
    return call.call_builtin(arguments);
  }
  ir::Value* best = arguments.front().value;
  for (const CallArgument& next : llvm::drop_begin(arguments)) {
    // A tensor that meets an int may hold a float, so the result is a number of either kind.
    if (ir::join(ir::without_facts(best->type), next.value->type) ==
        ir::Type::union_of({ir::TypeKind::Tensor, ir::TypeKind::Int})) {
      const auto as_number = [&](ir::Value* value) {
        return CallArgument{call.emitter.convert(value, ir::TypeKind::Number, call.path)};
      };
      best = call.call_builtin({as_number(best), as_number(next.value)});
      continue;
    }
    if (!best->type.is(ir::TypeKind::Tuple) && !best->type.is(ir::TypeKind::Class)) {
      best = call.call_builtin({{best}, next});
      continue;
    }
    const TokenKind beats = call.path == "max" ? TokenKind::Greater : TokenKind::Less;
    ir::Value* wins = emit_truth(call.emitter, emit_binary(call.emitter, beats, next.value, best));
    best = emit_choice(call.emitter, {wins}, [&] { return next.value; }, [&] { return best; });
  }
  return best;
}

ir::Value* expand_sum(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const Arguments arguments = emit_arguments(emitter, call.written);
  if (arguments.empty() || arguments.front().value->type.is(ir::TypeKind::Tensor)) {
    return call.call_builtin(arguments);
  }
  if (arguments.size() > 2) {
    emitter.fail("sum takes an iterable, and perhaps a start");
  }
  ir::Value* items = arguments.front().value;
  const bool has_start = arguments.size() == 2;
  if (!has_start && items->type.is(ir::TypeKind::List) && is_numeric(items->type.element())) {
    return call.call_builtin(arguments);
  }

  ir::Value* start = has_start ? arguments[1].value : emitter.constant(0);
  if (items->type == ir::Type::list(ir::TypeKind::Tensor) && is_numeric(start->type)) {
    start = emitter.apply("prims::number", {start});  // A loop's variable keeps one type.
  }
  return emit_generic_sum(emitter, items, start);
}

ir::Value* expand_sorted(const IntrinsicCall& call) {
  ir::Value* list = expand_list({call.emitter, call.path, call.written.take_front(), {}});
  list->name = "sorted";
  emit_sort(call.emitter, list, emit_arguments(call.emitter, call.written.drop_front()));
  return list;
}

ir::Value* expand_isinstance(const IntrinsicCall& call) {
  return emit_instance_test(call.emitter, call.written).value;
}

// The name, and whether the object has such an attribute.
std::pair<std::string_view, bool> find_named_attribute(Emitter& emitter, const ir::Value* object,
                                                       const Expression& name) {
  if (!name.is_string()) {
    emitter.fail("the name of the attribute must be a literal string");
  }
  const std::string& text = name.literal.to_string();
  if (emitter.scope.class_of(object->type) == nullptr && object->type.fields().empty()) {
    return {text, has_builtin_attribute(emitter, object->type, text)};
  }
  return {text, llvm::is_contained(attribute_names(emitter, object->type), text)};
}

ir::Value* expand_hasattr(const IntrinsicCall& call) {
  return call.emitter.constant(find_named_attribute(call.emitter, call.value(0), call[1]).second);
}

ir::Value* expand_annotate(const IntrinsicCall& call) {
  const ir::Type type = call.type(0);
  ir::Value* value = emit_as(call.emitter, call[1], type, "the annotated value");
  if (value->name.empty() && !type.is(ir::TypeKind::Tensor)) {
    value->name = "annotated";  // A display with a name keeps its type.
  }
  return value->type == type ? value : call.emitter.builder.cast(value, type);
}

ir::Value* expand_attribute(const IntrinsicCall& call) {
  const std::array swapped = {call.written[1], call.written[0]};
  return expand_annotate({call.emitter, call.path, swapped, call.hint});
}

ir::Value* expand_true(const IntrinsicCall& call) {
  return call.emitter.constant(true);
}

// The arguments are not even compiled.
ir::Value* expand_false(const IntrinsicCall& call) {
  return call.emitter.constant(false);
}

ir::Value* expand_is_tensor(const IntrinsicCall& call) {
  ir::Value* value = call.value(0);
  return call.emitter.builder
      .insert({.kind = ir::NodeKind::IsInstance, .types = {ir::TypeKind::Tensor}}, {value},
              {ir::TypeKind::Bool})
      .output();
}

// The function runs at once, and its result stands for the future.
ir::Value* expand_fork(const IntrinsicCall& call) {
  return call_meaning(call.emitter, emit_meaning(call.emitter, call[0]), call.written.drop_front());
}

ir::Value* expand_wait(const IntrinsicCall& call) {
  return call.value(0);
}

// `torch._check(condition, lambda: message)`. The message is computed only if it is needed.
ir::Value* expand_check(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const auto fail = [&] {
    const Expression* message = call.written.size() > 1 ? call.written[1] : nullptr;
    message = message != nullptr && message->is(ExpressionKind::Keyword) ? &(*message)[0] : message;
    ir::Value* text = message == nullptr
                          ? emitter.constant(std::string(emitter.tree.text(call[0].span)))
                      : message->is(ExpressionKind::Lambda)
                          ? emit(emitter, (*message->definition->body.front())[0])
                      : message->is(ExpressionKind::Name)
                          ? call_meaning(emitter, emit_meaning(emitter, *message), {})
                          : emit(emitter, *message);
    raise_exception(emitter, emit_str(emitter, text),
                    call.path.ends_with("value")   ? "ValueError"
                    : call.path.ends_with("index") ? "IndexError"
                                                   : "RuntimeError");
  };
  ir::Value* none = emitter.constant({});
  emit_branch(emitter, emit_condition(emitter, call[0]), [] {}, fail);
  return none;
}

ir::Value* expand_elementwise_dtypes(const IntrinsicCall& call) {
  const Arguments arguments = emit_arguments(call.emitter, call.written);
  if (arguments.back().keyword != "type_promotion_kind") {
    call.emitter.fail("elementwise_dtypes needs type_promotion_kind= after its operands");
  }
  const auto operands =
      llvm::map_range(llvm::drop_end(arguments), std::mem_fn(&CallArgument::value));
  return emit_elementwise_dtypes(call.emitter, llvm::to_vector(operands), arguments.back().value);
}

ir::Value* expand_reduce(const IntrinsicCall& call) {
  return emit_generic_reduce(call.emitter, call.written);
}

ir::Value* expand_cast(const IntrinsicCall& call) {
  return call.value(1);
}

template <TokenKind Symbol>
ir::Value* expand_operator(const IntrinsicCall& call) {
  ir::Value* left = call.value(0);
  return emit_binary(call.emitter, Symbol, left, call.value(1));
}

// `torch.LongTensor([1, 2])` takes elements, and `torch.LongTensor(2, 3)` sizes.
template <DType Element>
ir::Value* expand_typed_tensor(const IntrinsicCall& call) {
  Arguments arguments = emit_arguments(call.emitter, call.written);
  const bool has_elements =
      arguments.size() == 1 && is_sequence_type(arguments.front().value->type);
  if (arguments.empty()) {
    arguments.push_back({call.emitter.constant(0)});
  }
  const ir::Node* source = has_elements ? arguments.front().value->node() : nullptr;
  const bool is_size = source != nullptr && symbol_of(*source) == "aten::size"_symbol;
  arguments.push_back({call.emitter.constant(Element), "dtype"});
  return call.emitter.call(has_elements && !is_size ? "aten::tensor" : "aten::empty", arguments);
}

// `torch.einsum(a, [0, 1], b, [1], [0])` gives each operand a list of labels.
ir::Value* expand_einsum(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const Arguments arguments = emit_arguments(emitter, call.written);
  if (!arguments.front().value->type.is(ir::TypeKind::Tensor)) {
    return call.call_builtin(arguments);
  }
  const ir::Type labels = ir::Type::list(ir::TypeKind::Int);
  std::array<std::vector<ir::Value*>, 2> parts;
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const bool is_labels = index % 2 == 1 || index + 1 == arguments.size();
    parts[is_labels ? 1 : 0].push_back(
        emitter.convert(argument.value, is_labels ? labels : ir::TypeKind::Tensor, "the argument"));
  }
  return call_functions(
      emitter, emitter.environment().scripts.functions("torch.linear_algebra._einsum_by_lists"),
      positional({emitter.builder.list(ir::TypeKind::Tensor, parts[0]),
                  emitter.builder.list(labels, parts[1])}));
}

struct Intrinsic {
  std::string_view path;
  ir::Value* (*expand)(const IntrinsicCall&);
  std::size_t fewest_arguments = 0;
  std::size_t most_arguments = std::numeric_limits<std::size_t>::max();
};

constexpr auto intrinsics = std::to_array<Intrinsic>({
    {"abs", expand_special},
    {"bool", expand_bool, 0, 1},
    {"collections.OrderedDict", expand_dict},
    {"complex", expand_special},
    {"dict", expand_dict},
    {"float", expand_special},
    {"functools.reduce", expand_reduce, 2, 3},
    {"hasattr", expand_hasattr, 2, 2},
    {"hash", expand_special},
    {"int", expand_special},
    {"isinstance", expand_isinstance, 2, 2},
    {"len", expand_special},
    {"list", expand_list, 0, 1},
    {"max", expand_extreme, 1},
    {"min", expand_extreme, 1},
    {"operator.add", expand_operator<TokenKind::Plus>, 2, 2},
    {"operator.mul", expand_operator<TokenKind::Star>, 2, 2},
    {"print", expand_print},
    {"repr", expand_special},
    {"sorted", expand_sorted, 1},
    {"str", expand_str, 0, 1},
    {"sum", expand_sum, 1},
    {"tuple", expand_tuple, 0, 1},
    {"typing.cast", expand_cast, 2, 2},
    {"warnings.warn", expand_warn, 1},

    {"torch.BoolTensor", expand_typed_tensor<DType::Bool>},
    {"torch.ByteTensor", expand_typed_tensor<DType::UInt8>},
    {"torch.CharTensor", expand_typed_tensor<DType::Int8>},
    {"torch.DoubleTensor", expand_typed_tensor<DType::Float64>},
    {"torch.FloatTensor", expand_typed_tensor<DType::Float32>},
    {"torch.HalfTensor", expand_typed_tensor<DType::Float16>},
    {"torch.IntTensor", expand_typed_tensor<DType::Int32>},
    {"torch.LongTensor", expand_typed_tensor<DType::Int64>},
    {"torch.ShortTensor", expand_typed_tensor<DType::Int16>},
    {"torch.einsum", expand_einsum, 1},
    {"torch.Size", expand_size, 0, 1},
    {"torch._check", expand_check, 1, 2},
    {"torch._check_index", expand_check, 1, 2},
    {"torch._check_value", expand_check, 1, 2},
    {"torch._prims_common.elementwise_dtypes", expand_elementwise_dtypes, 2},
    {"torch.is_tensor", expand_is_tensor, 1, 1},
    {"torch.jit.Attribute", expand_attribute, 2, 2},
    {"torch.jit.annotate", expand_annotate, 2, 2},
    {"torch.jit.isinstance", expand_isinstance, 2, 2},
    {"torch.jit.fork", expand_fork, 1},
    {"torch.jit._fork", expand_fork, 1},
    {"torch.jit.wait", expand_wait, 1, 1},
    {"torch.jit._wait", expand_wait, 1, 1},

    // Known while compiling, so that the code that they guard may be any Python.
    {"torch.jit.is_scripting", expand_true, 0, 0},
    {"torch._jit_internal.is_scripting", expand_true, 0, 0},
    {"torch.jit.is_tracing", expand_false, 0, 0},
    {"torch.compiler.is_compiling", expand_false, 0, 0},
    {"torch.onnx.is_in_onnx_export", expand_false, 0, 0},
    {"torch.overrides.has_torch_function", expand_false},
    {"torch.overrides.has_torch_function_unary", expand_false},
    {"torch.overrides.has_torch_function_variadic", expand_false},
});

}  // namespace

bool is_intrinsic(std::string_view path) {
  return std::ranges::count(intrinsics, path, &Intrinsic::path) > 0 || makes_iterable(path);
}

ir::Value* try_call_intrinsic(Emitter& emitter, std::string_view path, Expressions written,
                              const ir::Type& hint) {
  const auto* row = std::ranges::find(intrinsics, path, &Intrinsic::path);
  if (row == intrinsics.end()) {
    return nullptr;
  }
  if (written.size() < row->fewest_arguments || written.size() > row->most_arguments) {
    const bool has_too_few = written.size() < row->fewest_arguments;
    emitter.fail("{} takes at {} {} arguments, but got {}", path, has_too_few ? "least" : "most",
                 has_too_few ? row->fewest_arguments : row->most_arguments, written.size());
  }
  return row->expand({emitter, path, written, hint});
}

Meaning emit_getattr(Emitter& emitter, Expressions written) {
  if (written.size() != 2 && written.size() != 3) {
    emitter.fail("getattr takes an object, a name, and perhaps a default");
  }
  ir::Value* object = emit(emitter, *written[0]);
  const auto [name, exists] = find_named_attribute(emitter, object, *written[1]);
  return exists || written.size() == 2 ? attribute_of(emitter, object, name)
                                       : emit(emitter, *written[2]);
}

}  // namespace taper::frontend
