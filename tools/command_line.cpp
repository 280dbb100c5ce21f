#include "tools/command_line.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include <llvm/Support/raw_ostream.h>

#include "core/error.h"
#include "core/exceptions.h"
#include "driver/size_probes.h"
#include "frontend/archive/archive.h"
#include "frontend/exported/code.h"
#include "tools/input.h"

namespace taper::tools {

WithoutLlvmFlags::WithoutLlvmFlags() {
  std::vector<cl::Option*> unwanted;
  for (const auto& entry : cl::getRegisteredOptions()) {
    if (!llvm::is_contained({"help", "h", "version"}, entry.first())) {
      unwanted.push_back(entry.second);
    }
  }
  for (cl::Option* option : unwanted) {
    option->removeArgument();
  }
  cl::getRegisteredOptions()["help"]->setDescription("Show this help");
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "Taper " TAPER_VERSION "\n"; });
}

bool CommonFlags::parse(llvm::ArrayRef<const char*> words, llvm::StringRef overview) {
  const auto* separator = std::ranges::find(words, std::string_view("--"));
  arguments.assign(separator == words.end() ? separator : separator + 1, words.end());
  cl::ResetAllOptionOccurrences();
  return cl::ParseCommandLineOptions(static_cast<int>(separator - words.begin()), words.data(),
                                     overview, &llvm::errs());
}

void CommonFlags::check_output(const std::string& output,
                               llvm::ArrayRef<std::string> others) const {
  std::vector<std::string> inputs = {file};
  llvm::append_range(inputs, decompositions);
  llvm::append_range(inputs, plugins);
  llvm::append_range(inputs, arguments);
  llvm::append_range(inputs, others);
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (output != "-" && std::filesystem::is_regular_file(input, absent) &&
        std::filesystem::equivalent(input, output, absent)) {
      fail(ErrorKind::Input, "cannot write to '{}', since that would replace the input '{}'",
           output, input);
    }
  }
}

std::vector<SizeRange> CommonFlags::size_ranges() const {
  std::vector<SizeRange> ranges;
  for (const llvm::StringRef text : sizes) {
    const auto [name, ends] = text.split('=');
    SizeRange& range = ranges.emplace_back(SizeRange{name.str(), 0, 0});
    if (!frontend::is_identifier(name) || ends.split("..").first.getAsInteger(10, range.min) ||
        ends.split("..").second.getAsInteger(10, range.max)) {
      fail(ErrorKind::Input, "--size takes a name and a range, such as n=1..64, not '{}'",
           text.str());
    }
  }
  check_ranges(ranges);
  return ranges;
}

PassMonitor CommonFlags::pass_monitor() const {
  return PassMonitor({.prints = print_after_all,
                      .verifies = verify_each,
                      .abridges = frontend::is_archive(file.getValue())});
}

Module CommonFlags::load(const Library& library, const std::shared_ptr<const Source>& source,
                         PassMonitor& monitor, Options options) const {
  options.import_paths.assign(import_paths.begin(), import_paths.end());
  return load_module(library, source, options, [&](passes::Options& passes) {
    passes.disabled_passes.assign(disabled_passes.begin(), disabled_passes.end());
    passes.disabled_rules.assign(disabled_rules.begin(), disabled_rules.end());
    passes::check_options(passes);
    monitor.attach(passes);
  });
}

ExitStatus wrong_usage(std::string_view tool, std::string_view complaint) {
  fmt::print(stderr, "{0}: {1}. Try: '{0} --help'\n", tool, complaint);
  return WrongUsage;
}

void print_error(const Error& error) {
  std::fflush(stdout);
  fmt::print(stderr, "{}\n", error.what());
}

ExitStatus run_guarded(llvm::function_ref<ExitStatus()> work,
                       llvm::function_ref<void(const Error&)> report) {
  try {
    const ExitStatus status = work();
    if (std::fflush(stdout) != 0) {
      fail(ErrorKind::Input, "cannot write to the standard output");
    }
    return status;
  } catch (...) {
    report(current_error());
    return Failure;
  }
}

}  // namespace taper::tools
