// What the two tools' command lines share: the common flags, and the exit statuses.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/CommandLine.h>

#include "passes/pipeline.h"
#include "taper/error.h"

namespace taper::tools {

namespace cl = llvm::cl;

enum ExitStatus { Success = 0, Failure = 1, WrongUsage = 2 };

/// LLVM registers hundreds of flags of its own, some under names that the tools use. This removes
/// all but `--help` before the flags that derive from it are made.
struct WithoutLlvmFlags {
  WithoutLlvmFlags();
};

struct CommonFlags : WithoutLlvmFlags {
  cl::opt<std::string> file{cl::Positional, cl::desc("FILE [-- ARG...]")};
  cl::opt<std::string> function{"fn", cl::value_desc("name"),
                                cl::desc("The function; by default 'forward', or the only one")};
  cl::list<std::string> disabled_passes{"disable-pass", cl::CommaSeparated, cl::value_desc("name"),
                                        cl::desc("Skip a pass")};
  cl::list<std::string> disabled_rules{"disable-rule", cl::CommaSeparated, cl::value_desc("name"),
                                       cl::desc("Skip a peephole rule")};
  cl::list<std::string> decompositions{"decompositions", cl::value_desc("file"),
                                       cl::desc("Register a file's decompositions and operators")};
  /// What follows `--`.
  std::vector<std::string> arguments;

  /// Sets every flag that has been made. If the usage is wrong, says why and gives false.
  bool parse(llvm::ArrayRef<const char*> words, llvm::StringRef overview);

  /// Throws if writing to `output` would replace a file that the tool reads, or one of `others`.
  void check_output(const std::string& output, llvm::ArrayRef<std::string> others = {}) const;

  passes::Options pass_options(const Environment& environment) const;
};

/// Prints the complaint, and where to find the right usage.
ExitStatus wrong_usage(std::string_view tool, std::string_view complaint);

/// Prints the error's whole report on the standard error.
void print_error(const Error& error);

/// Runs `work`, and passes whatever it throws to `report`. Lost output is a failure too.
ExitStatus run_guarded(llvm::function_ref<ExitStatus()> work,
                       llvm::function_ref<void(const Error&)> report);

}  // namespace taper::tools
