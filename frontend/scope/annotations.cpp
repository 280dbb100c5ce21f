#include "frontend/scope/annotations.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringExtras.h>

#include "frontend/scope/classes.h"
#include "frontend/syntax/parser.h"

namespace taper::frontend {
namespace {

using ir::Type;
using ir::TypeKind;

struct PlainType {
  std::string_view name;
  TypeKind kind;
  std::string_view spelling{};
};

// By the last part of the name, since each has many homes: `torch.Tensor`, `torch.nn.Tensor`.
constexpr auto plain_types = std::to_array<PlainType>({
    {"Tensor", TypeKind::Tensor},
    {"int", TypeKind::Int},
    {"float", TypeKind::Float},
    {"bool", TypeKind::Bool},
    {"complex", TypeKind::Complex},
    {"str", TypeKind::String},
    {"Any", TypeKind::Any},
    {"object", TypeKind::Any},
    {"Generator", TypeKind::Any},
    {"NoneType", TypeKind::None},
    {"NoReturn", TypeKind::None},
    {"Number", TypeKind::Number},
    {"number", TypeKind::Number},
    {"Scalar", TypeKind::Number},
    {"SymInt", TypeKind::Int, "SymInt"},
    {"dtype", TypeKind::Int, "ScalarType"},
    {"_dtype", TypeKind::Int, "ScalarType"},
    {"layout", TypeKind::Int},
    {"memory_format", TypeKind::Int},
    {"device", TypeKind::Device},
    {"Device", TypeKind::Device},
    {"Parameter", TypeKind::Tensor},
    {"TensorLike", TypeKind::Tensor},
    {"TensorLikeType", TypeKind::Tensor},
    {"NumberType", TypeKind::Number},
    {"IntLike", TypeKind::Int},
    {"FloatLike", TypeKind::Float},
    {"SymFloat", TypeKind::Float},
});

enum class Generic : std::uint8_t { List, Dict, Tuple, Optional, Union, Literal, Annotated, Same };

struct GenericType {
  std::string_view name;
  Generic generic;
  std::size_t arity;  // Zero for any number.
};

constexpr auto generic_types = std::to_array<GenericType>({
    {"List", Generic::List, 1},
    {"list", Generic::List, 1},
    {"Sequence", Generic::List, 1},
    {"Iterable", Generic::List, 1},
    {"Dict", Generic::Dict, 2},
    {"dict", Generic::Dict, 2},
    {"OrderedDict", Generic::Dict, 2},
    {"Tuple", Generic::Tuple, 0},
    {"tuple", Generic::Tuple, 0},
    {"Optional", Generic::Optional, 1},
    {"Union", Generic::Union, 0},
    {"Literal", Generic::Literal, 0},
    {"Annotated", Generic::Annotated, 0},
    {"Final", Generic::Same, 1},
    {"InitVar", Generic::Same, 1},
    {"ClassVar", Generic::Same, 1},
    {"Future", Generic::Same, 1},  // `fork` runs its function at once.
});

constexpr std::array<std::string_view, 2> literal_spellings = {"Literal[False]", "Literal[True]"};

ir::Parameter unnamed(Type type, std::string_view spelling = {}) {
  return {.type = std::move(type), .spelling = std::string(spelling)};
}

bool fits_budget(const Type& type, std::size_t depth, std::size_t& budget) {
  if (depth == 0 || budget == 0) {
    return false;
  }
  --budget;
  return std::ranges::all_of(
      type.elements(), [&](const Type& part) { return fits_budget(part, depth - 1, budget); });
}

class AnnotationReader {
 public:
  AnnotationReader(ModuleScope& scope, SyntaxTree& tree) : scope_(scope), tree_(tree) {}

