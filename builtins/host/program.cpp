// What a script says and raises, and what it can ask about where it runs.

#include <string>

#include <llvm/ADT/StringRef.h>

#include "builtins/host/conversion.h"
#include "builtins/host/thunk.h"
#include "core/error.h"
#include "core/format.h"
#include "core/same_constant.h"
#include "core/tensor.h"
#include "ir/kept_types.h"
#include "ir/type_text.h"

namespace taper::host {
namespace {

const Console& console_of(const HostCall& call) {
  if (call.console == nullptr) {
    throw NotKnownYet{};
  }
  return *call.console;
}

void print_line(const HostCall& call) {
  std::string line;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    line.append(index > 0 ? " " : "").append(str(call[index]));
  }
  if (const auto& print = console_of(call).print) {
    print(line);
  }
}

void give_warning(const HostCall& call) {
  if (const auto& warn = console_of(call).warn) {
    warn(call[0].to_string());
  }
}

/// Every failure is a runtime error, so only another class of exception is worth naming.
void raise_exception(std::string_view message, OptionalText exception) {
  llvm::StringRef name = exception.value_or("");
  name = name.substr(name.rfind('.') + 1);
  if (name.empty() || (name == "RuntimeError" && !message.empty())) {
    fail("{}", message);
  }
  fail("{}{}{}", std::string_view(name), message.empty() ? "" : ": ", message);
}

void assert_true(const Value& condition, std::string_view message) {
  if (!is_true(condition)) {
    raise_exception(message, "AssertionError");
  }
}

void assert_int_or_pair(const Items& values, std::string_view name) {
  if (values.empty() || values.size() > 2) {
    fail("AssertionError: {} must be an int or a pair, not {} ints", name, values.size());
  }
}

// The stride of an axis of size 1 is never used, and guards check the sizes that vary.
void require_type(const TensorImpl& input, std::string_view name, std::string_view type) {
  const auto text = std::make_shared<const Source>("<type>", std::string(type));
  ir::Scanner scanner(text);
  const ir::TensorFacts wanted = ir::read_type(scanner).facts();
  const auto allows = [](Size given, Int actual) {
    return !given.is_constant() || given == actual;
  };
  bool fits = wanted.dtype.value_or(input.dtype) == input.dtype &&
              (!wanted.sizes || wanted.sizes->size() == input.rank()) &&
              (!wanted.strides || wanted.strides->size() == input.rank());
  for (std::size_t axis = 0; fits && axis < input.rank(); ++axis) {
    const std::int64_t size = input.sizes[axis];
    fits = (!wanted.sizes || allows((*wanted.sizes)[axis].value_or(size), size)) &&
           (!wanted.strides || size == 1 || allows((*wanted.strides)[axis], input.strides[axis]));
  }
  if (!fits) {
    fail(ErrorKind::Input,
         "this graph was specialised for '{}' of type {}, but got {} of shape {} with strides {}",
         name, type, name_of(input.dtype), format_shape(input.sizes), format_shape(input.strides));
  }
}

void require_same(const Value& actual, const Value& wanted) {
  if (!is_same_constant(actual, wanted)) {
    fail(ErrorKind::Input, "a guard of this specialised graph wants {}, but got {}", repr(wanted),
         repr(actual));
  }
}

/// Spelled as PyTorch spells them.
std::string cpu_capability() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    return "AVX512";
  }
  if (__builtin_cpu_supports("avx2")) {
    return "AVX2";
  }
#endif
  return "DEFAULT";
}

/// An object's address is its own only while the program runs.
void address_of(const HostCall& call) {
  console_of(call);
  const bool is_on_heap = call[0].kind() >= Value::Kind::String;
  give(call, is_on_heap ? reinterpret_cast<Int>(identity_of(call[0])) : 0);
}

void set_seed(const HostCall& call) {
  console_of(call).seed(call[0].to_int());
}

void keep_static_type(const HostCall& call) {
  ir::keep_type(call[0], call.node->input(0)->type);
}

constexpr auto program_rows = std::to_array<Row>({
    {"prim::Print(...) -> ()", print_line, HostKind::Effect},
    {"aten::warn(str message, int stacklevel=2) -> ()", give_warning, HostKind::Effect},
    {"prim::RaiseException(str msg, str? cls=None) -> ()", thunk<raise_exception>,
     HostKind::Raises},
    {"aten::_assert.bool(bool condition, str message) -> ()", thunk<assert_true>, HostKind::Raises},
    {"aten::_assert.Tensor(Tensor condition, str message) -> ()", thunk<assert_true>,
     HostKind::Effect},
    {"aten::_assert_int_or_pair(int[2] vals, str name, str message) -> ()",
     thunk<assert_int_or_pair>, HostKind::Raises},

    {"aten::manual_seed(int seed) -> ()", set_seed, HostKind::Effect},
    {"prim::KeepType(t(a!) value) -> ()", keep_static_type, HostKind::Effect},
    {"prim::id(Any x) -> int", address_of, reads},
    {"aten::_get_cpu_capability() -> str", thunk<cpu_capability>},
    {"aten::are_deterministic_algorithms_enabled() -> bool", constant_result<false>},
    {"aten::is_scripting() -> bool", constant_result<true>},
    {"aten::_get_tracing_state() -> bool", constant_result<false>},
    {"aten::has_torch_function(...) -> bool", constant_result<false>},
    {"aten::is_autocast_enabled() -> bool", constant_result<false>},
    {"aten::is_autocast_cpu_enabled() -> bool", constant_result<false>},
    {"prim::RequireType(Tensor input, str name, str type) -> ()", thunk<require_type>,
     HostKind::Raises},
    {"prim::Guard(t1 actual, t2 wanted) -> ()", thunk<require_same>, HostKind::Raises},
});

}  // namespace

llvm::ArrayRef<Row> program_operators() {
  return program_rows;
}

}  // namespace taper::host
