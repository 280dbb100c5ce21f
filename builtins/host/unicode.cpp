#include "builtins/host/unicode.h"

#include <array>

#include <llvm/Support/ConvertUTF.h>

namespace taper::host {
namespace {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

char32_t decode_one(std::string_view bytes) {
  const auto* first = reinterpret_cast<const llvm::UTF8*>(bytes.data());
  llvm::UTF32 character = 0;
  const bool is_valid = llvm::convertUTF8Sequence(&first, first + bytes.size(), &character,
                                                  llvm::strictConversion) == llvm::conversionOK;
  return is_valid ? character : U'\uFFFD';
}

}  // namespace

std::u32string decode_utf8(std::string_view text) {
  std::u32string characters;
  for (text.remove_prefix(byte_offset(text, 0)); !text.empty();) {
    const std::size_t size = byte_offset(text, 1);
    characters += decode_one(text.substr(0, size));
    text.remove_prefix(size);
  }
  return characters;
}

std::string encode_utf8(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) {
    std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
    char* end = bytes.data();
    llvm::ConvertCodePointToUTF8(character, end);
    text.append(bytes.data(), end);
  }
  return text;
}

std::size_t byte_offset(std::string_view text, std::size_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (!is_continuation(text[offset]) && index-- == 0) {
      return offset;
    }
  }
  return text.size();
}

bool is_whitespace(char32_t character) {
  constexpr std::u32string_view others = U"\x85\xA0\u1680\u2028\u2029\u202F\u205F\u3000";
  return (character >= U'\t' && character <= U'\r') || (character >= 0x1C && character <= U' ') ||
         (character >= 0x2000 && character <= 0x200A) || others.find(character) < others.size();
}

}  // namespace taper::host
