#include "builtins/host/dicts.h"

#include <cmath>

#include "builtins/host/thunk.h"
#include "core/budget.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"
#include "core/stack.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

const Value* find_value(Dict& dict, const Value& key) {
  check_key(key);
  return dict.find(key);
}

Int dict_length(const Dict& dict) {
  return static_cast<Int>(dict.size());
}

bool has_key(Dict& dict, const Value& key) {
  return find_value(dict, key) != nullptr;
}

Value value_at(Dict& dict, const Value& key) {
  const Value* found = find_value(dict, key);
  if (found == nullptr) {
    fail("KeyError: {}", repr(key));
  }
  return *found;
}

Value value_or(Dict& dict, const Value& key, const Value& fallback) {
  const Value* found = find_value(dict, key);
  return found != nullptr ? *found : fallback;
}

Value value_or_none(Dict& dict, const Value& key) {
  return value_or(dict, key, {});
}

void set_entry(Dict& dict, const Value& key, const Value& value) {
  check_key(key);
  dict.set(key, value);
}

Value set_default(Dict& dict, const Value& key, const Value& fallback) {
  Value value = value_or(dict, key, fallback);
  dict.set(key, value);
  return value;
}

Value pop_value(Dict& dict, const Value& key) {
  Value value = value_at(dict, key);
  dict.erase(key);
  return value;
}

Value pop_value_or(Dict& dict, const Value& key, const Value& fallback) {
  Value value = value_or(dict, key, fallback);
  dict.erase(key);
  return value;
}

void delete_entry(Dict& dict, const Value& key) {
  pop_value(dict, key);
}

Value pop_last_entry(Dict& dict) {
  if (dict.size() == 0) {
    fail("KeyError: popitem() on an empty dict");
  }
  const auto [key, value] = *std::prev(dict.end());
  if (!dict.erase(key)) {  // No search finds a NaN.
    const std::vector<Dict::Entry> kept(dict.begin(), std::prev(dict.end()));
    dict.clear();
    for (const Dict::Entry& entry : kept) {
      dict.set(entry.first, entry.second);
    }
  }
  return Value::tuple({key, value});
}

void clear_dict(Dict& dict) {
  dict.clear();
}

void update_dict(Dict& dict, const Dict& other) {
  if (&dict == &other) {
    return;  // A key that is NaN would be added again without end.
  }
  for (const auto& [key, value] : other) {
    dict.set(key, value);
  }
}

template <Value Dict::Entry::* Part>
Items parts_of_entries(const Dict& dict) {
  Items parts;
  parts.reserve(dict.size());
  for (const Dict::Entry& entry : dict) {
    parts.push_back(entry.*Part);
  }
  return parts;
}

Items entries_of(const Dict& dict) {
  Items entries;
  entries.reserve(dict.size());
  for (const auto& [key, value] : dict) {
    entries.push_back(Value::tuple({key, value}));
  }
  return entries;
}

Value empty_dict() {
  return Value::dict({});
}

Value copy_of_dict(const Dict& dict) {
  return Value::dict({dict.begin(), dict.end()});
}

Value dict_from_pairs(const Items& pairs) {
  Value dict = empty_dict();
  for (const Value& pair : pairs) {
    require_known(pair);
    set_entry(dict_of(dict), items_of(pair)[0], items_of(pair)[1]);
  }
  return dict;
}

/// An int is its own hash, and so is a float that equals one.
Int hash_of(const Value& key) {
  check_key(key);
  if (key.kind() == Value::Kind::Int || key.kind() == Value::Kind::Bool) {
    return key.to_int();
  }
  const double real = key.kind() == Value::Kind::Float ? key.to_float() : 0.5;
  const bool is_whole = std::abs(real) < 0x1p63 && real == std::trunc(real);
  return is_whole ? static_cast<Int>(real) : static_cast<Int>(KeyHash()(key));
}

