// The public `Library`: compiling modules, and looking things up.

#include <llvm/ADT/StringRef.h>

#include "core/cuda/gpu.h"
#include "core/file.h"
#include "decompositions/cycles.h"
#include "driver/graph_access.h"
#include "driver/handles.h"
#include "frontend/archive/archive.h"
#include "ir/parser.h"
#include "passes/pipeline.h"
#include "passes/relocate.h"
#include "runtime/bundle/bundled_module.h"

namespace taper {

std::shared_ptr<Scope> Library::Impl::scope(const Options& options) const {
  ProfileRecorder record;
  if (options.record_profiles) {
    record = [profiles = *options.record_profiles](const std::string& name, CallProfile call) {
      RuntimeAccess::impl(profiles)->record(name, std::move(call));
    };
  }
  auto result = std::make_shared<Scope>(built_ins, std::move(record));
  result->set_device(options.backend == Backend::CUDA ? Device::CUDA : Device::CPU);
  table->apply_to(*result);
  if (options.decompositions) {
    RuntimeAccess::impl(*options.decompositions)->apply_to(*result);
  }
  return result;
}

Library::Library() : impl_(throwing_only_errors([] { return std::make_shared<Impl>(); })) {}

Module Library::compile(std::string_view source, const Options& options) const {
  return throwing_only_errors([&] {
    const auto text = std::make_shared<const Source>(
        options.source_name.empty() ? "<source>" : options.source_name, std::string(source));
    return Driver::module(*this, text, is_ir_text(source) ? SourceFormat::IR : SourceFormat::Python,
                          options);
  });
}

Function Library::compile(const Graph& graph, const Options& options) const {
  return throwing_only_errors([&] {
    const Module module = compile("", options);
    compiled(module).contents = {{"forward"},
                                 [function = GraphAccess::function_of(graph)](
                                     auto /*name*/) -> const ir::Function& { return *function; }};
    return module.function();
  });
}

Module Library::load(const std::filesystem::path& path, const Options& options) const {
  return throwing_only_errors([&] {
    if (bundle::is_bundle(path) || frontend::is_archive(path)) {
      return Driver::module(*this, std::make_shared<const Source>(path.string(), ""),
                            bundle::is_bundle(path) ? SourceFormat::Bundle : SourceFormat::Archive,
                            options);
    }
    const auto text = std::make_shared<const Source>(path.string(), read_file(path));
    const bool is_ir = llvm::StringRef(path.extension().string()).equals_insensitive(".ir");
    return Driver::module(*this, text, is_ir ? SourceFormat::IR : SourceFormat::Python, options);
  });
}

Module Library::load_from_memory(std::span<const std::byte> bytes, const Options& options) const {
  return throwing_only_errors([&] {
    return Driver::module(*this, std::make_shared<const Source>("<memory>", ""),
                          bundle::is_bundle(bytes) ? SourceFormat::Bundle : SourceFormat::Archive,
                          options, bytes);
  });
}

std::optional<std::string> Library::find_builtin(std::string_view dotted_name) const {
  return throwing_only_errors([&] {
    const auto environment = Driver::environment(*this);
    return environment->builtins.find(dotted_name, environment->operators);
  });
}

std::shared_ptr<const Environment> Driver::environment(const Library& library) {
  const std::shared_ptr<const Scope> scope = RuntimeAccess::impl(library)->scope();
  return {scope, &scope->environment()};
}

Module Driver::module(const Library& library, const std::shared_ptr<const Source>& source,
                      SourceFormat format, const Options& options,
                      std::optional<std::span<const std::byte>> bytes,
                      llvm::function_ref<void(passes::Options&)> configure) {
  if (options.threads < 0) {
    fail(ErrorKind::Input, "the number of threads cannot be {}", options.threads);
  }
  std::shared_ptr<bundle::File> file;
  if (format == SourceFormat::Bundle) {
    file = bytes ? std::make_shared<bundle::File>(*bytes)
                 : std::make_shared<bundle::File>(source->name());
    if (options.backend == Backend::CPU && file->has_current_plans()) {
      return bundle::load_module(file, options);
    }
  }
  if (options.backend == Backend::CUDA) {
    cuda::architecture();  // Says now if there is no GPU.
  }
  const std::shared_ptr<Scope> scope = RuntimeAccess::impl(library)->scope(options);
  passes::Options passes{scope->environment()};
  if (configure) {
    configure(passes);
  }
  auto module = RuntimeAccess::make<Module, CompiledModule>(scope, passes, options,
                                                            RuntimeAccess::impl(library)->kernels);
  CompiledModule& parts = compiled(module);
  const ReaderContext context{*source, parts.jit.passes(), options, parts.turns};

  const bool is_python = format == SourceFormat::Python;
  parts.script.emplace(
      is_python ? source : std::make_shared<const Source>(source->name(), ""), *scope,
      is_python ? import_folders(*source, options.import_paths) : frontend::ImportFolders());
  parts.contents = is_python                    ? read_python(*parts.script)
                   : format == SourceFormat::IR ? read_ir(source, context)
                   : file                       ? read_bundled_ir(*file, context)
                                                : read_model(bytes, context);
  // Even with nothing new: destroying a registration may have uncovered one that forms a cycle.
  check_for_cycles(*parts.scope);
  return module;
}

}  // namespace taper
