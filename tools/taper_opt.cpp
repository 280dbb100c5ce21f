// taper-opt: runs passes on one function, and prints its IR or its kernels.

#include <deque>

#include "backends/cuda/nvrtc.h"
#include "core/error.h"
#include "core/file.h"
#include "driver/contents.h"
#include "driver/inspect.h"
#include "driver/size_probes.h"
#include "ir/builder.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "ir/weights_file.h"
#include "taper/bundle.h"
#include "tools/catalog.h"
#include "tools/command_line.h"
#include "tools/dot.h"
#include "tools/extensions.h"
#include "tools/input.h"
#include "tools/pass_monitor.h"
#include "tools/test_input.h"
#include "trace/size_history.h"

namespace taper::tools {
namespace {

enum class Emit { IR, Kernel, LLVM, Assembly, CUDA, PTX, Dot, Bundle };

// One flag of the pipeline.
struct PassRequest {
  std::string name;
  std::vector<std::string> operators{};  // From `--decompose=...` or `--lower-to=...`.
};

struct OptFlags : CommonFlags {
  cl::opt<Emit> emit{
      "emit", cl::init(Emit::IR), cl::desc("What to print"),
      cl::values(clEnumValN(Emit::IR, "ir", "The graph (the default)"),
                 clEnumValN(Emit::Kernel, "kernel", "The kernels that a call with the ARGs runs"),
                 clEnumValN(Emit::LLVM, "llvm", "Those kernels in LLVM IR"),
                 clEnumValN(Emit::Assembly, "asm", "Those kernels in assembly"),
                 clEnumValN(Emit::CUDA, "cuda", "Those that it would run on a GPU, in CUDA C++"),
                 clEnumValN(Emit::PTX, "ptx", "The same in PTX, compiled by NVRTC"),
                 clEnumValN(Emit::Dot, "dot", "A drawing, with a cluster for what is fused"),
                 clEnumValN(Emit::Bundle, "bundle",
                            "Machine code and weights for the ARGs, to the file of -o"))};
  cl::opt<unsigned> threads{"threads", cl::value_desc("N"),
                            cl::desc("How many threads a bundle splits its sums for")};
  cl::opt<std::string> architecture{"arch", cl::init("sm_80"), cl::value_desc("sm_NN"),
                                    cl::desc("The GPU that PTX is for; by default sm_80")};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("file"),
                              cl::desc("Write to a file")};
  cl::list<std::string> keep{"keep", cl::CommaSeparated, cl::value_desc("operator"),
                             cl::desc("Never decompose an operator, such as aten::softmax")};
  cl::list<std::string> profiles{
      "profiles", cl::value_desc("file"),
      cl::desc("Propagate types through the operators that it profiles")};

  cl::opt<bool> split_input{"split-input-file",
                            cl::desc("Take each part between '# -----' lines by itself")};
  cl::opt<bool> verify_diagnostics{"verify-diagnostics",
                                   cl::desc("Check errors against '# expected-error' comments")};

  cl::opt<bool> check{"check",
                      cl::desc("List the operators that an archive names and Taper lacks")};
  cl::opt<bool> list_builtins{"list-builtins", cl::desc("List the builtin table")};
  cl::opt<bool> list_operators{"list-operators", cl::desc("List the operators' schemas")};
  cl::opt<bool> list_passes{"list-passes", cl::desc("List the passes and the peephole rules")};
  cl::opt<std::string> explain{"explain", cl::value_desc("name"),
                               cl::desc("Show how a name such as torch.var is defined")};

  std::vector<PassRequest> pass_requests;

  explicit OptFlags(llvm::ArrayRef<UserPass> added) {
    add_pass_flag("O", "The whole pipeline");
    for (const passes::Pass& pass : passes::all_passes()) {
      add_pass_flag(pass.name, pass.description);
    }
    for (const UserPass& pass : added) {
      if (cl::getRegisteredOptions().contains(pass.name)) {
        fail(ErrorKind::Input, "the pass '{}' has the name of one of the tool's flags", pass.name);
      }
      add_pass_flag(pass.name, pass.description);
    }
  }

  cl::list<std::string> named_passes{
      "pass", cl::value_desc("name"), cl::desc("Run a pass or a rewrite by its name"),
      cl::callback([this](const std::string& name) { pass_requests.push_back({name}); })};

  bool asks_about_library() const {
    return list_builtins || list_operators || list_passes || !explain.empty();
  }

