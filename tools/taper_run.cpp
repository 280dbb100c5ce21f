// taper-run: compiles one function, calls it, and prints the result.

#include <chrono>
#include <cmath>

#include "core/cuda/gpu.h"
#include "core/dict.h"
#include "core/error.h"
#include "core/file.h"
#include "core/format.h"
#include "core/npy.h"
#include "driver/handles.h"
#include "tools/batch.h"
#include "tools/benchmark.h"
#include "tools/check_decompositions.h"
#include "tools/command_line.h"
#include "tools/extensions.h"
#include "tools/input.h"
#include "tools/json.h"

namespace taper::tools {
namespace {

// `4096`, `64K`, `1.5GiB`. The units are powers of 1024.
std::optional<std::size_t> parse_size(llvm::StringRef text) {
  if (!text.consume_back_insensitive("ib")) {
    text.consume_back_insensitive("b");
  }
  const std::size_t unit =
      llvm::StringRef("kmgt").find_insensitive(text.empty() ? ' ' : text.back());
  const bool has_unit = unit != llvm::StringRef::npos;
  double count = 0;
  if (text.drop_back(has_unit ? 1 : 0).getAsDouble(count)) {
    return std::nullopt;
  }
  const double bytes = std::ldexp(count, has_unit ? 10 * static_cast<int>(unit + 1) : 0);
  return bytes >= 1 && bytes < 0x1p63 ? std::optional(static_cast<std::size_t>(bytes))
                                      : std::nullopt;
}

struct RunFlags : CommonFlags {
  cl::opt<Backend> backend{
      "backend", cl::init(Backend::CPU), cl::desc("What runs tensor operators"),
      cl::values(clEnumValN(Backend::CPU, "cpu", "Fused, vectorised kernels (the default)"),
                 clEnumValN(Backend::CUDA, "cuda", "Fused kernels on the GPU"),
                 clEnumValN(Backend::Reference, "reference", "Each primitive by itself, slowly"))};
  cl::opt<unsigned> threads{"threads", cl::value_desc("N"),
                            cl::desc("How many threads to use; by default one for each core")};
  cl::opt<unsigned> vector_bits{"max-vector-bits", cl::value_desc("N"),
                                cl::desc("The widest vectors to use, such as 256 for AVX2")};
  cl::opt<std::string> cache{"cache", cl::value_desc("folder"),
                             cl::desc("Keep compiled code on disk")};
  cl::opt<bool> stats{"stats", cl::desc("Print how many kernels were compiled and plans made")};
  cl::opt<bool> no_optimize{"no-optimize", cl::desc("Run no passes, and fuse nothing")};
  cl::opt<std::uint64_t> seed{"seed", cl::value_desc("N"),
                              cl::desc("Make random numbers repeatable")};
  cl::opt<double> timeout{"timeout", cl::value_desc("seconds"),
                          cl::desc("Fail a call that takes longer than this")};
  cl::opt<std::string> max_memory{
      "max-memory", cl::value_desc("size"),
      cl::desc("Fail a call that holds more than this: bytes, or a number with K, M or G")};
  cl::opt<bool> json{"json", cl::desc("Print the result or the error as one line of JSON")};
  cl::opt<std::string> save{
      "save", cl::value_desc("prefix"),
      cl::desc("Write the result's tensors to PREFIX0.npy, PREFIX1.npy, ...")};
  cl::opt<bool> bench{"bench", cl::desc("Print how long a call takes instead of its result")};
  cl::opt<bool> profile{"profile", cl::desc("Print where the time goes instead of the result")};
  cl::opt<bool> vary_all_sizes{"vary-all-sizes",
                               cl::desc("Plan as if each size had changed before")};
  cl::opt<bool> explain_plans{"explain-plans", cl::desc("Say why each plan is made")};
  cl::opt<std::string> record_profiles{
      "record-profiles", cl::value_desc("file"),
      cl::desc("Write the profiles of the custom operators called")};
  cl::opt<std::string> check{"check-decompositions", cl::value_desc("file"),
                             cl::desc("Check a file's decompositions, derivatives and rewrites")};
  cl::opt<bool> batch{"batch",
                      cl::desc("Run command lines from the standard input, each a JSON array")};

