#include "tools/batch.h"

#include <cstdio>
#include <iostream>

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

namespace taper::tools {

ExitStatus run_batch(const char* tool,
                     llvm::function_ref<ExitStatus(llvm::ArrayRef<const char*>)> run) {
  const auto run_line = [&](const std::string& line, int number) {
    auto command = llvm::json::parse<std::vector<std::string>>(line);
    if (!command) {
      return wrong_usage(tool, fmt::format("line {} is not a JSON array of strings: {}", number,
                                           llvm::toString(command.takeError())));
    }
    std::vector<const char*> words = {tool};
    for (const std::string& word : *command) {
      words.push_back(word.c_str());
    }
    return run(words);
  };

  ExitStatus overall = Success;
  int number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) {
      line.erase(0, 3);
    }
    if (!llvm::StringRef(line).trim().empty()) {
      const ExitStatus status = run_line(line, number);
      fmt::print("\x1E{}\n", static_cast<int>(status));
      std::fflush(stdout);
      overall = status == Success ? overall : Failure;
    }
  }
  return overall;
}

}  // namespace taper::tools