 private:
  void add_pass_flag(llvm::StringRef name, llvm::StringRef description) {
    if (name != "decompose" && name != "lower-to") {
      plain_flags_.emplace_back(
          name, cl::desc(description), cl::cat(pass_category_), cl::ValueDisallowed,
          cl::callback([this, name](const bool&) { pass_requests.push_back({name.str()}); }));
      return;
    }
    const auto add_request = [this, name](const std::string& value) {
      llvm::SmallVector<llvm::StringRef> operators;
      llvm::StringRef(value).split(operators, ',', -1, /*KeepEmpty=*/name != "decompose");
      pass_requests.push_back({name.str(), {operators.begin(), operators.end()}});
    };
    operator_flags_.emplace_back(name, cl::desc(description), cl::cat(pass_category_),
                                 name == "decompose" ? cl::ValueOptional : cl::ValueRequired,
                                 cl::value_desc("operators"), cl::callback(add_request));
  }

  cl::OptionCategory pass_category_{"Passes, which run in the order given"};
  std::deque<cl::list<bool>> plain_flags_;
  std::deque<cl::list<std::string>> operator_flags_;
};

void run_passes(ir::Graph& graph, passes::Options options, llvm::ArrayRef<PassRequest> requests) {
  passes::check_options(options);
  for (const PassRequest& request : requests) {
    const bool lowers = request.name == "lower-to";
    options.decompose_only = lowers ? std::vector<std::string>() : request.operators;
    options.lower_to = lowers ? request.operators : std::vector<std::string>();
    passes::check_options(options);
    if (request.name != "O") {
      passes::run_pass(request.name, graph, options);
    } else {
      passes::optimize_and_decompose(graph, options);
    }
  }
}

int architecture_number(llvm::StringRef name) {
  int number = 0;
  if (!name.starts_with("sm_") || name.drop_front(3).getAsInteger(10, number)) {
    fail(ErrorKind::Input, "--arch takes a name such as sm_90, not '{}'", name.str());
  }
  return number;
}

// A function, as the flags and the ARGs have it.
struct Subject {
  const Module& module;
  const ir::Function& definition;
  std::unique_ptr<ir::Graph> graph;
  /// With the state first, if the function takes any.
  std::optional<Assumptions> arguments{};
  /// With `--size`, the same at other sizes.
  std::vector<Value> earlier_arguments{};
};

// The sizes that vary are those that differ between two sets of arguments.
void evaluate_arguments(Subject& subject, const OptFlags& flags) {
  const std::vector<SizeRange> ranges = flags.size_ranges();
  const ArgumentsAt arguments_at =
      compile_arguments(subject.module, subject.definition.signature(), flags.arguments, ranges,
                        [] { return CallOptions{.seed = 0}; });
  std::vector<SizeHistory::Declared> declared;
  declared.reserve(ranges.size());
  for (const SizeRange& range : ranges) {
    declared.push_back({range.name, range.min, range.max});
  }

  SizeHistory history;
  Signature signature;
  for (int choice = ranges.empty() ? 1 : 0; choice < 2; ++choice) {
    const Shape sizes = distinct_sizes(ranges, choice);
    for (auto&& [size, value] : llvm::zip(declared, sizes)) {
      size.values.push_back(value);
    }
    subject.earlier_arguments = signature.slots;
    signature.clear();
    if (const Value* state = Driver::state_for(subject.module, subject.definition)) {
      signature.add(*state);
    }
    for (const Value& argument : arguments_at(sizes)) {
      signature.add(argument);
    }
    history.add(signature);
  }

  std::vector<std::string> names;
  std::ranges::transform(subject.graph->body().inputs(), std::back_inserter(names),
                         &ir::Value::name);
  subject.arguments = history.assume(signature, names, declared);
}

// A model's weights would bury its graph, so they go to a file beside it, or else are left out.
std::string print_ir(const Subject& subject, std::optional<ir::WeightsWriter>& weights) {
  const ModuleContents& contents = Driver::contents(subject.module);
  const bool has_state = Driver::state_for(subject.module, subject.definition) != nullptr;
  ir::TextOptions options{.signature = &subject.definition.signature(), .state = contents.state};
  if (contents.has_weights) {
    options.omit = [&](const Tensor& tensor) {
      // State must keep the memory that its tensors share, however small.
      return weights && (has_state || !ir::abridged(tensor).empty()) ? weights->add(tensor)
                                                                     : ir::abridged(tensor);
    };
  }
  return ir::print(*subject.graph, ir::overloads_in(Driver::environment(subject.module).operators),
                   options);
}

std::string emit(Subject subject, const OptFlags& flags,
                 std::optional<ir::WeightsWriter>& weights) {
  const auto kernels = [&](KernelFormat format) {
    const passes::Options& options = Driver::pass_options(subject.module);
    if (flags.pass_requests.empty()) {
      passes::optimize(*subject.graph, options);  // As in any call.
    }
    return describe_kernels(std::move(subject.graph), subject.earlier_arguments,
                            subject.arguments->examples, options, format);
  };
  switch (flags.emit.getValue()) {
    case Emit::Kernel:
      return kernels(KernelFormat::Kernel);
    case Emit::LLVM:
      return kernels(KernelFormat::LLVM);
    case Emit::Assembly:
      return kernels(KernelFormat::Assembly);
    case Emit::CUDA:
      return kernels(KernelFormat::CUDA);
    case Emit::PTX:
      return cuda::compile_to_ptx(kernels(KernelFormat::CUDA),
                                  architecture_number(flags.architecture));
    case Emit::Dot:
      return subject.arguments ? kernels(KernelFormat::Dot) : draw_graph(*subject.graph);
    case Emit::IR:
    case Emit::Bundle:
      break;
  }
  return print_ir(subject, weights);
}

std::string transform(const Library& library, const std::shared_ptr<const Source>& source,
                      const OptFlags& flags, PassMonitor& monitor,
                      std::optional<ir::WeightsWriter>& weights) {
  // Any other backend reads the graphs of a bundle, and not its code.
  const Module module = flags.load(library, source, monitor, {.backend = Backend::Reference});
  const ir::Function& definition = find_definition(module, flags.function, flags.arguments);
  Subject subject{module, definition, ir::clone(definition.graph())};
  ir::Graph& graph = *subject.graph;
  if (flags.verify_each) {
    ir::verify(graph);
  }

  passes::Options options = Driver::pass_options(module);
  if (!flags.arguments.empty() || (flags.emit != Emit::IR && flags.emit != Emit::Dot)) {
    evaluate_arguments(subject, flags);
    options.arguments = &*subject.arguments;
    passes::specialize_inputs(graph, *subject.arguments);
  }
  options.keep.assign(flags.keep.begin(), flags.keep.end());
  llvm::append_range(options.keep, profiled_operators(module));
  run_passes(graph, options, flags.pass_requests);
  if (!flags.profiles.empty()) {
    passes::run_pass("inline", graph, options);
    passes::run_pass("constant-propagation", graph, options);
    check_profiled_calls(graph, module);
  }
  // PyTorch has no operator that checks a type, so there the inputs' own types have to do.
  const bool is_lowered =
      !flags.pass_requests.empty() && flags.pass_requests.back().name == "lower-to";
  if (flags.emit == Emit::IR && !is_lowered &&
      (!flags.pass_requests.empty() || !flags.profiles.empty())) {
    passes::require_input_types(graph, options.environment.operators);
  }
  return emit(std::move(subject), flags, weights);
}

// Goes on past a part that fails, so that one run shows every failure.
ExitStatus transform_parts(const Library& library, const OptFlags& flags, std::string& output,
                           std::optional<ir::WeightsWriter>& weights) {
  const std::shared_ptr<const Source> source = read_source(flags.file);
  PassMonitor monitor = flags.pass_monitor();
  ExitStatus status = Success;

  for (const auto& part : flags.split_input ? split_source(*source) : std::vector{source}) {
    std::optional<Error> error;
    try {
      const std::string text = transform(library, part, flags, monitor, weights);
      output += output.empty() ? text : fmt::format("{}\n{}", split_marker, text);
    } catch (const Error& thrown) {
      error = thrown;
    }

    if (flags.verify_diagnostics) {
      for (const Error& difference : check_diagnostics(part, error)) {
        print_error(difference);
        status = Failure;
      }
    } else if (error) {
      print_error(*error);
      status = Failure;
    }
  }

  if (flags.time_passes) {
    fmt::print(stderr, "{}", monitor.timing_report());
  }
  return status;
}

std::string describe_library(const Library& library, const OptFlags& flags) {
  const Module module =
      flags.file.empty() ? library.compile("") : load_module(library, read_source(flags.file));
  const Environment& environment = Driver::environment(module);
  return (flags.list_builtins ? list_builtins(environment) : "") +
         (flags.list_operators ? list_operators(environment) : "") +
         (flags.list_passes ? list_passes(environment) : "") +
         (flags.explain.empty() ? "" : explain(module, flags.explain));
}

ExitStatus check_archive(const Library& library, const std::string& file) {
  const Module module = load_module(library, read_source(file));
  Model* model = Driver::contents(module).attributes.get();
  if (model == nullptr) {
    fail(ErrorKind::Input, "--check takes a TorchScript archive, which '{}' is not", file);
  }
  const std::set<std::string> missing = model->missing_operators();
  fmt::print("{}\n", missing.empty() ? "Taper has every operator that the model names."
                                     : "Taper lacks these operators. Each fails only if reached.");
  for (const std::string& name : missing) {
    fmt::print("  {}\n", name);
  }
  return missing.empty() ? Success : Failure;
}

ExitStatus emit_bundle(const Library& library, const OptFlags& flags) {
  if (flags.output == "-" || !flags.pass_requests.empty()) {
    return wrong_usage("taper-opt", "--emit bundle needs -o FILE, and runs the passes of a call");
  }
  PassMonitor monitor = flags.pass_monitor();
  const Module module = flags.load(library, read_source(flags.file), monitor,
                                   {.threads = static_cast<int>(flags.threads)});
  const ir::Function& definition = find_definition(module, flags.function, flags.arguments);
  const std::vector<SizeRange> ranges = flags.size_ranges();
  write_bundle(flags.output.getValue(),
               {{Driver::compile(module, definition), ranges,
                 compile_arguments(module, definition.signature(), flags.arguments, ranges,
                                   [] { return CallOptions{.seed = 0}; })}});
  return Success;
}

ExitStatus write_output(const OptFlags& flags, const Library& with_plugins) {
  flags.check_output(flags.output, flags.profiles);
  const Library library = extended_library(with_plugins, flags.decompositions, flags.profiles);
  if (flags.check) {
    return check_archive(library, flags.file);
  }
  if (flags.emit == Emit::Bundle) {
    return emit_bundle(library, flags);
  }
  std::string output;
  const std::filesystem::path weights_path = flags.output + ".weights";
  std::optional<ir::WeightsWriter> weights;
  if (flags.output != "-") {
    weights.emplace(weights_path.filename().string());
  }
  ExitStatus status = Success;
  if (flags.asks_about_library()) {
    output = describe_library(library, flags);
  } else {
    status = transform_parts(library, flags, output, weights);
  }

  if (flags.output == "-") {
    fmt::print("{}", output);
  } else if (status == Success) {
    if (!weights->contents().empty()) {
      flags.check_output(weights_path, flags.profiles);
      write_file(weights_path, weights->contents());
    }
    write_file(flags.output.getValue(), output);
  }
  return status;
}

// They are needed before the flags are parsed, since their passes are among those.
std::vector<std::string> plugins_among(llvm::ArrayRef<const char*> words) {
  std::vector<std::string> plugins;
  for (std::size_t index = 1; index < words.size() && words[index] != std::string_view("--");
       ++index) {
    const auto [flag, value] = llvm::StringRef(words[index]).split('=');
    if (flag == "--load-pass-plugin" || flag == "-load-pass-plugin") {
      plugins.emplace_back(value.empty() && index + 1 < words.size() ? words[++index] : value);
    }
  }
  return plugins;
}

ExitStatus taper_opt(llvm::ArrayRef<const char*> words) {
  const Library library = library_with_plugins(plugins_among(words));
  const std::shared_ptr<const Environment> environment = Driver::environment(library);
  OptFlags flags(environment->scripts.passes());
  if (!flags.parse(words,
                   "Runs passes on a function from a Python, IR or .pt file, or from '-'.\n"
                   "ARGs specialise it to their dtypes and shapes.\n")) {
    return WrongUsage;
  }
  if (flags.file.empty() && !flags.asks_about_library()) {
    return wrong_usage("taper-opt", "No FILE was given");
  }
  return write_output(flags, library);
}

}  // namespace
}  // namespace taper::tools

int main(int count, const char** words) {
  using namespace taper::tools;
  return run_guarded([&] { return taper_opt({words, words + count}); }, print_error);
}
