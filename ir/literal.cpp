#include "ir/literal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "core/composite.h"
#include "core/device_name.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "ir/type_text.h"
#include "ir/weights_file.h"

namespace taper::ir {
namespace {

using Constant = taper::Value;

// Always has a point, an exponent or a letter, so that it never reads as an integer.
std::string float_literal(double value) {
  const std::string text = fmt::format("{:.17g}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + "." : text;
}

std::string tensor_literal(const Tensor& tensor, const Type& declared, const OmitElements& omit) {
  if (tensor->kind != TensorKind::Dense) {
    return fmt::format("composite({}, {}, {})", static_cast<int>(tensor->kind),
                       format_shape(tensor->sizes), print_literal(tensor->parts, {}, omit));
  }
  const Type exact = Type::tensor(facts_of(tensor));
  if (const std::string text = omit ? omit(tensor) : ""; !text.empty()) {
    return fmt::format("{}<{}>", exact == declared ? "" : print_type(exact), text);
  }

  std::string elements;
  for_each_element(tensor, [&](const std::byte* element) {
    elements += elements.empty() ? "" : ", ";
    elements += print_literal(load_element(tensor.dtype(), element), TypeKind::Bool);
  });
  return fmt::format("{}{{{}}}", exact == declared ? "" : print_type(exact), elements);
}

std::string item_literals(const Constant& sequence, const OmitElements& omit) {
  check_stack();
  std::vector<std::string> items;
  for (const Constant& item : items_of(sequence)) {
    items.push_back(print_literal(item, TypeKind::Any, omit));
  }
  return llvm::join(items, ", ");
}

std::string dict_literal(const Dict& dict, const OmitElements& omit) {
  check_stack();
  std::vector<std::string> entries;
  for (const auto& [key, item] : dict) {
    entries.push_back(print_literal(key, TypeKind::Any, omit) + ": " +
                      print_literal(item, TypeKind::Any, omit));
  }
  return fmt::format("{{{}}}", llvm::join(entries, ", "));
}

std::string object_literal(const Object& object, const OmitElements& omit) {
  check_stack();
  std::vector<std::string> entries;
  entries.reserve(object.attributes.size());
  for (const auto& [name, item] : object.attributes) {
    entries.push_back(string_literal(name) + ": " + print_literal(item, TypeKind::Any, omit));
  }
  return fmt::format("object({}, {{{}}})", string_literal(object.class_name),
                     llvm::join(entries, ", "));
}

Constant read_number_literal(Scanner& scanner) {
  const llvm::StringRef text = scanner.rest();
  double real = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), real);
  if (status != std::errc()) {
    scanner.fail_expecting(status == std::errc::invalid_argument ? "a constant" : "a 64-bit float");
  }

  llvm::StringRef after = text.substr(end - text.begin());
  if (after.consume_front("+") || after.starts_with("-")) {
    double imaginary = 0;
    const auto second = std::from_chars(after.begin(), after.end(), imaginary);
    scanner.advance(second.ptr - text.begin());
    if (second.ec != std::errc()) {
      scanner.fail_expecting("an imaginary part");
    }
    scanner.expect("j");
    return std::complex(real, imaginary);
  }
  if (std::all_of(text.begin() + 1, end, llvm::isDigit) && !text.starts_with(".")) {
    return scanner.read_integer();
  }
  scanner.advance(end - text.begin());
  return real;
}

// PyTorch lays a small tensor out as a table with a caption: `0.01 * 1 2 [ CPUFloatType{2} ]`.
std::vector<Constant> read_element_table(Scanner& scanner) {
  std::vector<Constant> elements;
  std::optional<Constant> scale;
  while (!scanner.accept("[")) {
    if (scanner.accept("(")) {  // The heading of a matrix: `(1,.,.) =`.
      scanner.read_items(")", [&] { scanner.read_word("an index"); });
      scanner.expect("=");
      scale.reset();
    } else if (const Constant number = read_number_literal(scanner); scanner.accept("*")) {
      scale = number;
    } else {
      elements.push_back(scale ? Constant((scale->to_complex() * number.to_complex()).real())
                               : number);
    }
  }
  scanner.read_word("a tensor's caption");
  scanner.expect("{");
  scanner.read_items("}", [&] { scanner.read_integer(); });
  scanner.expect("]");
  return elements;
}

// PyTorch's types may leave the strides out, and then they are row-major.
Layout layout_of_literal(TensorFacts facts) {
  const bool has_strides = facts.strides.has_value();
  facts.strides = facts.strides.value_or(Sizes());
  if (!facts.layout() || facts.algebra || facts.device == Device::CUDA) {
    fail("a tensor constant's type must give its dtype and sizes, on the cpu");
  }
  const Layout layout = facts.layout()->example();
  return has_strides ? layout : contiguous_layout(layout.dtype, layout.sizes);
}

Tensor allocate_literal(const TensorFacts& facts, std::size_t element_count) {
  const Layout layout = layout_of_literal(facts);
  if (std::cmp_not_equal(layout.numel(), element_count)) {
    fail("a tensor of shape {} has {} elements, not {}", format_shape(layout.sizes), layout.numel(),
         element_count);
  }

  const Span span = span_of(layout);
  const std::int64_t bytes = (span.end - span.begin) * element_size(layout.dtype);
  Tensor tensor = make_tensor(layout, allocate_storage(bytes), -span.begin);
  tensor->is_number = facts.is_number;
  return tensor;
}

// `<"model.weights", start, bytes, offset>`.
Tensor read_stored_tensor(Scanner& scanner, const Type& type, std::uint32_t begin) {
  if (!scanner.rest().starts_with("\"")) {
    fail_at(scanner.since(begin),
            "this constant's elements were left out of the text; pass it as an argument, or write "
            "the text with taper-opt -o");
  }
  const std::string name = scanner.read_string();
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    scanner.expect(",");
    number = scanner.read_integer();
  }
  scanner.expect(">");

