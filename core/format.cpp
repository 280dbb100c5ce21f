#include "core/format.h"

#include <cmath>
#include <vector>

#include "core/budget.h"
#include "core/device_name.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

/// `format_float` without a whole number's `.0`, as the parts of a complex number print.
std::string shortest_digits(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

class ValuePrinter {
 public:
  std::string take() { return std::move(text_); }

  void print(const Value& value) {
    check_budget(text_.size());  // A list may hold one large list many times over.
    switch (value.kind()) {
      case Value::Kind::List:
        return print_container(value, "[", "]");
      case Value::Kind::Tuple:
        return print_container(value, "(", items_of(value).size() == 1 ? ",)" : ")");
      case Value::Kind::Dict:
        return print_container(value, "{", "}");
      default:
        text_ += leaf(value);
    }
  }

 private:
  static constexpr std::size_t max_depth = 200;

  static std::string leaf(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::None:
        return "None";
      case Value::Kind::Bool:
        return value.to_bool() ? "True" : "False";
      case Value::Kind::Int:
        return std::to_string(value.to_int());
      case Value::Kind::Float:
        return format_float(value.to_float());
      case Value::Kind::Complex:
        return format_complex(value.to_complex());
      case Value::Kind::Device:
        return fmt::format(
            "device(type='{}'{})", device_type(value),
            device_index(value) ? fmt::format(", index={}", *device_index(value)) : "");
      case Value::Kind::String:
        return quote(value.to_string());
      case Value::Kind::Tensor:
        return format_tensor(value.to_tensor());
      case Value::Kind::Object:
        return fmt::format("<{} object>", object_of(value).class_name);
      default:
        throw NotKnownYet{};
    }
  }

  void print_container(const Value& container, std::string_view opening, std::string_view closing) {
    text_ += opening;
    if (open_.size() == max_depth || llvm::is_contained(open_, identity_of(container))) {
      text_ += "...";
    } else {
      open_.push_back(identity_of(container));
      print_items(container);
      open_.pop_back();
    }
    text_ += closing;
  }

  void print_items(const Value& container) {
    std::string_view separator;
    const auto print_item = [&](const Value& item) {
      text_ += std::exchange(separator, ", ");
      print(item);
    };
    if (is_sequence(container)) {
      llvm::for_each(items_of(container), print_item);
      return;
    }
    for (const auto& [key, value] : dict_of(container)) {
      print_item(key);
      text_ += ": ";
      print(value);
    }
  }

  std::string text_;
  std::vector<const void*> open_;  // A container may hold itself.
};

}  // namespace

std::string str(const Value& value) {
  if (value.kind() == Value::Kind::Device) {
    return device_name(value);
  }
  return value.kind() == Value::Kind::String ? value.to_string() : repr(value);
}

std::string repr(const Value& value) {
  ValuePrinter printer;
  printer.print(value);
  return printer.take();
}

std::string format_float(double value) {
  const std::string digits = shortest_digits(value);
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

std::string format_complex(std::complex<double> value) {
  const std::string imaginary = shortest_digits(value.imag());
  if (value.real() == 0 && !std::signbit(value.real())) {
    return imaginary + "j";
  }
  return fmt::format("({}{}{}j)", shortest_digits(value.real()),
                     imaginary.starts_with('-') ? "" : "+", imaginary);
}

std::string quote(std::string_view text) {
  constexpr std::string_view escaped = "\t\n\r\\";
  constexpr std::string_view letters = "tnr\\";
  const char mark = llvm::is_contained(text, '\'') && !llvm::is_contained(text, '"') ? '"' : '\'';

  std::string result(1, mark);
  for (const char next : text) {
    if (const std::size_t index = escaped.find(next); index != std::string_view::npos) {
      result += {'\\', letters[index]};
    } else if (next == mark) {
      result += {'\\', mark};
    } else if (static_cast<unsigned char>(next) < ' ' || next == '\x7f') {
      result += fmt::format("\\x{:02x}", static_cast<int>(next));
    } else {
      result += next;
    }
  }
  return result + mark;
}

}  // namespace taper
