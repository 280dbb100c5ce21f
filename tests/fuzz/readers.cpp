// libFuzzer's entry points, for the reader that `--reader=NAME` chooses.
//
// A reader may refuse its input with an `Error`. What it accepts must survive being written and
// read again. Anything else is a fault: a crash, another exception, a hang or a sanitizer's report.

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringRef.h>
#include <unistd.h>
#include <zip.h>

#include "builtins/profile.h"
#include "core/error.h"
#include "core/file.h"
#include "core/format.h"
#include "core/npy.h"
#include "driver/access.h"
#include "driver/jit.h"
#include "frontend/archive/unpickler.h"
#include "frontend/script.h"
#include "ir/builder.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace taper {
namespace {

[[noreturn]] void report_fault(std::string_view fault) {
  fmt::print(stderr, "fault: {}\n", fault);
  std::abort();
}

// Only running out of memory or of time may stop this step.
void require_success(llvm::function_ref<void()> step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Resource) {
      report_fault(error.what());
    }
  }
}

void require_same_text(const std::string& first, const std::string& second) {
  if (first != second) {
    report_fault(fmt::format("this\n{}\nwas read back as\n{}", first, second));
  }
}

const Environment& built_in_environment() {
  static const auto environment = Driver::environment(Library());
  return *environment;
}

// Optimises the graph, and runs it if it takes no arguments.
void exercise_graph(const ir::Graph& original) {
  const Environment& environment = built_in_environment();
  std::unique_ptr<ir::Graph> graph = ir::clone(original);
  require_success([&] { ir::verify(*graph); });
  passes::optimize(*graph, {environment});
  require_success([&] { ir::verify(*graph); });
  ir::print(*graph, ir::overloads_in(environment.operators));
  if (!graph->body().inputs().empty()) {
    return;
  }

  const auto ignore = [](std::string_view) {};
  Jit executor({environment},
               {.backend = Backend::Reference, .threads = 1, .print = ignore, .warn = ignore});
  const CallOptions limits{
      .seed = 0,
      .deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(250),
      .max_memory = 1 << 20};
  executor.run(executor.load(std::move(graph)), {}, limits);
}

void fuzz_source(const std::string& text) {
  const frontend::Script script(std::make_shared<const Source>("fuzz.py", text),
                                built_in_environment());
  if (!script.definitions().empty()) {
    exercise_graph(script.function(script.definitions().back()).graph());
  }
}

void fuzz_ir(const std::string& text) {
  const ir::FindOverloads operators = ir::overloads_in(built_in_environment().operators);
  const auto read = [&](const std::string& program) {
    return ir::parse(std::make_shared<const Source>("fuzz.ir", program), operators).functions;
  };
  const auto functions = read(text);
  const std::string printed = ir::print(functions.front()->graph(), operators);
  require_success(
      [&] { require_same_text(printed, ir::print(read(printed).front()->graph(), operators)); });
  exercise_graph(functions.front()->graph());
}

void fuzz_schema(const std::string& text) {
  const std::string printed = ir::to_string(ir::parse_schema(text));
  require_success([&] { require_same_text(printed, ir::to_string(ir::parse_schema(printed))); });
}

void fuzz_npy(const std::string& bytes) {
  const Tensor tensor = decode_npy(bytes);
  require_success([&] {
    const std::string written = encode_npy(tensor);
    require_same_text(written, encode_npy(decode_npy(written)));
    format_tensor(tensor);
  });
}

void fuzz_profile(const std::string& text) {
  const std::string written = format_profiles(parse_profiles(text, "fuzz.yaml"), "2.14");
  require_success([&] {
    require_same_text(written, format_profiles(parse_profiles(written, "again.yaml"), "2.14"));
  });
}

// The input goes into a zip file whose checksums are right, beside storages for it to name.
std::string zipped(const std::map<std::string, std::string>& members) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("taper-fuzz-{}.zip", getpid());
  const auto remove_file = llvm::make_scope_exit([&] { std::filesystem::remove(path); });
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, contents] : members) {
    zip_source_t* source = zip_source_buffer(archive, contents.data(), contents.size(), 0);
    zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0), ZIP_CM_STORE,
                             0);
  }
  if (zip_close(archive) != 0) {
    report_fault("cannot write " + path.string());
  }
  return read_binary_file(path);
}

// The input is the program, its weights and its constants, with a line of JSON for each.
void fuzz_exported(const std::string& text) {
  const auto [program, tables] = llvm::StringRef(text).split('\n');
  std::map<std::string, std::string> members = {
      {"m/archive_format", "pt2"},
      {"m/archive_version", "0"},
      {"m/models/model.json", program.str()},
      {"m/data/weights/model_weights_config.json", tables.split('\n').first.str()},
      {"m/data/constants/model_constants_config.json", tables.split('\n').second.str()}};
  for (const char* name :
       {"weights/weight_0", "weights/weight_1", "constants/tensor_0", "constants/tensor_1"}) {
    members[std::string("m/data/") + name].resize(64);
  }
  static const Library library;
  const std::string bytes = zipped(members);
  const Module module = library.load_from_memory(std::as_bytes(std::span(bytes)));
  exercise_graph(Driver::definition(module).graph());
}

void fuzz_pickle(const std::string& pickle) {
  const std::string storage(64, '\0');
  const std::string bytes =
      zipped({{"data.pkl", pickle}, {"data/0", storage}, {"data/1", storage}, {"data/2", storage}});
  frontend::TypeTags tags;
  const Value value =
      frontend::unpickle(frontend::ZipReader(std::as_bytes(std::span(bytes))), "data", tags);
  repr(value);
  ir::type_of(value);
}

struct FuzzedReader {
  std::string_view name;
  void (*read)(const std::string&);
};

constexpr auto fuzzed_readers = std::to_array<FuzzedReader>({
    {"source", fuzz_source},
    {"ir", fuzz_ir},
    {"schema", fuzz_schema},
    {"npy", fuzz_npy},
    {"pickle", fuzz_pickle},
    {"profile", fuzz_profile},
    {"pt2", fuzz_exported},
});

const FuzzedReader* chosen_reader = nullptr;

}  // namespace
}  // namespace taper

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names.

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const std::string_view word : llvm::ArrayRef(*words, *count)) {
    for (const taper::FuzzedReader& reader : taper::fuzzed_readers) {
      if (word == fmt::format("--reader={}", reader.name)) {
        taper::chosen_reader = &reader;
        return 0;
      }
    }
  }
  fmt::print(stderr,
             "usage: taper-fuzz --reader=source|ir|schema|npy|pickle|profile|pt2 [FLAG...]\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    taper::chosen_reader->read({data, size});
  } catch (const taper::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no fault.
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
