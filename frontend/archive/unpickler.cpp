#include "frontend/archive/unpickler.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include <llvm/ADT/bit.h>
#include <llvm/Support/MathExtras.h>

#include "core/dict.h"
#include "core/error.h"
#include "frontend/archive/constructors.h"
#include "frontend/limits.h"

namespace taper::frontend {
namespace {

// The part of pickle's protocol that `torch.jit.save` uses.
enum class PickleCode : std::uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Float = 'G',
  Int4 = 'J',
  Int1 = 'K',
  Int2 = 'M',
  None = 'N',
  PersistentId = 'Q',
  Reduce = 'R',
  String4 = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Appends = 'e',
  Get1 = 'h',
  Get4 = 'j',
  Put1 = 'q',
  Put4 = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Protocol = 0x80,
  NewObject = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  True = 0x88,
  False = 0x89,
  Long = 0x8A,
  String8 = 0x8D,
};

class Unpickler {
 public:
  Unpickler(const ZipReader& zip, const std::string& stem, TypeTags& tags)
      : zip_(zip), stem_(stem), tags_(tags), text_(zip.read_text(stem + ".pkl")), rest_(text_) {}

  Value run() {
    while (true) {
      const auto code = static_cast<PickleCode>(read_unsigned(1));
      if (code == PickleCode::Stop) {
        Value result = pop();
        if (extent_of(result).holds_name) {
          fail("it holds a class or a function as a value");
        }
        return result;
      }
      step(code);
    }
  }

 private:
  // What a walk over a value would meet, counting a shared part each time.
  struct Extent {
    Value value{};  // Kept, so that no other takes its address.
    std::size_t depth = 0;
    std::size_t size = 1;
    bool holds_name = false;
    bool is_held = false;  // By a container. It cannot grow any more, so no cycle can form.
  };

  void step(PickleCode code) {
    using enum PickleCode;
    switch (code) {
      case Protocol:
        take(1);
        return;
      case Mark:
        return marks_.push_back(stack_.size());
      case Put1:
      case Put4:
        memo_[read_unsigned(code == Put1 ? 1 : 4)] = top();
        return;
      case Append:
      case Appends:
        return append(code == Append ? pop(1) : pop_to_mark());
      case SetItem:
      case SetItems:
        return set_items(code == SetItem ? pop(2) : pop_to_mark());
      case Build: {
        const Value state = pop();
        return set_state(top(), state);
      }
      default:
        return stack_.push_back(read_value(code));
    }
  }