  ir::Parameter read(const Expression& annotation) {
    const Nesting nesting = scope_.nest(tree_.locate(annotation.span));
    if (++size_ > max_type_size) {
      fail_at(tree_.locate(annotation.span), "this type has more than {} parts", max_type_size);
    }
    if (annotation.is_string()) {
      return read(parse_fragment(tree_, inside_quotes(annotation.span)));
    }
    if (annotation.is(ExpressionKind::Literal) && annotation.literal.is_none()) {
      return unnamed(TypeKind::None);
    }
    if (annotation.is(ExpressionKind::Binary) && annotation.symbol == TokenKind::Bar) {
      return read_union(annotation.operands);
    }
    return annotation.is(ExpressionKind::Subscript) ? read_generic(annotation)
                                                    : read_name(annotation);
  }

 private:
  [[noreturn]] void refuse(const Expression& annotation, std::string_view problem) const {
    fail_at(tree_.locate(annotation.span), "'{}' {}", tree_.text(annotation.span), problem);
  }

  Span inside_quotes(Span span) const {
    const llvm::StringRef text = tree_.text(span);
    const llvm::StringRef inside = text.drop_front(text.find_first_of("'\"")).trim(text.back());
    const auto begin = static_cast<std::uint32_t>(span.begin + (inside.begin() - text.begin()));
    return {begin, static_cast<std::uint32_t>(begin + inside.size())};
  }

  ir::Parameter read_name(const Expression& annotation) {
    const Global global = scope_.resolve(annotation).value_or(Unreadable{});
    if (Class* const* named = std::get_if<Class*>(&global)) {
      return unnamed(read_class(**named).type);
    }
    if (ModuleConstant* const* alias = std::get_if<ModuleConstant*>(&global)) {
      AnnotationReader reader((*alias)->home, (*alias)->home.tree());
      reader.size_ = size_;
      ir::Parameter result = reader.read(*(*alias)->expression);
      size_ = reader.size_;
      return result;
    }

    if (const auto* unreadable = std::get_if<Unreadable>(&global);
        unreadable && unreadable->error) {
      throw Error(*unreadable->error);
    }

    const std::string path = scope_.path_of(annotation);
    const std::string_view name = last_part(path);
    if (const auto* row = std::ranges::find(plain_types, name, &PlainType::name);
        row != plain_types.end()) {
      return unnamed(row->kind, row->spelling);
    }
    if (path.starts_with("torch.") && name.ends_with("Tensor")) {
      return unnamed(TypeKind::Tensor);  // `torch.LongTensor` promises nothing more.
    }
    if (name == "Size" || name == "ShapeType" || name == "TensorSequenceType") {
      return unnamed(Type::list(name.starts_with("Tensor") ? TypeKind::Tensor : TypeKind::Int));
    }
    if (name == "PackedSequence") {
      const Type indices = Type::optional(TypeKind::Tensor);
      return unnamed(Type::named_tuple(
          "PackedSequence", {"data", "batch_sizes", "sorted_indices", "unsorted_indices"},
          {TypeKind::Tensor, TypeKind::Tensor, indices, indices}));
    }
    // `_size_2_t` and `_ratio_3_t`.
    if (llvm::StringRef count = name;
        path.starts_with("torch.nn.common_types.") && count.consume_back("_t") &&
        (count.consume_front("_size_") || count.consume_front("_ratio_"))) {
      ir::Parameter list =
          unnamed(Type::list(name.starts_with("_size") ? TypeKind::Int : TypeKind::Float));
      list.list_size = count.size() == 1 ? std::clamp(count.front() - '0', 1, 8) : 1;
      return list;
    }
    refuse(annotation, std::ranges::count(generic_types, name, &GenericType::name) > 0
                           ? "needs the types that it holds, as in List[int]"
                           : "is not a type that TorchScript has");
  }

  ir::Parameter read_union(Expressions members) {
    std::vector<Type> types;
    std::string spelling;
    for (const Expression* member : members) {
      const ir::Parameter part = read(*member);
      types.push_back(part.type);
      spelling = spelling.empty() && !required_literal(part) ? part.spelling : spelling;
    }
    return unnamed(Type::union_of(types), spelling);
  }

