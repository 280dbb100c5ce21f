// The static types of TorchScript.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "core/sized_layout.h"
#include "taper/value.h"

namespace taper::ir {

enum class TypeKind : std::uint8_t {
  Any,
  None,
  Bool,
  Int,  ///< Also dtypes, layouts and memory formats.
  Float,
  Complex,
  Number,  ///< `Scalar` in schemas: a bool, an int, a float or a complex.
  String,
  Device,
  Tensor,
  List,
  Tuple,
  Dict,
  Union,     ///< `Optional[T]` is the union of `T` and `None`.
  Class,     ///< Known by its name alone; the front end holds its members.
  Variable,  ///< `t` in a generic schema.
};

/// What is known of a tensor before the program runs.
struct TensorFacts {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  /// Present when the rank is known.
  std::optional<std::vector<std::optional<Size>>> sizes{};
  std::optional<Sizes> strides{};
  bool is_number = false;  ///< As in `TensorImpl`.
  /// Set if a size or a stride varies.
  std::shared_ptr<const SizeAlgebra> algebra{};

  /// Present when the dtype, the sizes and the strides are all known.
  std::optional<SizedLayout> layout() const;

  bool operator==(const TensorFacts&) const = default;
};

TensorFacts facts_of(const SizedLayout& layout, Device device, bool is_number = false);
TensorFacts facts_of(const Tensor& tensor);

/// An immutable type that is cheap to copy and compares by structure.
class Type {
 public:
  /// For the kinds from `Any` to `Tensor`.
  Type(TypeKind kind = TypeKind::Any) : kind_(kind) {}

  static Type tensor(TensorFacts facts);
  static Type list(Type element);
  static Type tuple(std::vector<Type> elements);
  /// An operator's named results have fields but no name.
  static Type named_tuple(std::string name, std::vector<std::string> fields,
                          std::vector<Type> elements);
  static Type dict(Type key, Type value);
  static Type optional(Type type);
  /// Flattens unions and drops a member that another one covers. One member is no union.
  static Type union_of(llvm::ArrayRef<Type> members);
  static Type class_named(std::string name);
  static Type variable(std::string name);

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }

  /// A list's element, a dict's key and value, a tuple's elements or a union's members.
  llvm::ArrayRef<Type> elements() const;
  const Type& element(std::size_t index = 0) const { return elements()[index]; }

  /// Of a class, a named tuple or a variable; otherwise empty.
  const std::string& name() const;
  llvm::ArrayRef<std::string> fields() const;
  const TensorFacts& facts() const;

  bool operator==(const Type& other) const;

 private:
  struct Parts;
  Type(TypeKind kind, Parts parts);
  const Parts& parts() const;

  TypeKind kind_;
  std::shared_ptr<const Parts> parts_;
};

/// Whether every value of `type` is one of `super`. Lists and dicts are invariant, though blind to
/// tensor facts. Bool is a `Number` but no `Int`.
bool is_subtype(const Type& type, const Type& super);

/// The narrowest type that covers both: their common tensor facts, or else their union.
Type join(const Type& left, const Type& right);

/// A union's members; any other type is its own only member.
llvm::ArrayRef<Type> members_of(const Type& type);

/// The only member that is of this kind, or null: `List[int]` in `Optional[List[int]]`.
const Type* member_of_kind(const Type& type, TypeKind kind);

/// Whether the type has None among other members.
bool is_optional(const Type& type);

/// `T` for `Optional[T]`; any other type unchanged.
Type without_none(const Type& type);

/// The type with nothing known about the tensors in it.
Type without_facts(const Type& type);

/// How many lists enclose `element`, which is no list: 2 and `int` for `List[List[int]]`.
struct NestedLists {
  std::size_t rank;
  Type element;
};
NestedLists nested_lists_of(const Type& type);

/// Whether the type is of this kind, or holds one that is at any depth.
bool mentions(const Type& type, TypeKind kind);

/// The value's type, with no tensor facts. Empty containers hold tensors, as in TorchScript.
Type type_of(const taper::Value& value);

/// Whether the value has the type, ignoring tensor facts.
bool has_type(const taper::Value& value, const Type& type);

/// As an annotation spells it, for messages: `Optional[List[int]]`.
std::string annotation_of(const Type& type);

}  // namespace taper::ir