  Value read_value(PickleCode code) {
    using enum PickleCode;
    switch (code) {
      case None:
        return {};
      case True:
      case False:
        return code == True;
      case Int1:
      case Int2:
        return read_unsigned(code == Int1 ? 1 : 2);
      case Int4:
      case Long:
        return read_signed(code == Int4 ? 4 : read_unsigned(1));
      case Float:
        return std::bit_cast<double>(llvm::byteswap(read_unsigned(8)));
      case String4:
      case String8:
        return std::string(take(read_unsigned(code == String4 ? 4 : 8)));
      case EmptyList:
        return Value::list({});
      case EmptyDict:
        return Value::dict({});
      case EmptyTuple:
        return tuple_of({});
      case Tuple1:
      case Tuple2:
      case Tuple3:
        return tuple_of(pop(static_cast<int>(code) - static_cast<int>(Tuple1) + 1));
      case Tuple:
        return tuple_of(pop_to_mark());
      case Get1:
      case Get4:
        return recall(read_unsigned(code == Get1 ? 1 : 4));
      case Global:
        return read_name();
      case PersistentId:
        return load_storage(pop());
      case NewObject:
      case Reduce:
        return call(code, pop(2));
      default:
        fail("it has the unknown opcode {:#04x}", static_cast<int>(code));
    }
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) {
      fail("it ends early");
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::uint64_t read_unsigned(std::size_t width) {
    std::uint64_t result = 0;
    const std::string_view bytes = take(width);
    for (const char byte : llvm::reverse(bytes)) {
      result = result << 8 | static_cast<std::uint8_t>(byte);
    }
    return result;
  }

  std::int64_t read_signed(std::size_t width) {
    if (width > 8) {
      fail("an integer has more than 64 bits");
    }
    return width == 0 ? 0 : llvm::SignExtend64(read_unsigned(width), 8 * width);
  }

  std::string_view read_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  Value read_name() {
    const std::string_view module = read_line();
    auto name = std::make_shared<std::string>(fmt::format("{}.{}", module, read_line()));
    check_constructor(*name);
    Value value = ValueAccess::make(Value::Kind::Opaque, std::move(name));
    extent_of(value).holds_name = true;
    return value;
  }

  static const std::string& name_in(const Value& value) {
    if (value.kind() != Value::Kind::Opaque) {
      fail("it has a {} in place of a class or a function", name_of(value.kind()));
    }
    return *static_cast<const std::string*>(identity_of(value));
  }

  Value recall(std::uint64_t key) const {
    const auto found = memo_.find(key);
    if (found == memo_.end()) {
      fail("it refers to a value that it never defined");
    }
    return found->second;
  }

  Value& top() {
    if (stack_.empty()) {
      fail("an opcode lacks its operand");
    }
    return stack_.back();
  }

  std::vector<Value> pop(std::size_t count) {
    if (count > stack_.size()) {
      fail("an opcode lacks its operands");
    }
    std::vector<Value> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Value pop() { return pop(1).front(); }

  std::vector<Value> pop_to_mark() {
    if (marks_.empty()) {
      fail("an opcode lacks its mark");
    }
    return pop(stack_.size() - marks_.pop_back_val());
  }

  Extent& extent_of(const Value& value) {
    return extents_.try_emplace(identity_of(value), Extent{value}).first->second;
  }

  // A few bytes that share parts can describe a value that takes gigabytes to walk.
  std::size_t max_parts() const {
    return std::min<std::size_t>(1'000'000 + (100 * text_.size()), 50'000'000);
  }

  // Accounts for the items that are about to go into the container.
  void hold(const Value& container, Value::Kind kind, llvm::ArrayRef<Value> items) {
    constexpr std::size_t characters_per_part = 64;
    if (container.kind() != kind) {
      fail("it has a {} in place of a {}", name_of(container.kind()), name_of(kind));
    }
    Extent& whole = extent_of(container);
    for (const Value& item : items) {
      Extent& part = extent_of(item);
      part.is_held = true;
      whole.depth = std::max(whole.depth, part.depth + 1);
      whole.size += part.size;
      if (item.kind() == Value::Kind::String) {
        whole.size += item.to_string().size() / characters_per_part;
      }
      whole.holds_name |= part.holds_name;
      if (whole.is_held || whole.depth > max_syntax_depth || whole.size > max_parts()) {
        fail("a value holds itself, nests too deeply or has too many parts");
      }
    }
  }

  Value tuple_of(const std::vector<Value>& items) {
    Value tuple = Value::tuple(items);
    hold(tuple, Value::Kind::Tuple, items);
    return tuple;
  }

  void append(const std::vector<Value>& items) {
    hold(top(), Value::Kind::List, items);
    llvm::append_range(items_of(top()), items);
  }

  void set_items(const std::vector<Value>& items) {
    hold(top(), Value::Kind::Dict, items);
    for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
      dict_of(top()).set(items[index], items[index + 1]);
    }
  }

  void set_state(const Value& object, const Value& state) {
    hold(object, Value::Kind::Object, state);
    object_of(object).set(saved_state, state);
  }

  Value call(PickleCode code, const std::vector<Value>& operands) {
    const std::string& name = name_in(operands[0]);
    if (is_archive_name(name)) {
      Value object = make_object(name);
      if (code == PickleCode::Reduce) {
        set_state(object, operands[1]);
      }
      return object;
    }
    Value result = apply_constructor(name, operands[1].to_tuple());
    if (std::string tag = type_tag_of(name, operands[1].to_tuple()); !tag.empty()) {
      tags_.emplace_back(result, std::move(tag));
    }
    return result;
  }

  // ("storage", kind, key, device, count).
  Value load_storage(const Value& identifier) {
    const std::vector<Value>& parts = identifier.to_tuple();
    if (parts.size() != 5 || parts[0].to_string() != "storage") {
      fail("it refers to something that is not a storage");
    }
    std::shared_ptr<Storage>& storage = storages_[parts[2].to_string()];
    if (!storage) {
      storage = zip_.read_storage(fmt::format("{}/{}", stem_, parts[2].to_string()));
    }
    return typed_storage(name_in(parts[1]), storage, parts[4].to_int());
  }

  const ZipReader& zip_;
  std::string stem_;
  TypeTags& tags_;
  std::string text_;
  std::string_view rest_;

  std::vector<Value> stack_;
  llvm::SmallVector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Value> memo_;
  std::unordered_map<const void*, Extent> extents_;
  std::unordered_map<std::string, std::shared_ptr<Storage>> storages_;
};

}  // namespace

Value unpickle(const ZipReader& zip, const std::string& stem, TypeTags& tags) {
  try {
    return Unpickler(zip, stem, tags).run();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Runtime) {
      fail_damaged(fmt::format("{}.pkl: {}", stem, error.message()));
    }
    throw;
  }
}

}  // namespace taper::frontend
