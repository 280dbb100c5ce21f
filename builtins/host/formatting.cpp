// Values into strings: `str`, `repr`, `format` and the `%` operator.

#include <string>

#include "builtins/host/conversion.h"
#include "builtins/host/elements.h"
#include "builtins/host/format_spec.h"
#include "builtins/host/thunk.h"
#include "core/budget.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

std::string format_value(const Value& value, std::string_view spec) {
  const bool is_scalar_tensor =
      value.kind() == Value::Kind::Tensor && tensor_of(value).sizes.empty();
  if (spec.empty()) {
    return str(is_scalar_tensor ? only_element(value) : value);
  }
  return format_with(value, parse_format_spec(spec));
}

/// The arguments that follow the template.
const Value& argument_at(const HostCall& call, std::size_t index) {
  if (index + 1 >= call.arguments.size()) {
    fail("IndexError: too few arguments for the format {}", repr(call[0]));
  }
  return call[index + 1];
}

/// `field` is what stands between the braces: an index, a conversion and a specification.
std::string format_field(const HostCall& call, std::string_view field, std::size_t& next) {
  const std::optional<std::size_t> index = take_width(field);
  Value value = argument_at(call, index ? *index : next++);
  if (field.starts_with("!r") || field.starts_with("!s")) {
    value = field[1] == 'r' ? repr(value) : str(value);
    field.remove_prefix(2);
  }
  if (!field.empty() && field.front() != ':') {
    fail("ValueError: the fields of the format {} must be empty or numbered", repr(call[0]));
  }
  return format_value(value, field.substr(field.empty() ? 0 : 1));
}

void format_braces(const HostCall& call) {
  std::string result;
  std::size_t next = 0;
  for (std::string_view rest = call[0].to_string(); !rest.empty();) {
    const bool is_escape = rest.starts_with("{{") || rest.starts_with("}}");
    const std::size_t end = rest.front() == '{' ? rest.find('}') : std::string_view::npos;
    if (is_escape || (rest.front() != '{' && rest.front() != '}')) {
      result += rest.front();
      rest.remove_prefix(is_escape ? 2 : 1);
    } else if (end == std::string_view::npos) {
      fail("ValueError: the format {} has a single '{}'", repr(call[0]), rest.front());
    } else {
      check_budget(result.size());
      result += format_field(call, rest.substr(1, end - 1), next);
      rest.remove_prefix(end + 1);
    }
  }
  call.result() = std::move(result);
}

/// Takes what follows a `%`, such as `-8.2f`, from the front of `rest`.
FormatSpec take_percent_spec(std::string_view& rest) {
  const std::string_view flags = rest.substr(0, rest.find_first_not_of("-+ #0"));
  const auto has = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
  rest.remove_prefix(flags.size());

  FormatSpec spec{.is_alternate = has('#'), .pads_with_zeros = has('0') && !has('-')};
  spec.align = has('-') ? '<' : '\0';
  spec.sign = has('+') ? '+' : has(' ') ? ' ' : '\0';
  spec.width = take_width(rest).value_or(0);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    spec.precision = take_width(rest).value_or(0);
  }
  if (rest.empty()) {
    fail("ValueError: the format ends inside a '%' conversion");
  }
  spec.type = rest.front();
  rest.remove_prefix(1);
  return spec;
}

std::string format_percent_field(const Value& value, FormatSpec spec) {
  const auto is_type_in = [&](std::string_view types) {
    return llvm::is_contained(types, spec.type);
  };
  if (is_type_in("sr")) {
    return format_with(
        spec.type == 'r' ? repr(value) : str(value),
        {.align = spec.align == 0 ? '>' : '<', .width = spec.width, .precision = spec.precision});
  }
  if (!is_type_in("diuoxXeEfFgG")) {
    fail("ValueError: {} is not a '%' conversion", quote({&spec.type, 1}));
  }
  const Value number = as_number_if_tensor(require_known(value));
  if (!is_number(number)) {
    fail("TypeError: %{} takes a number, not a {}", spec.type, name_of(number.kind()));
  }
  if (is_type_in("diu")) {
    spec.type = 'd';
    return format_with(int_from_number(number), spec);
  }
  return format_with(number, spec);
}

/// As in Python, a lone tuple after the template holds the arguments.
std::vector<Value> percent_arguments(const HostCall& call) {
  if (call.arguments.size() == 2 && call[1].kind() == Value::Kind::Tuple) {
    return items_of(call[1]);
  }
  std::vector<Value> arguments;
  for (std::size_t index = 1; index < call.arguments.size(); ++index) {
    arguments.push_back(call[index]);
  }
  return arguments;
}

void format_percents(const HostCall& call) {
  const std::vector<Value> arguments = percent_arguments(call);
  std::string result;
  std::size_t next = 0;
  for (std::string_view rest = call[0].to_string(); !rest.empty();) {
    if (rest.starts_with("%%") || rest.front() != '%') {
      result += rest.front();
      rest.remove_prefix(rest.front() == '%' ? 2 : 1);
    } else if (next == arguments.size()) {
      fail("IndexError: too few arguments for the format {}", repr(call[0]));
    } else {
      rest.remove_prefix(1);
      const FormatSpec spec = take_percent_spec(rest);
      check_budget(result.size());
      result += format_percent_field(arguments[next++], spec);
    }
  }
  if (next < arguments.size()) {
    fail("TypeError: too many arguments for the format {}", repr(call[0]));
  }
  call.result() = std::move(result);
}

template <char Base>
std::string in_base(const Value& integer) {
  return format_with(integer, {.is_alternate = true, .type = Base});
}

constexpr auto formatting_rows = std::to_array<Row>({
    {"aten::str(t elem) -> str", thunk<str>, reads},
    {"aten::repr(t elem) -> str", thunk<repr>, reads},
    {"aten::format(str self, ...) -> str", format_braces, reads},
    {"aten::format_value(t value, str spec='') -> str", thunk<format_value>, reads},
    {"aten::percentFormat(str self, ...) -> str", format_percents, reads},
    {"aten::bin(int i) -> str", thunk<in_base<'b'>>},
    {"aten::oct(int i) -> str", thunk<in_base<'o'>>},
    {"aten::hex(int i) -> str", thunk<in_base<'x'>>},
});

}  // namespace

llvm::ArrayRef<Row> formatting_operators() {
  return formatting_rows;
}

}  // namespace taper::host