  ir::Parameter read_generic(const Expression& annotation) {
    const std::string path = scope_.path_of(annotation[0]);
    const std::vector<const Expression*> arguments = annotation[1].items();
    if (llvm::StringRef size = last_part(path); size.consume_front("BroadcastingList")) {
      ir::Parameter list = unnamed(Type::list(read(annotation[1]).type));
      size.getAsInteger(10, list.list_size);
      list.list_size = std::clamp(list.list_size, 1, 8);
      return list;
    }

    const auto* row = std::ranges::find(generic_types, last_part(path), &GenericType::name);
    if (row == generic_types.end()) {
      refuse(annotation[0], "is not a type that TorchScript has");
    }
    if (row->arity != 0 ? arguments.size() != row->arity
                        : arguments.empty() && row->generic != Generic::Tuple) {
      refuse(annotation, "has the wrong number of types in its brackets");
    }
    return apply(row->generic, arguments);
  }

  ir::Parameter apply(Generic generic, Expressions arguments) {
    switch (generic) {
      case Generic::List:
        return list_of(*arguments[0]);
      case Generic::Dict:
        return unnamed(Type::dict(read(*arguments[0]).type, read(*arguments[1]).type));
      case Generic::Tuple:
        return read_tuple(arguments);
      case Generic::Optional: {
        ir::Parameter result = read(*arguments[0]);
        result.type = Type::optional(result.type);
        return result;
      }
      case Generic::Union:
        return read_union(arguments);
      case Generic::Literal:
        return read_literals(arguments);
      case Generic::Annotated:
        return read_annotated(arguments);
      case Generic::Same:
        break;
    }
    return read(*arguments[0]);
  }

  ir::Parameter list_of(const Expression& element) {
    const ir::Parameter item = read(element);
    return unnamed(Type::list(item.type), required_literal(item) ? "" : item.spelling);
  }

  ir::Parameter read_tuple(Expressions arguments) {
    if (arguments.size() == 2 && arguments[1]->is(ExpressionKind::Ellipsis)) {
      return list_of(*arguments[0]);  // A tuple's length is part of its type.
    }
    std::vector<Type> types;
    std::vector<std::string> spellings;
    for (const Expression* argument : arguments) {
      const ir::Parameter part = read(*argument);
      types.push_back(part.type);
      spellings.push_back(required_literal(part) ? "" : part.spelling);
    }
    const bool is_plain = std::ranges::all_of(spellings, &std::string::empty);
    return unnamed(Type::tuple(std::move(types)), is_plain ? "" : llvm::join(spellings, ","));
  }

  ir::Parameter read_literals(Expressions arguments) {
    std::vector<Type> types;
    for (const Expression* argument : arguments) {
      if (!argument->is(ExpressionKind::Literal)) {
        refuse(*argument, "is not a literal");
      }
      types.push_back(ir::type_of(argument->literal));
    }
    const bool is_flag = types.size() == 1 && types.front().is(TypeKind::Bool);
    return unnamed(Type::union_of(types),
                   is_flag ? literal_spellings[arguments[0]->literal.to_int()] : "");
  }

  ir::Parameter read_annotated(Expressions arguments) {
    ir::Parameter result = read(*arguments[0]);
    const std::string note =
        arguments.back()->is_string() ? arguments.back()->literal.to_string() : "";
    if (note == "Scalar") {
      return unnamed(TypeKind::Number, note);
    }
    result.spelling = note == "SymInt" ? note : result.spelling;
    return result;
  }

  ModuleScope& scope_;
  SyntaxTree& tree_;
  std::size_t size_ = 0;
};

}  // namespace

ir::Parameter read_annotation(ModuleScope& scope, SyntaxTree& tree, const Expression& annotation) {
  return AnnotationReader(scope, tree).read(annotation);
}

std::optional<bool> required_literal(const ir::Parameter& parameter) {
  return llvm::is_contained(literal_spellings, parameter.spelling)
             ? std::optional(parameter.spelling == literal_spellings[1])
             : std::nullopt;
}

void check_type_size(const ir::Type& type, const Location& location) {
  std::size_t budget = max_type_size;
  if (!fits_budget(type, max_syntax_depth, budget)) {
    fail_at(location, "this type has more than {} parts, or nests more than {} deep", max_type_size,
            max_syntax_depth);
  }
}

}  // namespace taper::frontend