  Options options() const {
    Options options{.backend = backend,
                    .threads = static_cast<int>(threads),
                    .optimize = !no_optimize,
                    .max_vector_bits = static_cast<int>(vector_bits),
                    .vary_all_sizes = vary_all_sizes,
                    .cache_directory = cache.getValue()};
    if (explain_plans) {
      options.explain_plans = [](std::string_view line) {
        fmt::print(stderr, "new plan at {}\n", line);
      };
    }
    return options;
  }

  /// For a call that starts now.
  CallOptions call_options() const {
    CallOptions options;
    if (seed.getNumOccurrences() > 0) {
      options.seed = seed;
    }
    if (timeout.getNumOccurrences() > 0) {
      constexpr double forever = 1e9;  // Much more would overflow the clock.
      const std::chrono::duration<double> wait(std::min<double>(timeout, forever));
      options.deadline = std::chrono::steady_clock::now() +
                         std::chrono::duration_cast<std::chrono::nanoseconds>(wait);
    }
    if (max_memory.getNumOccurrences() > 0) {
      options.max_memory = parse_size(max_memory);
    }
    return options;
  }
};

// A value for each parameter, in the form that the public API takes.
struct CallArguments {
  std::vector<Value> positional;
  Keywords keywords;

  CallArguments(const ir::Schema& signature, llvm::ArrayRef<Value> values) {
    for (const auto& [parameter, value] : llvm::zip_equal(signature.parameters, values)) {
      if (parameter.is_keyword_only) {
        keywords.emplace_back(parameter.name, value);
      } else {
        positional.push_back(value);
      }
    }
  }
};

void collect_tensors(const Value& value, std::vector<Tensor>& tensors, int depth = 0) {
  check_result_depth(depth);
  if (value.kind() == Value::Kind::Tensor && tensor_of(value).kind != TensorKind::Dense) {
    collect_tensors(tensor_of(value).parts, tensors, depth + 1);
  } else if (value.kind() == Value::Kind::Tensor) {
    tensors.push_back(value.to_tensor());
  } else if (is_sequence(value)) {
    for (const Value& item : items_of(value)) {
      collect_tensors(item, tensors, depth + 1);
    }
  } else if (value.kind() == Value::Kind::Dict) {
    for (const auto& [key, item] : dict_of(value)) {
      collect_tensors(item, tensors, depth + 1);
    }
  } else if (value.kind() == Value::Kind::Object) {
    for (const auto& [name, item] : object_of(value).attributes) {
      collect_tensors(item, tensors, depth + 1);
    }
  }
}

void save_tensors(const Value& result, std::string_view prefix) {
  std::vector<Tensor> tensors;
  collect_tensors(result, tensors);
  for (const auto& [index, tensor] : llvm::enumerate(tensors)) {
    write_file(fmt::format("{}{}.npy", prefix, index), encode_npy(tensor));
  }
}

void print_timings(Microseconds first_call, const Timings& timings, bool as_json) {
  const char* const text =
      "first call {:.1f} ms, then median {:.2f} us, min {:.2f} us, p99 {:.2f} us\n";
  const char* const json = R"({{"first_call_ms": {:.3f}, "median_us": {:.3f}, )"
                           R"("min_us": {:.3f}, "p99_us": {:.3f}}})"
                           "\n";
  fmt::print(fmt::runtime(as_json ? json : text), first_call.count() / 1000, timings.median.count(),
             timings.min.count(), timings.p99.count());
}

// The profile leaves out the first call, which has been made.
void report_speed(llvm::function_ref<void()> call, Microseconds first_call,
                  std::optional<Profiler>& profiler, bool as_json) {
  if (profiler) {
    profiler->reset();
  }
  const Timings timings = time_repeatedly(call);
  if (profiler) {
    fmt::print("{}", profiler->table(timings.count));
  }
  print_timings(first_call, timings, as_json);
}

ExitStatus run_function(const RunFlags& flags) {
  flags.check_output(flags.record_profiles);
  const Library library =
      extended_library(library_with_plugins(flags.plugins), flags.decompositions);
  Options options = flags.options();
  if (!flags.record_profiles.empty()) {
    options.record_profiles.emplace();
  }
  PassMonitor monitor = flags.pass_monitor();
  const Module module = flags.load(library, read_source(flags.file), monitor, options);

  // A bundle's function is ready, and its ARGs need a module that compiles.
  const bool is_bundle = dynamic_cast<CompiledModule*>(&impl_of(module)) == nullptr;
  const Module scope = is_bundle ? library.compile("") : module;
  const ir::Function* definition =
      is_bundle ? nullptr : &find_definition(module, flags.function, flags.arguments);
  Function function = !is_bundle               ? Function()
                      : flags.function.empty() ? module.function()
                                               : module.function(flags.function);
  const ir::Schema& signature = is_bundle ? impl_of(function).signature : definition->signature();
  const std::vector<SizeRange> ranges = flags.size_ranges();
  std::vector<std::int64_t> largest;
  std::ranges::transform(ranges, std::back_inserter(largest), &SizeRange::max);
  const ArgumentsAt arguments_at = compile_arguments(scope, signature, flags.arguments, ranges,
                                                     [&] { return flags.call_options(); });
  const CallArguments arguments(signature, arguments_at(largest));

  std::optional<Profiler>& profiler = Driver::planner(flags.profile ? module : scope).profiler;
  if (flags.profile) {
    profiler.emplace();
  }

  const bool is_timed = flags.bench || flags.profile;
  const auto call = [&] {
    Value returned = function.call(arguments.positional, arguments.keywords, flags.call_options());
    if (options.backend == Backend::CUDA && is_timed) {
      cuda::synchronize();
    }
    return returned;
  };
  Value result;
  const Microseconds first_call = time_once([&] {
    function = is_bundle ? function : Driver::compile(module, *definition);
    if (!ranges.empty()) {
      function.prepare(ranges, arguments_at, flags.call_options());
    }
    result = call();
  });
  if (flags.time_passes) {
    fmt::print(stderr, "{}", monitor.timing_report());
  }

  if (flags.stats) {
    fmt::print(stderr, "{} kernels compiled, {} plans made\n", module.stats().compiles,
               module.stats().plans);
  }
  if (options.record_profiles) {
    options.record_profiles->save(flags.record_profiles.getValue());
  }
  if (flags.save.getNumOccurrences() > 0) {
    save_tensors(result, flags.save);
  }
  if (is_timed) {
    result = {};
    report_speed([&] { call(); }, first_call, profiler, flags.json);
  } else {
    fmt::print("{}\n", flags.json ? to_json(result) : str(result));
  }
  return Success;
}

std::optional<std::string> usage_complaint(const RunFlags& flags) {
  constexpr unsigned max_threads = 1024;

  if (!flags.check.empty()) {
    if (!flags.file.empty()) {
      return "--check-decompositions takes one FILE, and runs no function";
    }
    return std::nullopt;
  }
  if (flags.file.empty()) {
    return "No FILE was given";
  }
  if (flags.threads > max_threads) {
    return fmt::format("--threads is at most {}", max_threads);
  }
  if (flags.timeout.getNumOccurrences() > 0 && !(flags.timeout > 0)) {
    return "--timeout takes a positive number of seconds";
  }
  if (flags.max_memory.getNumOccurrences() > 0 && !parse_size(flags.max_memory)) {
    return "--max-memory takes a size, such as 4096, 512M or 1.5G";
  }
  return std::nullopt;
}

ExitStatus run_command(const RunFlags& flags) {
  if (const std::optional<std::string> complaint = usage_complaint(flags)) {
    return wrong_usage("taper-run", *complaint);
  }
  if (!flags.check.empty()) {
    return run_guarded(
        [&] { return check_decompositions(read_source(flags.check)) ? Success : Failure; },
        print_error);
  }

  const auto print_json_error = [](const Error& error) { std::puts(to_json(error).c_str()); };
  return run_guarded([&] { return run_function(flags); },
                     flags.json ? +print_json_error : print_error);
}

ExitStatus taper_run(llvm::ArrayRef<const char*> words) {
  constexpr std::string_view overview =
      "Runs a function from a Python file, an IR file, a saved model or a bundle.\n"
      "Each ARG is a .npy file, or an expression such as 'torch.randn(4, 8)'.\n";
  RunFlags flags;
  if (!flags.parse(words, overview)) {
    return WrongUsage;
  }
  if (!flags.batch) {
    return run_command(flags);
  }
  if (words.size() > 2) {
    return wrong_usage("taper-run", "--batch takes its other flags from each command line");
  }
  return run_batch("taper-run", [&](llvm::ArrayRef<const char*> command) {
    if (!flags.parse(command, overview)) {
      return WrongUsage;
    }
    return flags.batch || flags.file == "-"
               ? wrong_usage("taper-run", "--batch is already reading the standard input")
               : run_command(flags);
  });
}

}  // namespace
}  // namespace taper::tools

int main(int count, const char** words) {
  return taper::tools::taper_run({words, words + count});
}
