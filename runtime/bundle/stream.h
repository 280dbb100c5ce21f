// Writes data as bytes, or reads it back. One `transfer` for each type does both, so that the two
// cannot drift apart.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "builtins/registry.h"
#include "ir/function.h"
#include "runtime/bundle/file.h"

namespace taper::bundle {

/// What it reads has passed its checksum, and is trusted as the machine code beside it is.
class Stream {
 public:
  explicit Stream(FileWriter& file) : writer(&file) {}
  Stream(std::string_view bytes, File& file) : reader(&file), rest_(bytes) {}

  bool is_reading() const { return reader != nullptr; }

  /// Writing changes nothing, so it takes const values too.
  template <typename... Types>
  void operator()(const Types&... values) {
    (transfer(*this, const_cast<Types&>(values)), ...);
  }

  /// Gives `value` when writing, and otherwise what was written in its place.
  template <typename T>
  T pass(T value) {
    transfer(*this, value);
    return value;
  }

  void raw(void* data, std::size_t bytes);

  /// `contents` runs for an object's first mention only. When reading, it sets the pointer.
  template <typename T, typename Contents>
  void shared(std::shared_ptr<T>& pointer, Contents contents) {
    const std::uint32_t number = pass(is_reading() ? 0 : number_of(pointer.get(), typeid(T)));
    if (number > objects.size()) {
      objects.emplace_back();
      contents();
      objects[number - 1] = std::const_pointer_cast<std::remove_const_t<T>>(pointer);
    } else if (is_reading() && number > 0) {
      pointer = std::static_pointer_cast<T>(objects[number - 1]);
    }
  }

  /// The same for a pointer to an object that `objects` is to own once it has been read.
  template <typename T, typename Contents>
  void borrowed(const T*& pointer, Contents contents) {
    std::shared_ptr<const T> owner(std::shared_ptr<void>(), pointer);
    shared(owner, [&] { contents(owner); });
    pointer = owner.get();
  }

  FileWriter* writer = nullptr;
  File* reader = nullptr;
  const OperatorRegistry* operators = nullptr;
  std::string written;
  std::vector<std::shared_ptr<void>> objects;

  /// Those of the graphs so far, in order. A value's number is its id once it has been read.
  std::vector<const ir::Node*> nodes;
  std::unordered_map<const ir::Node*, std::uint32_t> node_numbers;
  std::unordered_map<const ir::Graph*, std::vector<std::uint32_t>> value_numbers;

 private:
  std::uint32_t number_of(const void* address, std::type_index type);

  std::string_view rest_;
  std::map<std::pair<const void*, std::type_index>, std::uint32_t> numbers_;
};

template <typename T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::complex<double>>
void transfer(Stream& stream, T& number) {
  stream.raw(&number, sizeof number);
}

template <typename First, typename Second>
void transfer(Stream& stream, std::pair<First, Second>& pair) {
  stream(pair.first, pair.second);
}

template <typename T>
void transfer(Stream& stream, std::optional<T>& optional) {
  if (stream.pass(optional.has_value())) {
    stream(stream.is_reading() ? optional.emplace(T{}) : *optional);
  }
}

/// A string, or any kind of vector.
template <typename Items>
  requires requires(Items items) { items.resize(0); }
void transfer(Stream& stream, Items& items) {
  using Item = Items::value_type;
  const auto size = stream.pass<std::uint64_t>(items.size());
  if (stream.is_reading()) {
    items.resize(size);
  }
  if constexpr (std::is_same_v<Item, bool>) {
    for (auto&& flag : items) {
      flag = stream.pass<bool>(flag);
    }
  } else if constexpr (std::is_arithmetic_v<Item>) {
    stream.raw(items.data(), size * sizeof(Item));
  } else {
    std::ranges::for_each(items, [&](const Item& item) { stream(item); });
  }
}

template <typename Key, typename Mapped, typename Compare>
void transfer(Stream& stream, std::map<Key, Mapped, Compare>& map) {
  std::vector<std::pair<Key, Mapped>> entries(map.begin(), map.end());
  stream(entries);
  if (stream.is_reading()) {
    map.insert(entries.begin(), entries.end());
  }
}

/// For a type that has a `transfer` of its own.
template <typename T>
void transfer(Stream& stream, std::shared_ptr<const T>& pointer) {
  stream.shared(pointer, [&] {
    stream(stream.is_reading() ? *(pointer = std::make_shared<T>()) : *pointer);
  });
}

// In values.cpp.
void transfer(Stream& stream, std::shared_ptr<Storage>& storage);
void transfer(Stream& stream, Layout& layout);
void transfer(Stream& stream, Value& value);
void transfer(Stream& stream, Location& location);
void transfer(Stream& stream, CallSite& site);

// In graphs.cpp.
void transfer(Stream& stream, ir::Schema& schema);
void transfer(Stream& stream, const Operator*& op);
void transfer(Stream& stream, const ir::Graph*& graph);
void transfer(Stream& stream, const ir::Function*& function);
/// Its graph must have come before.
void transfer(Stream& stream, const ir::Node*& node);

}  // namespace taper::bundle