  const auto [start, bytes, offset] = numbers;
  try {
    if (scanner.weights == nullptr) {
      fail("text that names a file of weights must be read from a file itself");
    }
    const Layout layout = layout_of_literal(type.facts());
    const Span span = span_of(layout);
    const std::int64_t room = bytes / element_size(layout.dtype);
    if (offset < -span.begin || offset > room || span.end > room - offset) {
      fail("this tensor does not lie within its {} bytes", bytes);
    }
    Tensor tensor = make_tensor(layout, scanner.weights->read(name, start, bytes), offset);
    tensor->is_number = type.facts().is_number;
    return tensor;
  } catch (const Error& error) {
    fail_at(scanner.since(begin), "{}", error.message());
  }
}

Tensor read_tensor_literal(Scanner& scanner, const Type& type) {
  const std::uint32_t begin = scanner.position();
  if (scanner.accept("<")) {
    return read_stored_tensor(scanner, type, begin);
  }
  std::vector<Constant> elements;
  if (scanner.accept("{")) {
    scanner.read_items("}", [&] { elements.push_back(read_number_literal(scanner)); });
  } else {
    elements = read_element_table(scanner);
  }

  try {
    Tensor tensor = allocate_literal(type.facts(), elements.size());
    auto element = elements.begin();
    for_each_element(
        tensor, [&](std::byte* address) { store_element(tensor.dtype(), address, *element++); });
    return tensor;
  } catch (const Error& error) {
    fail_at(scanner.since(begin), "{}", error.message());
  }
}

Constant read_device_literal(Scanner& scanner) {
  const std::uint32_t begin = scanner.position();
  const std::string name = scanner.read_string();
  return device_named(name, scanner.since(begin));
}

Constant read_untyped_literal(Scanner& scanner);

std::vector<Constant> read_item_literals(Scanner& scanner, llvm::StringRef closer) {
  std::vector<Constant> items;
  scanner.read_items(closer, [&] { items.push_back(read_untyped_literal(scanner)); });
  return items;
}

Constant read_dict_literal(Scanner& scanner) {
  std::vector<Dict::Entry> entries;
  scanner.read_items("}", [&] {
    Constant key = read_untyped_literal(scanner);
    scanner.expect(":");
    entries.emplace_back(std::move(key), read_untyped_literal(scanner));
  });
  return Constant::dict(entries);
}

// `object("Point", {"x": 1})`.
Constant read_object_literal(Scanner& scanner) {
  Constant object = make_object(scanner.read_string());
  scanner.expect(",");
  scanner.expect("{");
  scanner.read_items("}", [&] {
    const std::string name = scanner.read_string();
    scanner.expect(":");
    object_of(object).set(name, read_untyped_literal(scanner));
  });
  scanner.expect(")");
  return object;
}

// The first argument of `annotate(List[int], [])`, which only repeats the declared type.
void skip_annotation(Scanner& scanner) {
  const Scanner::Nesting nesting(scanner);
  scanner.read_word("a type");
  if (scanner.accept("[")) {
    scanner.read_items("]", [&] { skip_annotation(scanner); });
  }
}

