#include "frontend/exported/code.h"

#include <llvm/ADT/StringExtras.h>

#include "core/file.h"
#include "core/format.h"
#include "core/stack.h"

namespace taper::frontend {
namespace {

bool is_word_character(char character) {
  return llvm::isAlnum(character) || character == '_';
}

// The user's file with only the quoted lines filled in, and the place of each.
std::map<std::size_t, Location> rebuild_file(const std::string& name,
                                             const std::map<std::size_t, std::string>& lines) {
  std::string text;
  std::map<std::size_t, Location> places;
  std::size_t current = 1;
  for (const auto& [number, line] : lines) {
    text.append(number - std::exchange(current, number), '\n');
    places[number].begin = text.size();
    places[number].end = text.append(line).size();
  }
  const auto source = std::make_shared<const Source>(name, std::move(text));
  for (auto& [number, place] : places) {
    place.source = source;
  }
  return places;
}

}  // namespace

void Code::add_line(std::string_view line) {
  text_.append(2 * depth_, ' ').append(line).append("\n");
  check_text_size(text_.size(), "the program");
}

void Code::block(std::string_view header, llvm::function_ref<void()> body) {
  check_stack();
  line("{}:", header);
  const std::size_t start = text_.size();
  ++depth_;
  body();
  if (text_.size() == start) {
    line("pass");
  }
  --depth_;
}

void Code::raise_if(std::string_view condition, std::string_view message,
                    const std::vector<std::string>& arguments) {
  block(fmt::format("if {}", condition), [&] {
    line("raise ValueError({}.format({}))", quote(message), llvm::join(arguments, ", "));
  });
}

std::string Code::fresh(std::string_view hint) {
  const llvm::StringRef word = llvm::StringRef(hint).ltrim('_').take_while(is_word_character);
  return fmt::format("{}_{}", is_identifier(word) ? word.take_front(60).str() : "v", name_count_++);
}

// A frame is `File "model.py", line 7, in forward`, and then that line. The innermost one outside
// PyTorch is the user's.
void Code::set_origin(std::string_view stack_trace, std::string_view module_stack) {
  constexpr std::size_t max_line_number = 100'000;
  constexpr std::size_t max_files = 200;
  const llvm::StringRef innermost = module_stack.substr(module_stack.rfind(';') + 1);
  const llvm::StringRef path = innermost.split(',').second.split(',').first;
  Origin origin{.submodule = path.starts_with("_empty_nn_module_stack") ? "" : path.str()};

  llvm::SmallVector<llvm::StringRef> frames;
  llvm::StringRef(stack_trace).split(frames, "File \"");
  for (const llvm::StringRef frame : llvm::reverse(frames)) {
    auto [file, rest] = frame.split("\", line ");
    std::size_t number = 0;
    if (!rest.consumeInteger(10, number) && number > 0 && number <= max_line_number &&
        !file.contains("-packages/torch/") && !file.starts_with("torch/") &&
        !file.starts_with("<eval") &&
        (quoted_.size() < max_files || quoted_.contains(file.str()))) {
      origin.file = file;
      origin.line = number;
      const llvm::StringRef quoted = rest.split('\n').second.ltrim(' ');
      quoted_[origin.file].try_emplace(number, quoted.substr(0, quoted.find_first_of("\r\n")));
      break;
    }
  }
  origins_[text_.size()] = std::move(origin);
}

std::map<std::uint32_t, Location> Code::origins() const {
  std::map<std::string, std::map<std::size_t, Location>> files;
  for (const auto& [name, lines] : quoted_) {
    files[name] = rebuild_file(name, lines);
  }
  std::map<std::uint32_t, Location> result;
  for (const auto& [offset, origin] : origins_) {
    Location& place = result[offset] = files[origin.file][origin.line];
    if (!origin.submodule.empty()) {
      const auto site = std::make_shared<CallSite>();
      site->submodule = origin.submodule;
      place.caller = site;
    }
  }
  return result;
}

bool is_identifier(std::string_view word) {
  return !word.empty() && !llvm::isDigit(word.front()) && llvm::all_of(word, is_word_character);
}

std::string each_with_comma(const std::vector<std::string>& items) {
  return items.empty() ? "" : llvm::join(items, ", ") + ",";
}

}  // namespace taper::frontend
