// Profiles in the YAML format of PyTorch's `save_op_profiles`.

#include <algorithm>
#include <array>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <yaml-cpp/yaml.h>

#include "builtins/profile.h"
#include "core/error.h"
#include "core/file.h"

namespace taper {
namespace {

// Anchors let a short file stand for any number of tensors. Reading one takes about 20 parts.
constexpr std::size_t max_profile_parts = 5'000'000;

// YAML lets a carriage return end a line by itself, but yaml-cpp does not.
std::string with_plain_line_ends(std::string text) {
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  return text;
}

// What an editor does not show, as the end of a message.
std::string_view invisible_cause(llvm::StringRef text) {
  if (text.contains("\n\t") || text.contains(" \t")) {
    return "; the file has tabs, and YAML is indented with spaces";
  }
  return text.contains("\u00A0") ? "; the file has no-break spaces, so retype them" : "";
}

class ProfileReader {
 public:
  explicit ProfileReader(std::string_view name) : name_(name) {}

  ProfileSet read(const std::string& text) {
    try {
      const YAML::Node root = YAML::Load(with_plain_line_ends(text));
      field(root, "torch_version");  // Any will do: the contents show whether the format fits.
      return read_operators(field(root, "operators"));
    } catch (const YAML::Exception& error) {
      // That is yaml-cpp's message for its limit on depth.
      const bool is_too_deep = error.msg == YAML::ErrorMsg::BAD_FILE;
      reject(error.mark,
             fmt::format("malformed YAML: {}{}", is_too_deep ? "it nests too deeply" : error.msg,
                         invisible_cause(text)));
    }
  }

 private:
  using Entry = std::pair<YAML::Node, YAML::Node>;

  [[noreturn]] void reject(const YAML::Mark& mark, std::string_view cause) const {
    fail(ErrorKind::Input, "{}:{}: {}", name_, std::max(mark.line, 0) + 1, cause);
  }

  YAML::Node field(const YAML::Node& mapping, const char* key) {
    for (const auto& [name, value] : entries(mapping)) {
      if (name.Scalar() == key) {
        return value;
      }
    }
    reject(mapping.Mark(), fmt::format("expected a mapping with the key '{}'", key));
  }

  // A mapping's entries, and then those that its merge key `<<` adds. None for any other node.
  std::vector<Entry> entries(const YAML::Node& mapping) {
    std::vector<Entry> result;
    llvm::StringSet<> keys;
    std::vector<YAML::Node> merged;  // A mapping may merge itself.
    std::vector<YAML::Node> pending = {mapping};
    while (!pending.empty()) {
      const YAML::Node next = pending.back();
      pending.pop_back();
      spend(next, next.size() + merged.size() + 1);
      const auto is_next = [&](const YAML::Node& other) { return other.is(next); };
      if (!next.IsMap() || llvm::any_of(merged, is_next)) {
        continue;
      }
      merged.push_back(next);
      llvm::StringSet<> own_keys;
      for (const auto& entry : next) {
        const std::string& key = entry.first.Scalar();
        if (!own_keys.insert(key).second) {
          reject(entry.first.Mark(), fmt::format("the key '{}' is given twice", key));
        }
        if (key == "<<") {
          push_merged(entry.second, pending);
        } else if (keys.insert(key).second) {
          result.emplace_back(entry.first, entry.second);
        }
      }
    }
    return result;
  }

  // Of several mappings the first wins, so it goes on top.
  void push_merged(const YAML::Node& merged, std::vector<YAML::Node>& pending) {
    if (!merged.IsSequence()) {
      pending.push_back(merged);
      return;
    }
    spend(merged, merged.size());
    for (std::size_t index = merged.size(); index-- > 0;) {
      pending.push_back(merged[index]);
    }
  }

  YAML::Node sequence(const YAML::Node& node, std::string_view what) const {
    if (!node.IsSequence()) {
      reject(node.Mark(), fmt::format("expected a list of {}", what));
    }
    return node;
  }

  int integer(const YAML::Node& mapping, const char* key, int lowest, int highest) {
    const YAML::Node node = field(mapping, key);
    const int value = node.as<int>(lowest - 1);
    if (value < lowest || value > highest) {
      reject(node.Mark(), fmt::format("expected a {} from {} to {}", key, lowest, highest));
    }
    return value;
  }