// A literal that says by itself what it is.
Constant read_untyped_literal(Scanner& scanner) {
  const Scanner::Nesting nesting(scanner);
  if (scanner.rest().starts_with("\"")) {
    return scanner.read_string();
  }
  if (scanner.accept("[")) {
    return Constant::list(read_item_literals(scanner, "]"));
  }
  if (scanner.accept("(")) {
    return Constant::tuple(read_item_literals(scanner, ")"));
  }
  if (scanner.accept("{")) {
    return read_dict_literal(scanner);
  }
  if (scanner.accept_word("None")) {
    return {};
  }
  if (const llvm::StringRef word = scanner.peek_word(); word == "True" || word == "False") {
    scanner.advance(word.size());
    return word == "True";
  }
  if (is_dtype_word(scanner.peek_word()) || scanner.rest().starts_with("<")) {
    return read_tensor_literal(scanner,
                               scanner.rest().starts_with("<") ? Type() : read_type(scanner));
  }
  if (const std::uint32_t begin = scanner.position(); scanner.accept("composite(")) {
    std::vector<Constant> items;
    scanner.read_items(")", [&] { items.push_back(read_literal(scanner, {})); });
    try {
      if (items.size() != 3) {
        fail("a composite tensor has a kind, sizes and parts");
      }
      return make_composite(composite_kind(items[0].to_int()), to_shape(items[1]), items[2]);
    } catch (const Error& error) {
      fail_at(scanner.since(begin), "{}", error.message());
    }
  }
  if (scanner.allows_objects && scanner.accept("object(")) {
    return read_object_literal(scanner);
  }

  Constant value;
  if (scanner.accept("torch.device(")) {
    value = read_device_literal(scanner);
  } else if (scanner.accept("annotate(")) {
    skip_annotation(scanner);
    scanner.expect(",");
    value = read_untyped_literal(scanner);
  } else {
    return read_number_literal(scanner);
  }
  scanner.expect(")");
  return value;
}

// PyTorch prints a bool as 0 or 1, and a large whole float with no point.
Constant with_declared_numbers(Constant value, const Type& type) {
  if (value.kind() == Constant::Kind::Int) {
    const std::int64_t integer = value.to_int();
    if (type.is(TypeKind::Bool) && (integer == 0 || integer == 1)) {
      return integer == 1;
    }
    return type.is(TypeKind::Float) ? Constant(value.to_float()) : value;
  }
  if (value.kind() == Constant::Kind::List && type.is(TypeKind::List)) {
    for (Constant& item : items_of(value)) {
      item = with_declared_numbers(item, type.element());
    }
  } else if (value.kind() == Constant::Kind::Tuple && type.is(TypeKind::Tuple)) {
    for (auto [item, element] : llvm::zip(items_of(value), type.elements())) {
      item = with_declared_numbers(item, element);
    }
  }
  return value;
}

}  // namespace

std::string abridged(const Tensor& tensor) {
  constexpr std::int64_t most_in_small_tensor = 16;
  return tensor.numel() > most_in_small_tensor ? "Tensor" : "";
}

std::string print_literal(const Constant& value, const Type& type, const OmitElements& omit) {
  switch (value.kind()) {
    case Constant::Kind::None:
      return "None";
    case Constant::Kind::Bool:
      if (!type.is(TypeKind::Bool)) {
        return value.to_bool() ? "True" : "False";
      }
      [[fallthrough]];
    case Constant::Kind::Int:
      return std::to_string(value.to_int());
    case Constant::Kind::Float:
      return float_literal(value.to_float());
    case Constant::Kind::Complex: {
      const std::complex<double> number = value.to_complex();
      return fmt::format("{}{}{}j", float_literal(number.real()),
                         std::signbit(number.imag()) ? "" : "+", float_literal(number.imag()));
    }
    case Constant::Kind::Device: {
      const std::string name = string_literal(device_name(value));
      return type.is(TypeKind::Device) ? name : fmt::format("torch.device({})", name);
    }
    case Constant::Kind::String:
      return string_literal(value.to_string());
    case Constant::Kind::Tensor:
      return tensor_literal(value.to_tensor(), type, omit);
    case Constant::Kind::List:
      return fmt::format("[{}]", item_literals(value, omit));
    case Constant::Kind::Tuple:
      return fmt::format("({}{})", item_literals(value, omit),
                         items_of(value).size() == 1 ? "," : "");
    case Constant::Kind::Dict:
      return dict_literal(dict_of(value), omit);
    case Constant::Kind::Object:
      return object_literal(object_of(value), omit);
    case Constant::Kind::Opaque:
      break;
  }
  fail(ErrorKind::Unsupported, "IR text has no literal for an {}", name_of(value.kind()));
}

Constant read_literal(Scanner& scanner, const Type& type) {
  if (type.is(TypeKind::Tensor) && !is_dtype_word(scanner.peek_word()) &&
      scanner.peek_word() != "composite") {
    return read_tensor_literal(scanner, type);
  }
  if (type.is(TypeKind::Device)) {
    return read_device_literal(scanner);
  }

  return with_declared_numbers(read_untyped_literal(scanner), type);
}

}  // namespace taper::ir
