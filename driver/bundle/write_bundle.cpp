#include "driver/bundle/exploration.h"
#include "ir/builder.h"
#include "ir/printer.h"
#include "taper/bundle.h"

namespace taper {
namespace {

// It stands alone, with the user's own decompositions written out.
std::string bundled_text(const CompiledFunction& function, bundle::FileWriter& file) {
  const CompiledModule& module = compiled(function.module);
  const std::unique_ptr<ir::Graph> graph = ir::clone(*function.program.graph);
  if (passes::Options options = module.jit.passes(); !module.scope->user_defined().empty()) {
    options.decompose_only = module.scope->user_defined();
    passes::run_pass("decompose", *graph, options);
  }
  const auto refer = [&](const Tensor& tensor) {
    return fmt::format("\"bundle\", {}, {}, {}", file.add(tensor->storage), tensor->storage->bytes,
                       tensor->offset);
  };
  return ir::print(*graph, ir::overloads_in(module.scope->environment().operators),
                   {refer, &function.signature, module.contents.state});
}

ExampleCalls calls_for(const CompiledFunction& function, const BundleEntry& entry) {
  ExampleCalls calls = function.calls_in(entry.ranges, entry.arguments_at);
  return entry.ranges.empty() ? function.calls_like(calls.arguments_at({})) : calls;
}

void write_current(const std::filesystem::path& path, const std::vector<BundleEntry>& entries) {
  CompiledModule& module = compiled(compiled(entries.front().function).module);
  bundle::Recorder recorder(module.jit.passes(), module.options);
  bundle::Variant common;
  std::vector<const CompiledFunction*> functions;

  // A list that turns out to vary in length changes the plans of what came before.
  for (std::optional<std::size_t> lists;
       std::exchange(lists, recorder.varying_lists()) != recorder.varying_lists();) {
    common.entries.clear();
    functions.clear();
    for (const BundleEntry& given : entries) {
      const CompiledFunction& function = compiled(given.function);
      ir::Schema signature = function.signature;
      signature.name = given.name.empty() ? signature.name : given.name;
      auto entry = llvm::find_if(common.entries, [&](const bundle::Entry& each) {
        return each.signature.name == signature.name;
      });
      if (&compiled(function.module) != &module ||
          (entry != common.entries.end() && entry->graph != function.program.graph)) {
        fail(ErrorKind::Input,
             "a bundle's functions must be of one module and have their own names, unlike '{}'",
             signature.name);
      }
      if (entry == common.entries.end()) {
        entry = common.entries.insert(
            entry, {signature, function.program.graph, function.program.gradients});
        functions.push_back(&function);
      }
      entry->ranges.push_back(bundle::explore(function, calls_for(function, given), recorder));
      common.state = function.state != nullptr ? *function.state : common.state;
    }
  }

  module.turns.take({}, [&] {
    bundle::FileWriter file;
    file.directory.extra_files = module.contents.extra_files;
    recorder.write(file, common);
    for (const auto [entry, function] : llvm::zip(common.entries, functions)) {
      file.directory.functions.emplace_back(entry.signature.name,
                                            file.add(bundled_text(*function, file)));
    }
    file.write(path);
  });
}

}  // namespace

void write_bundle(const std::filesystem::path& path, const std::vector<BundleEntry>& entries) {
  throwing_only_errors([&] {
    if (entries.empty()) {
      fail(ErrorKind::Input, "a bundle needs a function");
    }
    std::vector<BundleEntry> current = entries;
    for (BundleEntry& entry : current) {
      entry.function =
          compiled(entry.function).is_stale() ? compiled(entry.function).renewed() : entry.function;
    }
    write_current(path, current);
  });
}

}  // namespace taper
