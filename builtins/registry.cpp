#include "builtins/registry.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include <llvm/ADT/StringRef.h>

#include "builtins/host/families.h"
#include "builtins/library_calls.h"
#include "builtins/primitives.h"
#include "core/embedded.h"
#include "core/error.h"

namespace taper {

std::span<const EmbeddedFile> schema_files();

namespace {

/// `aten::add` for the text of any of its schemas.
std::string_view name_in(std::string_view schema) {
  const auto* end = llvm::find_if(schema, [](char next) { return next == '.' || next == '('; });
  return {schema.begin(), end};
}

bool is_schema_of(std::string_view schema, std::string_view name) {
  return schema.starts_with(name) && name_in(schema).size() == name.size();
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// The table of tensor operators, without the comments at its top.
std::string_view schema_table() {
  std::string_view table = schema_files().front().text;
  while (table.starts_with('#')) {
    take_line(table);
  }
  return table;
}

/// The table from its first line whose name is not before `name`. Searching the text itself spares
/// every start-up an index, and touches only a few of its pages.
std::string_view schema_table_from(std::string_view name) {
  const std::string_view table = schema_table();
  std::size_t low = 0;
  std::size_t high = table.size();
  while (low < high) {
    const std::size_t middle = low + ((high - low) / 2);
    const std::size_t start = table.substr(0, middle).rfind('\n') + 1;
    std::string_view rest = table.substr(start);
    if (name_in(take_line(rest)) < name) {
      low = table.size() - rest.size();
    } else {
      high = start;
    }
  }
  return table.substr(low);
}

std::vector<Operator> parse_overloads(std::string_view name) {
  std::vector<Operator> overloads;
  for (std::string_view rest = schema_table_from(name); is_schema_of(rest, name);) {
    llvm::StringRef line = take_line(rest);
    const bool is_core = line.consume_back("  # core");
    const bool is_random = line.consume_back("  # random");
    Operator& op = overloads.emplace_back(Operator{ir::parse_schema(line)});
    op.is_listed = true;
    op.is_random = is_random;
    op.is_core = is_core;
  }

  // The table also lists operators that only read a tensor's metadata, and the host runs those.
  for (const auto family : host::families) {
    for (const host::Row& row : family()) {
      if (is_schema_of(row.schema, name)) {
        Operator op{ir::parse_schema(row.schema), {row.run, row.kind}};
        std::erase_if(overloads, [&](const Operator& old) {
          op.is_core |= old.is_core && old.overload == op.overload;
          return old.overload == op.overload;
        });
        overloads.push_back(std::move(op));
      }
    }
  }

  for (const Primitive& primitive : primitives()) {
    if (is_schema_of(primitive.schema, name)) {
      overloads.push_back({ir::parse_schema(primitive.schema), {}, &primitive});
      overloads.back().is_random = primitive.opcode == Opcode::Seed;
    }
  }
  for (const LibraryCall& call : library_calls()) {
    if (is_schema_of(call.schema, name)) {
      overloads.push_back({ir::parse_schema(call.schema), {}, nullptr, &call});
    }
  }
  for (Operator& op : overloads) {
    op.symbol = symbol_named(name);
    op.traits = traits_of(op.symbol);
  }
  return overloads;
}

}  // namespace

struct OperatorRegistry::State {
  std::mutex mutex;
  std::map<std::string, std::vector<Operator>, std::less<>> parsed;
};

OperatorRegistry::OperatorRegistry() : state_(std::make_shared<State>()) {}

std::vector<const Operator*> OperatorRegistry::overloads(std::string_view name) const {
  std::vector<const Operator*> result;
  if (const auto added = added_.find(name); added != added_.end()) {
    for (const std::shared_ptr<const Operator>& op : added->second) {
      result.push_back(op.get());
    }
    return result;
  }

  llvm::StringRef bare = name;
  const std::vector<const Operator*> originals =
      bare.consume_front("builtin::") ? overloads("aten::" + bare.str()) : result;
  const std::scoped_lock lock(state_->mutex);
  auto found = state_->parsed.find(name);
  if (found == state_->parsed.end()) {
    std::vector<Operator> overloads =
        name.empty() ? std::vector<Operator>() : parse_overloads(name);
    for (const Operator* original : originals) {
      if (!original->host) {
        overloads.push_back(*original);
        overloads.back().name = name;
        overloads.back().original = original;
      }
    }
    if (overloads.empty()) {
      return {};
    }
    found = state_->parsed.emplace(name, std::move(overloads)).first;
  }

  result.reserve(found->second.size());
  for (const Operator& op : found->second) {
    result.push_back(&op);
  }
  return result;
}

const Operator* OperatorRegistry::find(std::string_view qualified_name) const {
  const auto [name, overload] = llvm::StringRef(qualified_name).split('.');
  for (const Operator* op : overloads(name)) {
    if (op->overload == overload || (op->overload.empty() && overload == "default")) {
      return op;
    }
  }
  return nullptr;
}

const Operator* OperatorRegistry::built_in_form(const Operator& op) const {
  const std::string name = op.qualified_name();
  llvm::StringRef rest = name;
  return rest.consume_front("aten::") ? find("builtin::" + rest.str()) : nullptr;
}

std::vector<std::string> OperatorRegistry::names() const {
  std::vector<std::string_view> names;
  for (std::string_view rest = schema_table(); !rest.empty();) {
    names.push_back(name_in(take_line(rest)));
  }
  const auto add = [&](const auto& rows) {
    for (const auto& row : rows) {
      names.push_back(name_in(row.schema));
    }
  };
  for (const auto family : host::families) {
    add(family());
  }
  add(primitives());
  add(library_calls());
  llvm::append_range(names, llvm::make_first_range(added_));

  std::ranges::sort(names);
  return {names.begin(), std::ranges::unique(names).begin()};
}

void OperatorRegistry::add(std::shared_ptr<const Operator> op) {
  auto& overloads = added_[op->name];
  std::erase_if(overloads, [&](const auto& old) { return old->overload == op->overload; });
  overloads.push_back(std::move(op));
}

}  // namespace taper
