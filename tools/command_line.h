// What the two tools' command lines share: the common flags, and the exit statuses.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/CommandLine.h>

#include "passes/pipeline.h"
#include "taper/error.h"
#include "taper/library.h"
#include "tools/pass_monitor.h"

namespace taper::tools {

namespace cl = llvm::cl;

enum ExitStatus { Success = 0, Failure = 1, WrongUsage = 2 };

/// LLVM registers hundreds of flags of its own, some under names that the tools use. This removes
/// all but `--help` and `--version` before the flags that derive from it are made.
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
  cl::list<std::string> plugins{"load-pass-plugin", cl::value_desc("file"),
                                cl::desc("Load a shared library's passes")};
  cl::list<std::string> import_paths{"I", cl::Prefix, cl::value_desc("folder"),
                                     cl::desc("Let scripts import from a folder")};
  cl::list<std::string> sizes{"size", cl::value_desc("NAME=MIN..MAX"),
                              cl::desc("Declare a size that varies, for the ARGs to use")};
  cl::opt<bool> print_after_all{"print-after-all", cl::desc("Print the IR after each pass")};
  cl::opt<bool> verify_each{"verify-each", cl::desc("Verify the IR after each pass")};
  cl::opt<bool> time_passes{"time-passes", cl::desc("Print the time that each pass takes")};

  /// What follows `--`.
  std::vector<std::string> arguments;

  /// Sets every flag that has been made. If the usage is wrong, says why and gives false.
  bool parse(llvm::ArrayRef<const char*> words, llvm::StringRef overview);

  /// Throws if writing to `output` would replace a file that the tool reads, or one of `others`.
  void check_output(const std::string& output, llvm::ArrayRef<std::string> others = {}) const;

  /// Throws an input error if a `--size` is malformed.
  std::vector<SizeRange> size_ranges() const;

  PassMonitor pass_monitor() const;

  /// Loads a source as `load_module` does, with passes that follow the flags and that the monitor
  /// watches.
  Module load(const Library& library, const std::shared_ptr<const Source>& source,
              PassMonitor& monitor, Options options = {}) const;
};

/// Prints the complaint, and where to find the right usage.
ExitStatus wrong_usage(std::string_view tool, std::string_view complaint);

/// Prints the error's whole report on the standard error.
void print_error(const Error& error);

/// Runs `work`, and passes whatever it throws to `report`. Lost output is a failure too.
ExitStatus run_guarded(llvm::function_ref<ExitStatus()> work,
                       llvm::function_ref<void(const Error&)> report);

}  // namespace taper::tools
