#include "tests/cuda/stand_in/host_compiler.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <regex>
#include <span>
#include <vector>

#include <dlfcn.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/embedded.h"
#include "tests/cuda/stand_in/abi.h"
#include "tests/cuda/stand_in/fiber.h"
#include "tests/cuda/stand_in/refusal.h"

namespace taper {
std::span<const EmbeddedFile> stand_in_prelude();
}

namespace taper::simulated {
namespace {

namespace fs = std::filesystem;

/// The thread sanitizer is here only for the call that it puts before each load and store.
const std::vector<std::string>& compiler_command() {
  static const std::vector<std::string> words = {
      "g++",
      "-std=c++17",
      "-O1",
      "-pipe",
      "-nostdinc",
      "-fno-exceptions",
      "-ffp-contract=off",
      "-fno-math-errno",
      fmt::format("-Werror=stack-usage={}", Fiber::stack_bytes / 2),
      "-Werror=return-type",
      "-fsanitize=thread",
      "--param=tsan-instrument-func-entry-exit=0",
      "-fsanitize=alignment,bounds-strict,shift-exponent",
      "-fsanitize=signed-integer-overflow,integer-divide-by-zero",
      "-fno-sanitize-recover=all",
      "-fPIC",
      "-fno-gnu-unique",
      "-fvisibility=hidden",
      "-shared",
      "-nostdlib",
      "-Wl,--no-undefined"};
  return words;
}

fs::path driver_library() {
  Dl_info library;
  dladdr(reinterpret_cast<const void*>(&barrier), &library);
  return fs::absolute(library.dli_fname);
}

fs::path cache_folder() {
  const char* const chosen = std::getenv("TAPER_SIMULATED_CACHE");
  return chosen != nullptr ? fs::absolute(chosen) : driver_library().parent_path() / "kernels";
}

std::string prelude() {
  std::string text;
  for (const EmbeddedFile& file : stand_in_prelude()) {
    text += file.text;
  }
  return text;
}

/// `asm("cvt.f32.f16 %0, %1;" : "=f"(to) : "h"(from))` becomes `cvt_f32_f16(to, from)`.
std::string without_inline_ptx(const std::string& source) {
  const auto call = [](const std::string& text, const char* instruction, char to, char from,
                       const char* function) {
    const std::regex statement(
        fmt::format(R"re(asm\("{} %0, %1;" *: *"={}"\(([^;]+)\) *: *"{}"\(([^;]+)\)\);)re",
                    instruction, to, from));
    return std::regex_replace(text, statement,
                              fmt::format("taper::simulated::{}($1, $2);", function));
  };
  return call(call(source, "cvt.f32.f16", 'f', 'h', "cvt_f32_f16"), "cvt.rn.f16.f32", 'h', 'f',
              "cvt_rn_f16_f32");
}

/// The definition of an `Entry` for each kernel.
std::string entries(const std::string& source) {
  const std::regex kernel(
      R"(extern "C"\s+__global__\s+void\s+(?:__launch_bounds__\(([^,)]+)[^)]*\)\s+)?(\w+)\s*\()");
  std::string text;
  for (std::sregex_iterator match(source.begin(), source.end(), kernel), end; match != end;
       ++match) {
    text += fmt::format(
        "\nextern \"C\" [[gnu::visibility(\"default\")]] constexpr auto simulated_{0} = "
        "taper::simulated::entry_of<{0}>({0}, {1});",
        match->str(2), (*match)[1].matched ? match->str(1) : "1024");
  }
  return text;
}

/// Runs the command with its output in `log`, and returns whether it succeeded.
bool run_command(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(error == 0, NVRTC_ERROR_INTERNAL_ERROR, "cannot run {}", words[0]);

  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Works in a folder of its own, since other threads and processes may share the cache.
void compile_into_cache(const std::string& source, const fs::path& object) {
  const fs::path source_path = fs::path(object).replace_extension(".cu");
  const fs::path work = object.parent_path() / fmt::format("compiling-{}", gettid());
  fs::create_directories(work);
  std::ofstream(work / "kernel.cu") << source;
  fs::rename(work / "kernel.cu", source_path);

  std::ofstream(work / "kernel.cpp") << prelude() << "#line 1 " << source_path << '\n'
                                     << without_inline_ptx(source) << entries(source);
  std::vector<std::string> command = compiler_command();
  command.insert(command.end(), {work / "kernel.cpp", "-o", work / "kernel.so", driver_library(),
                                 "-lm", "-lc", "-lgcc"});
  const bool succeeded = run_command(command, work / "log");

  std::ifstream log(work / "log");
  const std::string output(std::istreambuf_iterator<char>(log), {});
  if (succeeded) {
    fs::rename(work / "kernel.so", object);
  }
  fs::remove_all(work);
  require(succeeded, NVRTC_ERROR_COMPILATION, "{}", output);
}

}  // namespace

fs::path compile_for_host(const std::string& source) {
  std::string key = prelude() + source;
  for (const std::string& word : compiler_command()) {
    key += word;
  }

  try {
    fs::path object = cache_folder() / fmt::format("{:016x}.so", std::hash<std::string>()(key));
    if (!fs::exists(object)) {
      compile_into_cache(source, object);
    }
    return object;
  } catch (const fs::filesystem_error& error) {
    throw Refusal<nvrtcResult>{NVRTC_ERROR_INTERNAL_ERROR, error.what()};
  }
}

}  // namespace taper::simulated
