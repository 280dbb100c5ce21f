#include "frontend/syntax/literals.h"

#include <charconv>
#include <limits>

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include "core/error.h"

namespace taper::frontend {
namespace {

llvm::StringRef text_at(const Location& place) {
  return place.source->text().substr(place.begin, place.end - place.begin);
}

double read_float(llvm::StringRef digits) {
  double value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) {
    // Out of range, where Python gives infinity or zero.
    return llvm::APFloat(llvm::APFloat::IEEEdouble(), digits).convertToDouble();
  }
  return value;
}

int take_radix(llvm::StringRef& digits) {
  for (const auto& [prefix, radix] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (digits.consume_front(prefix)) {
      return radix;
    }
  }
  return 10;
}

// Reads what follows a backslash, if that is a character's number.
std::optional<unsigned> take_code_point(llvm::StringRef& text, const Location& place) {
  unsigned code = 0;
  const llvm::StringRef octal =
      text.take_front(3).take_while([](char digit) { return digit >= '0' && digit <= '7'; });
  if (!octal.getAsInteger(8, code)) {
    text = text.drop_front(octal.size());
    return code;
  }

  const std::size_t index = llvm::StringRef("xuU").find(text.front());
  if (index == llvm::StringRef::npos) {
    return std::nullopt;
  }
  const std::size_t width = std::size_t{2} << index;
  if (text.size() <= width || text.substr(1, width).getAsInteger(16, code) || code > 0x10FFFF) {
    fail_at(place, "'\\{}' takes {} hexadecimal digits that number a character", text.front(),
            width);
  }
  text = text.drop_front(width + 1);
  return code;
}

void take_escape(llvm::StringRef& text, std::string& result, const Location& place) {
  constexpr std::string_view letters = "\\'\"abfnrtv";
  constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";

  if (text.consume_front("\r\n") || text.consume_front("\n") || text.consume_front("\r")) {
    return;
  }
  if (const std::size_t index = letters.find(text.front()); index != std::string_view::npos) {
    result += meanings[index];
    text = text.drop_front();
  } else if (const std::optional<unsigned> code = take_code_point(text, place)) {
    std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
    char* end = bytes.data();
    if (!llvm::ConvertCodePointToUTF8(*code, end)) {
      llvm::ConvertCodePointToUTF8(0xFFFD, end);  // UTF-8 has no surrogates.
    }
    result.append(bytes.data(), end);
  } else {
    result += '\\';
  }
}

}  // namespace

std::optional<Value> read_number(const Location& place, bool is_negated) {
  const llvm::StringRef written = text_at(place);
  std::string plain = written.lower();
  std::erase(plain, '_');
  llvm::StringRef digits = plain;

  const double sign = is_negated ? -1 : 1;
  const int radix = take_radix(digits);
  if (radix == 10 && digits.consume_back("j")) {
    return std::complex(sign * 0.0, sign * read_float(digits));
  }
  if (radix == 10 && digits.find_first_of(".e") != llvm::StringRef::npos) {
    return sign * read_float(digits);
  }

  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, radix);
  if (digits.empty() || end != digits.end() || written.ends_with("_") ||
      (radix == 10 && digits.front() == '0' && magnitude != 0)) {
    fail_at(place, "'{}' is not a valid number", std::string_view(written));
  }
  const std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (error != std::errc() || magnitude > largest + (is_negated ? 1 : 0)) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(is_negated ? 0 - magnitude : magnitude);
}

std::optional<std::string> read_text(const Location& place, TextStyle style) {
  std::string result;
  for (llvm::StringRef text = text_at(place); !text.empty();) {
    const char next = text.front();
    text = text.drop_front();
    if (next == '\\' && !style.is_raw && !text.empty()) {
      if (text.starts_with("N")) {
        return std::nullopt;
      }
      take_escape(text, result, place);
    } else if (next == '\r') {
      text.consume_front("\n");
      result += '\n';
    } else {
      if (style.doubles_braces && (next == '{' || next == '}')) {
        text = text.substr(1);
      }
      result += next;
    }
  }
  return result;
}

}  // namespace taper::frontend