constexpr auto keys_of = thunk<parts_of_entries<&Dict::Entry::first>>;
constexpr auto values_of = thunk<parts_of_entries<&Dict::Entry::second>>;

constexpr auto dict_rows = std::to_array<Row>({
    {"aten::dict() -> Dict(str, Tensor)", thunk<empty_dict>},
    {"aten::dict.pairs((k, t)[] inputs) -> Dict(k, t)", thunk<dict_from_pairs>, moves},
    {"aten::dict.Dict(Dict(k, t) self) -> Dict(k, t)", thunk<copy_of_dict>, moves},
    {"aten::copy.Dict(Dict(k, t) self) -> Dict(k, t)", thunk<copy_of_dict>, moves},

    {"aten::len.Dict(Dict(k, t) self) -> int", thunk<dict_length>, moves},
    {"aten::__contains__.Dict(Dict(k, t) dict, k key) -> bool", thunk<has_key>, moves},
    {"aten::__getitem__.Dict(Dict(k, t) self, k key) -> t(*)", thunk<value_at>, moves},
    {"aten::get.Dict(Dict(k, t) self, k key) -> t(*)?", thunk<value_or_none>, moves},
    {"aten::get.default_value(Dict(k, t) self, k key, t(b -> *) default_value) -> t(*)",
     thunk<value_or>, moves},
    {"aten::get.optional(Dict(k, t) self, k key, t(b -> *)? default_value) -> t(*)?",
     thunk<value_or>, moves},
    {"aten::keys.Dict(Dict(k, t) self) -> k[]", keys_of, moves},
    {"aten::list.Dict(Dict(k, t) self) -> k[]", keys_of, moves},
    {"aten::values.Dict(Dict(k, t) self) -> t[]", values_of, moves},
    {"aten::items.Dict(Dict(k, t) self) -> ((k, t)[])", thunk<entries_of>, moves},

    {"aten::_set_item.Dict(Dict(k, t)(a!) l, k(b -> *) idx, t(c -> *) v) -> ()", thunk<set_entry>,
     moves},
    {"aten::setdefault.Dict(Dict(k, t)(a!) self, k(b -> *) key, t(c -> *) default_value) -> t(*)",
     thunk<set_default>, moves},
    {"aten::update.Dict(Dict(k, t)(a!) self, Dict(k, t) to_add) -> ()", thunk<update_dict>, moves},
    {"aten::pop.Dict(Dict(k, t)(a!) self, k key) -> t(*)", thunk<pop_value>, moves},
    {"aten::pop.Dict_default(Dict(k, t)(a!) self, k key, t(b -> *) default_value) -> t(*)",
     thunk<pop_value_or>, moves},
    {"aten::pop.Dict_optional(Dict(k, t)(a!) self, k key, t(b -> *)? default_value) -> t(*)?",
     thunk<pop_value_or>, moves},
    {"aten::popitem.Dict(Dict(k, t)(a!) self) -> ((k, t)(*))", thunk<pop_last_entry>, moves},
    {"aten::Delete.Dict(Dict(k, t)(a!) self, k key) -> ()", thunk<delete_entry>, moves},
    {"aten::clear.Dict(Dict(k, t)(a!) self) -> ()", thunk<clear_dict>, moves},

    {"aten::hash.generic(t value) -> int", thunk<hash_of>},
});

}  // namespace

void check_key(const Value& key) {
  const Value::Kind kind = key.kind();
  if (kind == Value::Kind::Opaque || (kind == Value::Kind::Tensor && !tensor_of(key).storage)) {
    throw NotKnownYet{};
  }
  if (kind == Value::Kind::List || kind == Value::Kind::Dict) {
    fail("TypeError: a {} cannot be hashed", name_of(kind));
  }
  if (kind == Value::Kind::Tuple) {
    check_stack();
    check_budget();
    for (const Value& item : items_of(key)) {
      check_key(item);
    }
  }
}

llvm::ArrayRef<Row> dict_operators() {
  return dict_rows;
}

}  // namespace taper::host
