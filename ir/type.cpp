#include "ir/type.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "core/dict.h"
#include "core/size_algebra.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "ir/kept_types.h"

namespace taper::ir {

struct Type::Parts {
  std::vector<Type> elements{};
  std::string name{};
  std::vector<std::string> fields{};
  TensorFacts facts{};

  bool operator==(const Parts&) const = default;
};

namespace {

template <typename Fact>
std::optional<Fact> if_equal(const std::optional<Fact>& left, const std::optional<Fact>& right) {
  return left == right ? left : std::nullopt;
}

TensorFacts common_facts(const TensorFacts& left, const TensorFacts& right) {
  if (left.is_number != right.is_number) {
    return {};
  }
  TensorFacts common{if_equal(left.dtype, right.dtype), if_equal(left.device, right.device)};
  if (left.sizes && right.sizes && left.sizes->size() == right.sizes->size()) {
    common.sizes.emplace();
    for (const auto& [first, second] : llvm::zip(*left.sizes, *right.sizes)) {
      common.sizes->push_back(if_equal(first, second));
    }
    common.strides = if_equal(left.strides, right.strides);
  }
  common.is_number = left.is_number;
  common.algebra = left.algebra == right.algebra ? left.algebra : nullptr;
  return common;
}

template <typename Transform>
std::vector<Type> map_elements(const Type& type, Transform transform) {
  std::vector<Type> result;
  std::ranges::transform(type.elements(), std::back_inserter(result), transform);
  return result;
}

Type type_of_items(llvm::ArrayRef<taper::Value> items, TypeKind if_empty) {
  check_stack();
  Type type = items.empty() ? Type(if_empty) : type_of(items.front());
  for (const taper::Value& item : items.drop_front(items.empty() ? 0 : 1)) {
    type = join(type, type_of(item));
  }
  return type;
}

// Whether a list or a dict has this type, which is of its kind.
bool holds_only(const taper::Value& container, const Type& type) {
  if (is_view_of_any(type)) {
    return true;
  }
  if (const std::optional<bool> answer = has_kept_type(container, type)) {
    return *answer;
  }
  if (type.is(TypeKind::List)) {
    return std::ranges::all_of(items_of(container), [&](const taper::Value& item) {
      return has_type(item, type.element());
    });
  }
  return std::ranges::all_of(dict_of(container), [&](const Dict::Entry& entry) {
    return has_type(entry.first, type.element(0)) && has_type(entry.second, type.element(1));
  });
}

std::string annotations_of(llvm::ArrayRef<Type> types) {
  std::vector<std::string> names;
  std::ranges::transform(types, std::back_inserter(names), annotation_of);
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::optional<SizedLayout> TensorFacts::layout() const {
  if (!dtype || !sizes || !strides || llvm::is_contained(*sizes, std::nullopt)) {
    return std::nullopt;
  }
  SizedLayout result{*dtype, {}, *strides};
  for (const std::optional<Size>& size : *sizes) {
    result.sizes.push_back(*size);
  }
  return result;
}

TensorFacts facts_of(const SizedLayout& layout, Device device, bool is_number) {
  TensorFacts facts{layout.dtype, device, {}, layout.strides, is_number};
  facts.sizes.emplace(layout.sizes.begin(), layout.sizes.end());
  for (const Size size : llvm::concat<const Size>(layout.sizes, layout.strides)) {
    if (!size.is_constant() && !facts.algebra) {
      facts.algebra = size.form()->algebra->shared_from_this();
    }
  }
  return facts;
}

TensorFacts facts_of(const Tensor& tensor) {
  return tensor->kind == TensorKind::Dense
             ? facts_of(sized(tensor_of(tensor)), tensor->device, tensor->is_number)
             : TensorFacts();
}

Type::Type(TypeKind kind, Parts parts)
    : kind_(kind), parts_(std::make_shared<const Parts>(std::move(parts))) {}

Type Type::tensor(TensorFacts facts) {
  return {TypeKind::Tensor, {.facts = std::move(facts)}};
}
Type Type::list(Type element) {
  return {TypeKind::List, {{std::move(element)}}};
}
Type Type::tuple(std::vector<Type> elements) {
  return {TypeKind::Tuple, {std::move(elements)}};
}
Type Type::optional(Type type) {
  return union_of({std::move(type), TypeKind::None});
}
Type Type::class_named(std::string name) {
  return {TypeKind::Class, {.name = std::move(name)}};
}
Type Type::variable(std::string name) {
  return {TypeKind::Variable, {.name = std::move(name)}};
}

Type Type::named_tuple(std::string name, std::vector<std::string> fields,
                       std::vector<Type> elements) {
  return {TypeKind::Tuple, {std::move(elements), std::move(name), std::move(fields)}};
}

Type Type::dict(Type key, Type value) {
  return {TypeKind::Dict, {{std::move(key), std::move(value)}}};
}

Type Type::union_of(llvm::ArrayRef<Type> members) {
  std::vector<Type> kept;
  for (const Type& member : members) {
    for (const Type& refined : members_of(member)) {
      const Type type = without_facts(refined);
      if (std::ranges::none_of(kept, [&](const Type& other) { return is_subtype(type, other); })) {
        std::erase_if(kept, [&](const Type& other) { return is_subtype(other, type); });
        kept.push_back(type);
      }
    }
  }
  std::ranges::stable_partition(kept, [](const Type& type) { return !type.is(TypeKind::None); });
  return kept.size() == 1 ? kept.front() : Type(TypeKind::Union, {std::move(kept)});
}

const Type::Parts& Type::parts() const {
  static const Parts none;
  return parts_ ? *parts_ : none;
}

llvm::ArrayRef<Type> Type::elements() const {
  return parts().elements;
}
const std::string& Type::name() const {
  return parts().name;
}
llvm::ArrayRef<std::string> Type::fields() const {
  return parts().fields;
}
const TensorFacts& Type::facts() const {
  return parts().facts;
}

bool Type::operator==(const Type& other) const {
  if (kind_ != other.kind_) {
    return false;
  }
  if (kind_ == TypeKind::Union) {
    return elements().size() == other.elements().size() &&
           std::ranges::all_of(elements(), [&](const Type& member) {
             return llvm::is_contained(other.elements(), member);
           });
  }
  return parts_ == other.parts_ || parts() == other.parts();
}

bool is_subtype(const Type& type, const Type& super) {
  if (type.is(TypeKind::Union)) {
    return std::ranges::all_of(type.elements(),
                               [&](const Type& member) { return is_subtype(member, super); });
  }
  switch (super.kind()) {
    case TypeKind::Any:
      return true;
    case TypeKind::Union:
      return std::ranges::any_of(super.elements(),
                                 [&](const Type& member) { return is_subtype(type, member); });
    case TypeKind::Number:
      return type.kind() >= TypeKind::Bool && type.kind() <= TypeKind::Number;
    case TypeKind::Tensor:
      return type.is(TypeKind::Tensor) &&
             common_facts(type.facts(), super.facts()) == super.facts();
    case TypeKind::Tuple:
      return type.is(TypeKind::Tuple) && (super.name().empty() || type.name() == super.name()) &&
             std::ranges::equal(type.elements(), super.elements(), is_subtype);
    default:
      return type == super || without_facts(type) == without_facts(super);
  }
}

Type join(const Type& left, const Type& right) {
  if (is_subtype(right, left)) {
    return left;
  }
  if (is_subtype(left, right)) {
    return right;
  }
  if (left.is(TypeKind::Tensor) && right.is(TypeKind::Tensor)) {
    return Type::tensor(common_facts(left.facts(), right.facts()));
  }
  if (left.is(TypeKind::Tuple) && right.is(TypeKind::Tuple) && left.name() == right.name() &&
      left.elements().size() == right.elements().size()) {
    std::vector<Type> elements;
    std::ranges::transform(left.elements(), right.elements(), std::back_inserter(elements), join);
    return Type::named_tuple(left.name(), left.fields(), std::move(elements));
  }
  return Type::union_of({left, right});
}

llvm::ArrayRef<Type> members_of(const Type& type) {
  return type.is(TypeKind::Union) ? type.elements() : llvm::ArrayRef(type);
}

const Type* member_of_kind(const Type& type, TypeKind kind) {
  const llvm::ArrayRef<Type> members = members_of(type);
  return std::ranges::count(members, kind, &Type::kind) == 1
             ? std::ranges::find(members, kind, &Type::kind)
             : nullptr;
}

bool is_optional(const Type& type) {
  return type.is(TypeKind::Union) && !type.elements().empty() &&
         type.elements().back().is(TypeKind::None);
}

Type without_none(const Type& type) {
  return is_optional(type) ? Type::union_of(type.elements().drop_back()) : type;
}

Type without_facts(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Tensor:
      return TypeKind::Tensor;
    case TypeKind::List:
      return mentions(type, TypeKind::Tensor) ? Type::list(without_facts(type.element())) : type;
    case TypeKind::Dict:
      return Type::dict(without_facts(type.element(0)), without_facts(type.element(1)));
    case TypeKind::Tuple:
      return Type::named_tuple(type.name(), type.fields(), map_elements(type, without_facts));
    default:
      return type;
  }
}

NestedLists nested_lists_of(const Type& type) {
  std::size_t rank = 0;
  const Type* element = &type;
  for (; element->is(TypeKind::List); element = &element->element()) {
    ++rank;
  }
  return {rank, *element};
}

bool mentions(const Type& type, TypeKind kind) {
  return type.is(kind) || std::ranges::any_of(type.elements(), [&](const Type& element) {
           return mentions(element, kind);
         });
}

Type type_of(const taper::Value& value) {
  using Kind = taper::Value::Kind;
  switch (value.kind()) {
    case Kind::None:
      return TypeKind::None;
    case Kind::Bool:
      return TypeKind::Bool;
    case Kind::Int:
      return TypeKind::Int;
    case Kind::Float:
      return TypeKind::Float;
    case Kind::Complex:
      return TypeKind::Complex;
    case Kind::Device:
      return TypeKind::Device;
    case Kind::String:
      return TypeKind::String;
    case Kind::Tensor:
      return TypeKind::Tensor;
    case Kind::List:
      return Type::list(type_of_items(items_of(value), TypeKind::Tensor));
    case Kind::Tuple: {
      check_stack();
      std::vector<Type> elements;
      std::ranges::transform(items_of(value), std::back_inserter(elements), type_of);
      return Type::tuple(std::move(elements));
    }
    case Kind::Dict: {
      std::vector<taper::Value> keys;
      std::vector<taper::Value> values;
      for (const auto& [key, item] : dict_of(value)) {
        keys.push_back(key);
        values.push_back(item);
      }
      return Type::dict(type_of_items(keys, TypeKind::String),
                        type_of_items(values, TypeKind::Tensor));
    }
    case Kind::Object:
      return Type::class_named(object_of(value).class_name);
    case Kind::Opaque:
      break;
  }
  return TypeKind::Any;
}

bool has_type(const taper::Value& value, const Type& type) {
  using Kind = taper::Value::Kind;
  switch (type.kind()) {
    case TypeKind::Any:
    case TypeKind::Variable:
      return true;
    case TypeKind::Number:
      return is_number(value);
    case TypeKind::Union:
      return std::ranges::any_of(type.elements(),
                                 [&](const Type& member) { return has_type(value, member); });
    case TypeKind::List:
      return value.kind() == Kind::List && holds_only(value, type);
    case TypeKind::Tuple:
      return value.kind() == Kind::Tuple &&
             std::ranges::equal(items_of(value), type.elements(), has_type);
    case TypeKind::Dict:
      return value.kind() == Kind::Dict && holds_only(value, type);
    case TypeKind::Class:
      return value.kind() == Kind::Object && object_of(value).class_name == type.name();
    default:
      return value.kind() <= Kind::Tensor && type_of(value).is(type.kind());
  }
}

std::string annotation_of(const Type& type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Any", "None", "bool", "int", "float", "complex", "Number", "str", "Device", "Tensor",
       "List", "Tuple", "Dict", "Union"});
  if (!type.name().empty()) {
    return type.name();
  }
  if (type.is(TypeKind::Union) && type.elements().size() == 2 &&
      type.element(1).is(TypeKind::None)) {
    return fmt::format("Optional[{}]", annotation_of(type.element(0)));
  }
  const std::string_view name = names[static_cast<std::size_t>(type.kind())];
  return type.kind() <= TypeKind::Tensor
             ? std::string(name)
             : fmt::format("{}[{}]", name, annotations_of(type.elements()));
}

}  // namespace taper::ir