  std::string operator_name(const YAML::Node& key) const {
    const auto is_word = [](llvm::StringRef part) {
      return !part.empty() && !llvm::isDigit(part.front()) &&
             llvm::all_of(part, [](char c) { return llvm::isAlnum(c) || c == '_'; });
    };
    llvm::SmallVector<llvm::StringRef, 3> parts;
    llvm::StringRef(key.Scalar()).split(parts, '.', 3);
    if (parts.size() != 3 || !llvm::all_of(parts, is_word)) {
      reject(key.Mark(), fmt::format("expected namespace.name.overload, not '{}'", key.Scalar()));
    }
    return (parts[0] + "::" + parts[1] + (parts[2] == "default" ? "" : "." + parts[2].str())).str();
  }

  ProfileSet read_operators(const YAML::Node& operators) {
    if (!operators.IsMap() && !operators.IsNull()) {
      reject(operators.Mark(), "expected a mapping from operators to their profiles");
    }
    ProfileSet profiles;
    for (const auto& entry : entries(operators)) {
      std::vector<CallProfile>& calls = profiles[operator_name(entry.first)];
      for (const YAML::Node& call : sequence(entry.second, "profiles")) {
        const YAML::Node results = field(call, "out_profile");
        calls.push_back(
            {read_tensors(field(call, "args_profile")),
             results.IsMap() ? std::vector{read_tensor(results)} : read_tensors(results)});
      }
    }
    return profiles;
  }

  std::vector<TensorProfile> read_tensors(const YAML::Node& list) {
    spend(list, list.size() + 1);
    std::vector<TensorProfile> tensors;
    for (const YAML::Node& item : sequence(list, "tensors")) {
      if (!item.IsNull()) {
        tensors.push_back(read_tensor(item));
      }
    }
    return tensors;
  }

  TensorProfile read_tensor(const YAML::Node& tensor) {
    const YAML::Node number = field(tensor, "dtype");
    const std::optional<DType> dtype = dtype_from_exported_code(number.as<int>(0));
    if (!dtype) {
      reject(number.Mark(), fmt::format("unknown dtype number '{}'", number.Scalar()));
    }
    const YAML::Node device = field(tensor, "device");
    if (device.Scalar().empty()) {
      reject(device.Mark(), "expected a device, such as cpu or cuda:0");
    }
    return {static_cast<std::size_t>(integer(tensor, "rank", 0, max_rank)), *dtype, device.Scalar(),
            integer(tensor, "layout", 1, TensorProfile::strided)};
  }

  void spend(const YAML::Node& node, std::size_t parts) {
    parts_read_ += parts;
    if (parts_read_ > max_profile_parts) {
      reject(node.Mark(), "the profiles are too large, once their anchors are expanded");
    }
  }

  std::string_view name_;
  std::size_t parts_read_ = 0;
};

void emit_tensor(YAML::Emitter& out, const TensorProfile& tensor) {
  out << YAML::BeginMap << "rank" << tensor.rank << "dtype" << exported_code_of(tensor.dtype)
      << "device" << tensor.device << "layout" << tensor.layout << YAML::EndMap;
}

void emit_tensors(YAML::Emitter& out, llvm::ArrayRef<TensorProfile> tensors) {
  out << YAML::BeginSeq;
  for (const TensorProfile& tensor : tensors) {
    emit_tensor(out, tensor);
  }
  out << YAML::EndSeq;
}

void emit_call(YAML::Emitter& out, const CallProfile& call) {
  emit_tensors(out << YAML::BeginMap << "args_profile", call.arguments);
  out << "out_profile";
  if (call.results.size() == 1) {
    emit_tensor(out, call.results.front());
  } else {
    emit_tensors(out, call.results);
  }
  out << YAML::EndMap;
}

}  // namespace

ProfileSet parse_profiles(const std::string& text, std::string_view name) {
  check_text_size(text.size(), name);
  return ProfileReader(name).read(text);
}

std::string format_profiles(const ProfileSet& profiles, std::string_view torch_version) {
  YAML::Emitter out;
  // Quoted, or `2.10` would read as the number 2.1.
  out << YAML::BeginMap << "torch_version" << YAML::SingleQuoted << std::string(torch_version);
  out << "operators" << YAML::BeginMap;
  for (const auto& [name, calls] : profiles) {
    const auto [space, rest] = llvm::StringRef(name).split("::");
    out << (space + "." + rest + (rest.contains('.') ? "" : ".default")).str() << YAML::BeginSeq;
    for (const CallProfile& call : calls) {
      emit_call(out, call);
    }
    out << YAML::EndSeq;
  }
  out << YAML::EndMap << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace taper
