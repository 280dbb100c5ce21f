#include "frontend/exported/values.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "core/format.h"
#include "frontend/archive/zip_reader.h"
#include "frontend/scope/dialect.h"

namespace taper::frontend {
namespace {

using KindRow = std::pair<std::string_view, std::string_view>;

constexpr auto item_kinds = std::to_array<KindRow>({
    {"as_tensors", "as_tensor"},
    {"as_optional_tensors", "as_optional_tensor"},
    {"as_nested_tensors", "as_tensors"},
    {"as_ints", "as_int"},
    {"as_floats", "as_float"},
    {"as_bools", "as_bool"},
    {"as_strings", "as_string"},
    {"as_sym_ints", "as_sym_int"},
    {"as_sym_floats", "as_sym_float"},
    {"as_sym_bools", "as_sym_bool"},
    {"as_int_lists", "as_ints"},
    {"as_float_lists", "as_floats"},
});

constexpr auto kind_annotations = std::to_array<KindRow>({
    {"as_tensor", "Tensor"},
    {"as_int", "int"},
    {"as_sym_int", "int"},
    {"as_float", "float"},
    {"as_sym_float", "float"},
    {"as_bool", "bool"},
    {"as_sym_bool", "bool"},
    {"as_string", "str"},
    {"as_none", "NoneType"},
});

// What scripts know each memory format and each layout as, by the file's number for it.
constexpr std::array script_memory_formats = {-1, 0, 2, 3, 1};
constexpr std::array script_layouts = {-1, 1, 2, 4, 5, 6, 3, 0};

std::string_view find_kind(llvm::ArrayRef<KindRow> table, std::string_view kind) {
  const auto* row = std::ranges::find(table, kind, &KindRow::first);
  return row != table.end() ? row->second : "";
}

std::string renumber(llvm::ArrayRef<int> table, const Json& number) {
  if (number.integer() <= 0 || number.integer() >= std::ssize(table)) {
    number.refuse("one of its known numbers");
  }
  return std::to_string(table[number.integer()]);
}

}  // namespace

std::string GraphValues::lookup(const Json& name) const {
  const auto found = expressions_.find(name.text());
  if (found == expressions_.end()) {
    fail_damaged(fmt::format("the graph uses {} before it has a value", quote(name.text())));
  }
  return found->second;
}

std::string GraphValues::spell(std::string_view kind, const Json& value) const {
  if (const std::string_view item_kind = find_kind(item_kinds, kind); !item_kind.empty()) {
    std::vector<std::string> items;
    for (const Json& item : value.items()) {
      items.push_back(spell(item_kind, item));
    }
    return fmt::format("[{}]", llvm::join(items, ", "));
  }
  if (kind.starts_with("as_sym_") || kind == "as_optional_tensor") {
    return spell(value);
  }
  if (kind == "as_tensor" || kind == "as_name") {
    return lookup(kind == "as_name" ? value : value["name"]);
  }
  if (kind == "as_int" || kind == "as_float") {
    const std::string number =
        kind == "as_int" ? std::to_string(value.integer()) : format_float(value.real());
    return number.starts_with('-') ? fmt::format("({})", number) : number;
  }
  if (kind == "as_complex") {
    return fmt::format("complex({}, {})", spell("as_float", value["real"]),
                       spell("as_float", value["imag"]));
  }
  if (kind == "as_none" || kind == "as_bool") {
    return repr(kind == "as_none" ? Value() : value.flag());
  }
  if (kind == "as_string") {
    return quote(value.text());
  }
  if (kind == "as_scalar_type") {
    return std::to_string(Value(read_dtype(value)).to_int());
  }
  if (kind == "as_memory_format" || kind == "as_layout") {
    return kind == "as_layout" ? renumber(script_layouts, value)
                               : renumber(script_memory_formats, value);
  }
  if (kind == "as_device") {
    // It only records where the export ran. The program runs wherever it is loaded.
    return "torch.device('cpu')";
  }
  throw FailsWhenReached{fmt::format("an argument of the kind '{}' is not supported", kind)};
}

std::string GraphValues::spell(const Json& argument) const {
  const auto [kind, value] = argument.tagged();
  return spell(kind, value);
}

std::vector<std::string> GraphValues::spell_each(const Json& argument) const {
  const auto [kind, value] = argument.tagged();
  const std::string_view item_kind = find_kind(item_kinds, kind);
  if (item_kind.empty()) {
    return {spell(kind, value)};
  }
  std::vector<std::string> items;
  for (const Json& item : value.items()) {
    items.push_back(spell(item_kind, item));
  }
  return items;
}

std::string GraphValues::declare(const Json& output, Code& code) {
  const auto declare_name = [&](std::string_view name) {
    return expressions_[name] = code.fresh(name);
  };
  const auto [kind, value] = output.tagged();
  if (find_kind(item_kinds, kind).empty()) {
    return declare_name(name_of_argument(output));
  }
  std::vector<std::string> items;
  for (const Json& item : value.items()) {
    items.push_back(kind == "as_tensors" ? declare_name(item["name"].text()) : declare(item, code));
  }
  return items.empty() ? code.fresh("") : fmt::format("({})", each_with_comma(items));
}

std::string_view name_of_argument(const Json& argument) {
  const auto [kind, value] = argument.tagged();
  if (kind == "as_tensor" || kind == "as_name") {
    return (kind == "as_name" ? value : value["name"]).text();
  }
  return value.value().getAsObject() != nullptr &&
                 (kind.starts_with("as_sym_") || kind == "as_optional_tensor")
             ? name_of_argument(value)
             : "";
}

std::string_view annotation_of_argument(const Json& argument) {
  const std::string_view kind = argument.tagged().first;
  const std::string_view annotation = find_kind(kind_annotations, kind);
  if (annotation.empty()) {
    throw FailsWhenReached{fmt::format("a value of the kind '{}' is not supported", kind)};
  }
  return annotation;
}

DType read_dtype(const Json& number) {
  if (const std::optional<DType> dtype = dtype_from_exported_code(number.integer())) {
    return *dtype;
  }
  throw FailsWhenReached{fmt::format(
      "the dtype that the file numbers {} is not supported: Taper has no 8-bit floats, no complex "
      "halves and no unsigned integers but uint8",
      number.integer())};
}

}  // namespace taper::frontend
