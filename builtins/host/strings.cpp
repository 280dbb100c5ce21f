// Strings as sequences: indexing, searching, splitting and padding.

#include <algorithm>
#include <cstring>
#include <string>

#include "builtins/host/sequence.h"
#include "builtins/host/thunk.h"
#include "builtins/host/unicode.h"
#include "core/budget.h"
#include "core/error.h"
#include "core/format.h"
#include "core/text.h"

namespace taper::host {
namespace {

using Text = std::string_view;
constexpr std::size_t nowhere = Text::npos;

Int text_length(Text text) {
  return static_cast<Int>(count_code_points(text));
}

Int known_length(const IndexedText& text) {
  return static_cast<Int>(text.length());
}

Text character_at(const IndexedText& text, Int index) {
  const std::size_t position = position_of(index, text.length(), "string");
  return text.between(position, position + 1);
}

Items characters_of(Text text) {
  Items characters;
  for (const char32_t character : decode_utf8(text)) {
    characters.emplace_back(encode_utf8({&character, 1}));
  }
  return characters;
}

std::string sliced_text(const IndexedText& text, OptionalInt start, OptionalInt end, Int step) {
  const Slice slice = slice_of(text.length(), start, end, step);
  if (step == 1) {
    return std::string(text.between(slice.first, slice.first + slice.count));
  }
  std::string picked;
  for (std::size_t index = 0; index < slice.count; ++index) {
    picked += text.between(slice[index], slice[index] + 1);
  }
  return picked;
}

std::string joined_texts(Text left, Text right) {
  return std::string(left).append(right);
}

std::string repeated_text(Text text, Int times) {
  const std::size_t count = repeat_count(text.size(), times, sizeof(char));
  std::string result;
  result.reserve(count * text.size());
  for (std::size_t copy = 0; copy < count; ++copy) {
    result += text;
  }
  return result;
}

std::string text_repeated(Int times, Text text) {
  return repeated_text(text, times);
}

std::string join_with(Text separator, const Items& parts) {
  std::string result;
  for (const Value& part : parts) {
    check_budget(result.size());
    result.append(&part == parts.data() ? "" : separator).append(part.to_string());
  }
  return result;
}

// Unlike `find`, it takes no longer than the text does to read.
std::size_t find_first(Text text, Text part) {
  const void* found =
      part.empty() ? nullptr : memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data()
         : part.empty()   ? 0
                          : nowhere;
}

// It searches the mirror image of ever longer endings, so that a near match is found soon.
std::size_t find_last(Text text, Text part) {
  const std::string mirrored(part.rbegin(), part.rend());
  for (std::size_t size = 16 + (2 * part.size());; size *= 2) {
    const std::string ending(text.rbegin(), text.rbegin() + std::min(size, text.size()));
    if (const std::size_t offset = find_first(ending, mirrored); offset != nowhere) {
      return text.size() - offset - part.size();
    }
    if (size >= text.size()) {
      return nowhere;
    }
  }
}

bool has_part(Text text, Text part) {
  return find_first(text, part) != nowhere;
}

/// The part of a string that `find` and the like search, from the arguments (self, part, start,
/// end), and Python's `counts_back`. In TorchScript's own overloads an `end` of -1 is the end of
/// the string. None if the start is past the end.
OptionalText window_of(const HostCall& call) {
  const IndexedText& text = text_of(call[0]);
  const Int length = known_length(text);
  const Int from = unbox<OptionalInt>(call[2]).value_or(0);
  const Int to = unbox<OptionalInt>(call[3]).value_or(length);
  const bool counts_back = call.arguments.size() > 4 && call[4].to_bool();

  const std::size_t start = clamped_position(from, length);
  const std::size_t end = to == -1 && !counts_back ? length : clamped_position(to, length);
  if (from > length || start > end) {
    return std::nullopt;
  }
  return text.between(start, end);
}

enum class Side : std::uint8_t { Left, Right, Both };

std::size_t find_from(Side side, Text text, Text part) {
  return side == Side::Left ? find_first(text, part) : find_last(text, part);
}

template <Side From, bool MustFind>
void find_part(const HostCall& call) {
  const OptionalText window = window_of(call);
  const std::size_t offset = window ? find_from(From, *window, call[1].to_string()) : nowhere;
  if (MustFind && offset == nowhere) {
    fail("ValueError: substring {} not found", repr(call[1]));
  }
  const IndexedText& text = text_of(call[0]);
  give(call, offset == nowhere
                 ? -1
                 : static_cast<Int>(text.index_at(window->data() - text.bytes().data() + offset)));
}

/// At most `limit` separators split the text, or all of them if it is negative.
std::vector<Text> split_at(Side side, Text text, Text separator, Int limit) {
  if (separator.empty()) {
    fail("ValueError: the separator is empty");
  }
  std::vector<Text> pieces;
  while (std::ssize(pieces) != limit) {
    const std::size_t offset = find_from(side, text, separator);
    if (offset == nowhere) {
      break;
    }
    const Text before = text.substr(0, offset);
    const Text after = text.substr(offset + separator.size());
    pieces.push_back(side == Side::Left ? before : after);
    text = side == Side::Left ? after : before;
  }
  pieces.push_back(text);
  if (side == Side::Right) {
    std::ranges::reverse(pieces);
  }
  return pieces;
}

void count_parts(const HostCall& call) {
  const OptionalText window = window_of(call);
  const Text part = call[1].to_string();
  if (!window || part.empty()) {
    give(call, window ? text_length(*window) + 1 : 0);
  } else {
    give(call, std::ssize(split_at(Side::Left, *window, part, -1)) - 1);
  }
}

/// The affix is a string, or a list of which any may match.
template <Side At>
void has_affix(const HostCall& call) {
  const OptionalText window = window_of(call);
  const auto matches = [&](const Value& affix) {
    return At == Side::Left ? window->starts_with(affix.to_string())
                            : window->ends_with(affix.to_string());
  };
  const llvm::ArrayRef<Value> affixes =
      is_sequence(call[1]) ? llvm::ArrayRef(items_of(call[1])) : llvm::ArrayRef(call[1]);
  give(call, window && std::ranges::any_of(affixes, matches));
}

Text without_prefix(Text text, Text prefix) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

Text without_suffix(Text text, Text suffix) {
  return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
}

/// Splitting from the right is splitting the mirror image.
Items split_at_whitespace(Side side, Text text, Int limit) {
  std::u32string characters = decode_utf8(text);
  const auto mirror = [&](auto& sequence) {
    if (side == Side::Right) {
      std::ranges::reverse(sequence);
    }
  };
  mirror(characters);

  Items words;
  const auto end = characters.end();
  for (auto first = std::find_if_not(characters.begin(), end, is_whitespace); first != end;) {
    const auto last = std::ssize(words) == limit ? end : std::find_if(first, end, is_whitespace);
    std::u32string word(first, last);
    mirror(word);
    words.emplace_back(encode_utf8(word));
    first = std::find_if_not(last, end, is_whitespace);
  }
  mirror(words);
  return words;
}

template <Side From>
Items split_text(Text text, OptionalText separator, Int limit) {
  if (!separator) {
    return split_at_whitespace(From, text, limit);
  }
  Items pieces;
  for (const Text piece : split_at(From, text, *separator, limit)) {
    pieces.emplace_back(std::string(piece));
  }
  return pieces;
}

Items split_lines(Text text, bool keeps_ends) {
  constexpr std::u32string_view breaks = U"\n\r\v\f\x1C\x1D\x1E\x85\u2028\u2029";
  const std::u32string characters = decode_utf8(text);
  Items lines;
  for (std::u32string_view rest = characters; !rest.empty();) {
    const std::size_t end = std::min(rest.find_first_of(breaks), rest.size());
    const std::size_t next =
        std::min(end + (rest.substr(end).starts_with(U"\r\n") ? 2 : 1), rest.size());
    lines.emplace_back(encode_utf8(rest.substr(0, keeps_ends ? next : end)));
    rest.remove_prefix(next);
  }
  return lines;
}

template <Side From>
std::array<Text, 3> partition_text(Text text, Text separator) {
  const std::vector<Text> pieces = split_at(From, text, separator, 1);
  if (pieces.size() == 2) {
    return {pieces[0], separator, pieces[1]};
  }
  return {From == Side::Left ? text : "", "", From == Side::Left ? "" : text};
}

std::string replace_parts(Text text, Text old, Text replacement, Int limit) {
  if (!old.empty()) {
    return join_with(replacement, split_text<Side::Left>(text, old, limit));
  }
  // The empty string is found before each character, and at the end.
  std::string result;
  for (Int done = 0; done != limit; ++done) {
    check_budget(result.size());
    result += replacement;
    if (text.empty()) {
      break;
    }
    const std::size_t size = byte_offset(text, 1);
    result += text.substr(0, size);
    text.remove_prefix(size);
  }
  return result.append(text);
}

template <Side From>
std::string strip_text(Text text, OptionalText unwanted) {
  const std::u32string set = decode_utf8(unwanted.value_or(""));
  const auto strips = [&](char32_t next) {
    return unwanted ? set.find(next) != nowhere : is_whitespace(next);
  };
  const std::u32string characters = decode_utf8(text);
  std::u32string_view kept = characters;
  while (From != Side::Right && !kept.empty() && strips(kept.front())) {
    kept.remove_prefix(1);
  }
  while (From != Side::Left && !kept.empty() && strips(kept.back())) {
    kept.remove_suffix(1);
  }
  return encode_utf8(kept);
}

template <Side Padded>
std::string pad_text(Text text, Int width, Text fill) {
  if (text_length(fill) != 1) {
    fail("TypeError: the fill must be exactly one character, not {}", quote(fill));
  }
  const Int missing = std::max(width, text_length(text)) - text_length(text);
  // An odd character goes to the left when the width is odd too.
  const Int centered = (missing / 2) + (missing & width & 1);
  const Int left = Padded == Side::Both ? centered : Padded == Side::Left ? missing : 0;
  return repeated_text(fill, left).append(text) + repeated_text(fill, missing - left);
}

std::string pad_with_zeros(Text text, Int width) {
  const Int sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  return joined_texts(text.substr(0, sign),
                      pad_text<Side::Left>(text.substr(sign), std::max(width, sign) - sign, "0"));
}

std::string expand_tabs(Text text, Int tab_size) {
  std::u32string result;
  Int column = 0;
  for (const char32_t character : decode_utf8(text)) {
    const bool is_tab = character == U'\t';
    const Int count = !is_tab ? 1 : tab_size > 0 ? tab_size - (column % tab_size) : 0;
    check_budget(result.size() * sizeof(char32_t));
    result.append(repeat_count(1, count, sizeof(char32_t)), is_tab ? U' ' : character);
    column = character == U'\n' || character == U'\r' ? 0 : column + count;
  }
  return encode_utf8(result);
}

// Source code gets the first overload, and graphs that PyTorch printed get the second.
// clang-format off
#define SEARCH(name, overload, part, result, ...)                                                 \
  {"aten::" name ".python" overload "(str self, " part " substr, int? start=None, int? end=None, "\
   "*, bool counts_back=True) -> " result, __VA_ARGS__},                                          \
  {"aten::" name ".str" overload "(str self, " part " substr, int start=0, int end=-1) -> "       \
   result, __VA_ARGS__}
// clang-format on

constexpr auto string_rows = std::to_array<Row>({
    {"aten::len.str(str s) -> int", thunk<known_length>},
    {"aten::__getitem__.str(str s, int index) -> str", thunk<character_at>},
    {"prim::StringIndex(str string, int index) -> str", thunk<character_at>},
    {"aten::slice.str(str string, int? start=None, int? end=None, int step=1) -> str",
     thunk<sliced_text>},
    {"aten::list(str t) -> str[]", thunk<characters_of>},
    {"aten::add.str(str a, str b) -> str", thunk<joined_texts>},
    {"aten::mul.left_str(str s, int n) -> str", thunk<repeated_text>},
    {"aten::mul.right_str(int n, str s) -> str", thunk<text_repeated>},
    {"aten::join(str self, str[] values) -> str", thunk<join_with>},

    {"aten::__contains__.str(str self, str substr) -> bool", thunk<has_part>},
    SEARCH("find", "", "str", "int", find_part<Side::Left, false>),
    SEARCH("rfind", "", "str", "int", find_part<Side::Right, false>),
    SEARCH("index", "", "str", "int", find_part<Side::Left, true>),
    SEARCH("rindex", "", "str", "int", find_part<Side::Right, true>),
    SEARCH("count", "", "str", "int", count_parts),
    SEARCH("startswith", "", "str", "bool", has_affix<Side::Left>),
    SEARCH("startswith", "_any", "str[]", "bool", has_affix<Side::Left>),
    SEARCH("endswith", "", "str", "bool", has_affix<Side::Right>),
    SEARCH("endswith", "_any", "str[]", "bool", has_affix<Side::Right>),

    {"aten::split.str(str self, str? sep=None, int maxsplit=-1) -> str[]",
     thunk<split_text<Side::Left>>},
    {"aten::rsplit(str self, str? sep=None, int maxsplit=-1) -> str[]",
     thunk<split_text<Side::Right>>},
    {"aten::splitlines(str self, bool keepends=False) -> str[]", thunk<split_lines>},
    {"aten::partition(str self, str separator) -> (str, str, str)",
     thunk<partition_text<Side::Left>>},
    {"aten::rpartition(str self, str separator) -> (str, str, str)",
     thunk<partition_text<Side::Right>>},
    {"aten::replace(str self, str old, str new, int max=-1) -> str", thunk<replace_parts>},

    {"aten::strip(str self, str? chars=None) -> str", thunk<strip_text<Side::Both>>},
    {"aten::lstrip(str self, str? chars=None) -> str", thunk<strip_text<Side::Left>>},
    {"aten::rstrip(str self, str? chars=None) -> str", thunk<strip_text<Side::Right>>},
    {"aten::removeprefix(str self, str prefix) -> str", thunk<without_prefix>},
    {"aten::removesuffix(str self, str suffix) -> str", thunk<without_suffix>},
    {"aten::center(str self, int width, str fillchar=' ') -> str", thunk<pad_text<Side::Both>>},
    {"aten::ljust(str self, int width, str fillchar=' ') -> str", thunk<pad_text<Side::Right>>},
    {"aten::rjust(str self, int width, str fillchar=' ') -> str", thunk<pad_text<Side::Left>>},
    {"aten::zfill(str self, int width) -> str", thunk<pad_with_zeros>},
    {"aten::expandtabs(str self, int tabsize=8) -> str", thunk<expand_tabs>},
});

#undef SEARCH

}  // namespace

llvm::ArrayRef<Row> string_operators() {
  return string_rows;
}

}  // namespace taper::host

void taper::append_to_dying_text(const HostCall& call) {
  Value text = std::exchange(call.registers[call.arguments[0]], {});
  const std::string& bytes = text.to_string();
  const std::string& more = call[1].to_string();
  const bool is_alone = ValueAccess::use_count(text) == 1;
  if (!is_alone || bytes.size() + more.size() > bytes.capacity()) {
    std::string roomier;
    roomier.reserve(bytes.size() + std::max(more.size(), is_alone ? bytes.size() : 0));
    text = std::move(roomier.append(bytes));
  }
  text_of(text).append(more);
  call.result() = std::move(text);
}
