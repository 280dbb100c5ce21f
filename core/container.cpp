#include "core/container.h"

#include <algorithm>
#include <concepts>
#include <iterator>
#include <new>
#include <utility>
#include <vector>

#include <llvm/Support/SaveAndRestore.h>

#include "core/budget.h"
#include "core/dict.h"
#include "core/exceptions.h"
#include "core/recycling.h"

namespace taper {
namespace {

template <typename Visitor>
void visit_parts(const Sequence& sequence, Visitor visit) {
  for (const Value& item : sequence) {
    visit(item);
  }
}

template <typename Visitor>
void visit_parts(const Dict& dict, Visitor visit) {
  for (const auto& [key, item] : dict) {
    visit(key);
    visit(item);
  }
}

template <typename Visitor>
void visit_parts(const Object& object, Visitor visit) {
  for (const auto& [name, item] : object.attributes) {
    visit(item);
  }
}

void clear_parts(Sequence& sequence) {
  sequence.clear();
  sequence.gap = 0;
}

void clear_parts(Dict& dict) {
  dict.clear();
}

void clear_parts(Object& object) {
  object.attributes.clear();
}

// How many containers this thread is freeing, each inside its holder's destructor.
thread_local int release_depth = 0;
constexpr int max_release_depth = 8;

// Those that the one at the greatest depth has yet to let go of.
thread_local std::vector<Value>* unreleased = nullptr;

// A loop can nest values to any depth, and freeing each inside its holder's destructor would
// overflow the stack. So the deep ones wait in a list, and go one after another.
template <typename Contents>
void release_parts(Contents& contents) {
  if (release_depth < max_release_depth) {
    const llvm::SaveAndRestore depth(release_depth, release_depth + 1);
    return clear_parts(contents);
  }

  std::vector<Value> waiting;
  visit_parts(contents, [&](const Value& part) {
    if (part.kind() >= Value::Kind::List) {
      (unreleased != nullptr ? *unreleased : waiting).push_back(part);
    }
  });
  if (waiting.empty()) {
    return;
  }

  clear_parts(contents);
  unreleased = &waiting;
  while (!waiting.empty()) {
    const Value last = std::move(waiting.back());
    waiting.pop_back();
  }
  unreleased = nullptr;
}

template <typename Contents>
struct Container : Contents {
  template <typename... Arguments>
  explicit Container(Arguments&&... arguments) : Contents(std::forward<Arguments>(arguments)...) {}

  ~Container() {
    try {
      release_parts<Contents>(*this);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): they go the usual way.
    }
    if constexpr (std::same_as<Contents, Sequence>) {
      give_back_items(std::move(*this));
    }
  }

  std::atomic<std::uint64_t> type_mark = 0;
  Charge charge;
};

template <typename Visitor>
void visit_contents(const Value& container, Visitor visit) {
  if (is_sequence(container)) {
    visit(sequence_of(container));
  } else if (container.kind() == Value::Kind::Dict) {
    visit(dict_of(container));
  } else {
    visit(object_of(container));
  }
}

// `bytes` is what the contents take besides their own size.
template <typename Contents, typename... Arguments>
Value make_container(Value::Kind kind, std::size_t bytes, Arguments&&... arguments) {
  try {
    auto container = make_recycled<Container<Contents>>(std::forward<Arguments>(arguments)...);
    container->charge.add(sizeof(*container) + bytes);
    return ValueAccess::make(kind, std::shared_ptr<Contents>(std::move(container)));
  } catch (...) {
    throw current_error();
  }
}

}  // namespace

Value Value::list(std::vector<Value> items) {
  return make_container<Sequence>(Kind::List, items.capacity() * sizeof(Value), std::move(items));
}

Value Value::tuple(std::vector<Value> items) {
  return make_container<Sequence>(Kind::Tuple, items.capacity() * sizeof(Value), std::move(items));
}

Value Value::dict(const std::vector<std::pair<Value, Value>>& entries) {
  Value dict = make_container<Dict>(Kind::Dict, 0);
  throwing_only_errors([&] {
    for (const auto& [key, value] : entries) {
      dict_of(dict).set(key, value);
    }
  });
  return dict;
}

Value make_object(std::string class_name) {
  constexpr std::size_t a_few_attributes = 256;
  return make_container<Object>(Value::Kind::Object, a_few_attributes,
                                Object{std::move(class_name)});
}

void Sequence::close_gap() noexcept {
  erase(begin(), begin() + std::exchange(gap, 0));
}

void make_room(std::vector<Value>& list, std::size_t size) {
  if (size > list.capacity()) {
    const std::size_t capacity = item_capacity(std::max(size, 2 * list.capacity()));
    static_cast<Container<Sequence>&>(list).charge.add((capacity - list.capacity()) *
                                                       sizeof(Value));
    std::vector<Value> larger = take_items(capacity);
    std::ranges::move(list, std::back_inserter(larger));
    give_back_items(std::exchange(list, std::move(larger)));
  }
}

void for_each_part(const Value& container, llvm::function_ref<void(const Value&)> visit) {
  visit_contents(container, [&](const auto& contents) { visit_parts(contents, visit); });
}

void clear_container(const Value& container) {
  visit_contents(container, [](auto& contents) { clear_parts(contents); });
}

std::atomic<std::uint64_t>& type_mark_of(const Value& list_or_dict) {
  return list_or_dict.kind() == Value::Kind::Dict
             ? static_cast<Container<Dict>&>(dict_of(list_or_dict)).type_mark
             : static_cast<Container<Sequence>&>(sequence_of(list_or_dict)).type_mark;
}

}  // namespace taper
