#include "ir/type_text.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "core/device_name.h"
#include "core/error.h"
#include "core/size_algebra.h"

namespace taper::ir {
namespace {

constexpr llvm::StringLiteral class_prefix = "__torch__.";

struct TypeWord {
  std::string_view word;
  TypeKind kind;
};

// The first word for a kind is the one that is printed.
constexpr auto type_words = std::to_array<TypeWord>({
    {"Any", TypeKind::Any},
    {"NoneType", TypeKind::None},
    {"bool", TypeKind::Bool},
    {"int", TypeKind::Int},
    {"float", TypeKind::Float},
    {"complex", TypeKind::Complex},
    {"Scalar", TypeKind::Number},
    {"str", TypeKind::String},
    {"Device", TypeKind::Device},
    {"None", TypeKind::None},
    {"Generator", TypeKind::Any},
});

struct DTypeWord {
  std::string_view word;
  std::optional<DType> dtype;
};

constexpr auto dtype_words = std::to_array<DTypeWord>({
    {"Tensor", std::nullopt},
    {"Bool", DType::Bool},
    {"Byte", DType::UInt8},
    {"Char", DType::Int8},
    {"Short", DType::Int16},
    {"Int", DType::Int32},
    {"Long", DType::Int64},
    {"Half", DType::Float16},
    {"BFloat16", DType::BFloat16},
    {"Float", DType::Float32},
    {"Double", DType::Float64},
    {"ComplexFloat", DType::Complex64},
    {"ComplexDouble", DType::Complex128},
});

std::string print_tensor_type(const TensorFacts& facts) {
  const std::string_view word =
      std::ranges::find(dtype_words, facts.dtype, &DTypeWord::dtype)->word;
  if (!facts.sizes && !facts.device && !facts.is_number) {
    return std::string(word);
  }

  std::vector<std::string> parts;
  if (!facts.sizes) {
    parts.emplace_back("...");
  } else {
    for (const std::optional<Size>& size : *facts.sizes) {
      parts.push_back(size ? to_string(*size) : "*");
    }
    if (facts.strides && !facts.strides->empty()) {
      parts.push_back(fmt::format("strides=[{}]", fmt::join(*facts.strides, ", ")));
    }
    if (facts.device && (facts.strides || facts.sizes->empty())) {
      parts.emplace_back("requires_grad=0");
    }
  }
  if (facts.device) {
    parts.push_back(fmt::format("device={}", name_of(*facts.device)));
  }
  if (facts.is_number) {
    parts.emplace_back("number=1");
  }
  return fmt::format("{}({})", word, llvm::join(parts, ", "));
}

std::string print_tuple_type(const Type& type) {
  if (type.fields().empty() && type.name().empty()) {
    return fmt::format("({})", print_types(type.elements()));
  }
  std::vector<std::string> fields;
  for (const auto& [field, element] : llvm::zip(type.fields(), type.elements())) {
    fields.push_back(fmt::format("{} : {}", field, print_type(element)));
  }
  const std::string name = type.name().empty() ? "" : fmt::format("<{}>", type.name());
  return fmt::format("NamedTuple{}({})", name, llvm::join(fields, ", "));
}

// An int, or an expression such as `2*n + 1`. No pass computes with one that was read from text, so
// it is kept as one variable of that name.
Size read_size(Scanner& scanner, std::shared_ptr<SizeAlgebra>& algebra) {
  int depth = 0;
  const llvm::StringRef text = scanner.rest().take_while([&](char next) {
    depth += static_cast<int>(next == '(') - static_cast<int>(next == ')');
    return depth >= 0 && (is_word_character(next) || llvm::StringRef("()*/+- ").contains(next));
  });
  if (llvm::none_of(text, [](char next) { return llvm::isAlpha(next) || next == '_'; })) {
    return scanner.read_integer();
  }
  scanner.advance(text.size());
  algebra = algebra ? algebra : std::make_shared<SizeAlgebra>();
  const llvm::ArrayRef<SizeAlgebra::Atom> atoms = algebra->atoms();
  const auto* known = std::ranges::find(atoms, text.rtrim().str(), &SizeAlgebra::Atom::name);
  return known != atoms.end() ? known->size : algebra->variable(text.rtrim().str(), 1);
}

void read_tensor_fact(Scanner& scanner, TensorFacts& facts, std::shared_ptr<SizeAlgebra>& algebra) {
  const auto accept_key = [&](llvm::StringRef key) {
    const bool is_key =
        scanner.rest().drop_front(scanner.peek_word().size()).ltrim().starts_with("=");
    return is_key && scanner.accept_word(key) && (scanner.expect("="), true);
  };
  const std::uint32_t begin = scanner.position();

  if (accept_key("strides")) {
    facts.strides.emplace();
    scanner.expect("[");
    scanner.read_items("]", [&] { facts.strides->push_back(read_size(scanner, algebra)); });
  } else if (accept_key("requires_grad")) {
    scanner.read_integer();
  } else if (accept_key("device")) {
    std::string name = scanner.read_word("a device").str();
    if (scanner.accept(":")) {
      name += fmt::format(":{}", scanner.read_integer());
    }
    // Nothing is known of a tensor that was traced on a device that Taper lacks.
    const std::string_view type = device_type(device_named(name, scanner.since(begin)));
    if (type == "cpu" || type == "cuda") {
      facts.device = type == "cpu" ? Device::CPU : Device::CUDA;
    }
  } else if (accept_key("number")) {
    facts.is_number = scanner.read_integer() != 0;
  } else if (!facts.sizes) {
    scanner.fail_expecting("'device'");
  } else if (scanner.accept("*")) {
    facts.sizes->emplace_back();
  } else if (scanner.accept("SS(")) {  // A symbolic size.
    scanner.read_integer();
    scanner.expect(")");
    facts.sizes->emplace_back();
  } else {
    facts.sizes->emplace_back(read_size(scanner, algebra));
  }
}

// The passes compute with these sizes as they would with a real tensor's.
void check_tensor_facts(const TensorFacts& facts) {
  Shape sizes;
  if (facts.sizes) {
    for (const std::optional<Size>& size : *facts.sizes) {
      sizes.push_back(size.value_or(1).example());
    }
  }
  check_sizes(sizes);
  if (facts.strides && (!facts.sizes || facts.strides->size() != sizes.size())) {
    fail("a tensor type needs one stride for each size");
  }
  if (facts.strides) {
    span_of(Layout{facts.dtype.value_or(DType::Float32), sizes, examples_of(*facts.strides)});
  }
  if (facts.is_number && !sizes.empty()) {
    fail("a tensor that stands for a number has no dimensions");
  }
}

Type read_tensor_type(Scanner& scanner, std::optional<DType> dtype, std::uint32_t begin) {
  TensorFacts facts{dtype};
  if (scanner.accept("(")) {
    if (scanner.accept("...")) {
      scanner.accept(",");
    } else {
      facts.sizes.emplace();
    }
    std::shared_ptr<SizeAlgebra> algebra;
    scanner.read_items(")", [&] { read_tensor_fact(scanner, facts, algebra); });
    facts.algebra = std::move(algebra);
  }
  if (facts.sizes && facts.sizes->empty() && !facts.strides) {
    facts.strides.emplace();
  }

  try {
    check_tensor_facts(facts);
  } catch (const Error& error) {
    fail_at(scanner.since(begin), "{}", error.message());
  }
  return facts == TensorFacts{} ? Type(TypeKind::Tensor) : Type::tensor(std::move(facts));
}

std::vector<Type> read_type_list(Scanner& scanner) {
  std::vector<Type> types;
  scanner.expect("(");
  scanner.read_items(")", [&] { types.push_back(read_type(scanner)); });
  return types;
}

// PyTorch shows a field's default, with no quotes if it is a string. It is no part of the type.
void skip_field_default(Scanner& scanner) {
  int depth = 0;
  const auto ends_field = [&](char character) {
    const bool is_end = depth == 0 && (character == ',' || character == ')');
    depth += static_cast<int>(character == '(' || character == '[');
    depth -= static_cast<int>(character == ')' || character == ']');
    return is_end || character == '\n';
  };
  scanner.advance(scanner.rest().take_until(ends_field).size());
}

Type read_named_tuple_type(Scanner& scanner) {
  std::string name;
  if (scanner.accept("<")) {
    name = scanner.read_word("a name");
    scanner.expect(">");
  }
  std::vector<std::string> fields;
  std::vector<Type> elements;
  scanner.expect("(");
  scanner.read_items(")", [&] {
    fields.push_back(scanner.read_word("a field").str());
    scanner.expect(":");
    elements.push_back(read_type(scanner));
    if (scanner.accept("=")) {
      skip_field_default(scanner);
    }
  });
  return Type::named_tuple(std::move(name), std::move(fields), std::move(elements));
}

// A type without the `?` and `[]` that may follow it.
Type read_base_type(Scanner& scanner) {
  if (scanner.rest().starts_with("(")) {
    return Type::tuple(read_type_list(scanner));
  }
  const std::uint32_t begin = scanner.position();
  const std::string_view word = scanner.read_word("a type");

  if (const auto* row = std::ranges::find(type_words, word, &TypeWord::word);
      row != type_words.end()) {
    return row->kind;
  }
  if (const auto* row = std::ranges::find(dtype_words, word, &DTypeWord::word);
      row != dtype_words.end()) {
    return read_tensor_type(scanner, row->dtype, begin);
  }
  if (word.starts_with(class_prefix)) {
    return Type::class_named(std::string(word.substr(class_prefix.size())));
  }
  if (word == "NamedTuple") {
    return read_named_tuple_type(scanner);
  }
  if (word == "Dict" || word == "Union") {
    const std::vector<Type> types = read_type_list(scanner);
    if (word == "Dict" ? types.size() != 2 : types.empty()) {
      fail_at(scanner.since(begin), "a {} cannot be made of {} types", word, types.size());
    }
    return word == "Dict" ? Type::dict(types[0], types[1]) : Type::union_of(types);
  }
  if (word == "Enum") {
    fail_at(scanner.since(begin),
            "PyTorch's text leaves out an enum's members; give Taper the Python source");
  }
  fail_at(scanner.since(begin), "unknown type '{}'", word);
}

std::size_t type_depth(const Type& type) {
  std::size_t deepest = 0;
  for (const Type& element : type.elements()) {
    deepest = std::max(deepest, type_depth(element) + 1);
  }
  return deepest;
}

}  // namespace

std::string print_type(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Tensor:
      return print_tensor_type(type.facts());
    case TypeKind::List:
      return print_type(type.element()) + "[]";
    case TypeKind::Tuple:
      return print_tuple_type(type);
    case TypeKind::Dict:
      return fmt::format("Dict({})", print_types(type.elements()));
    case TypeKind::Union:
      return type.elements().size() == 2 && type.element(1).is(TypeKind::None)
                 ? print_type(type.element(0)) + "?"
                 : fmt::format("Union({})", print_types(type.elements()));
    case TypeKind::Class:
      return class_prefix.str() + type.name();
    case TypeKind::Variable:
      return type.name();
    default:
      return std::string(std::ranges::find(type_words, type.kind(), &TypeWord::kind)->word);
  }
}

std::string print_types(llvm::ArrayRef<Type> types) {
  std::vector<std::string> texts;
  std::ranges::transform(types, std::back_inserter(texts), print_type);
  return llvm::join(texts, ", ");
}

Type read_type(Scanner& scanner) {
  constexpr std::size_t max_depth = 100;
  const Scanner::Nesting nesting(scanner);
  const std::uint32_t begin = scanner.position();

  Type type = read_base_type(scanner);
  while (type_depth(type) <= max_depth) {
    if (scanner.accept("[]")) {
      type = Type::list(type);
    } else if (scanner.accept("?")) {
      type = Type::optional(type);
    } else {
      return type;
    }
  }
  fail_at(scanner.since(begin), "this type is nested more than {} deep", max_depth);
}

bool is_dtype_word(std::string_view word) {
  return std::ranges::find(dtype_words, word, &DTypeWord::word) != dtype_words.end();
}

taper::Value device_named(llvm::StringRef name, const Location& location) {
  const std::optional<taper::Value> device = parse_device(name);
  if (!device) {
    fail_at(location, "unknown device {}", string_literal(name));
  }
  return *device;
}

}  // namespace taper::ir
