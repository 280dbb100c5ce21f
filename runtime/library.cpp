// The public `Library`: compiling modules, and looking things up.

#include <llvm/ADT/StringRef.h>

#include "core/cuda/gpu.h"
#include "core/file.h"
#include "decompositions/cycles.h"
#include "frontend/archive/archive.h"
#include "ir/parser.h"
#include "passes/pipeline.h"
#include "passes/relocate.h"
#include "runtime/graph_access.h"
#include "runtime/handles.h"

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
    const auto text = std::make_shared<const Source>("<source>", std::string(source));
    return RuntimeAccess::module(*this, text, SourceFormat::Python, options);
  });
}

Function Library::compile(const Graph& graph, const Options& options) const {
  return throwing_only_errors([&] {
    const Module module = compile("", options);
    RuntimeAccess::impl(module)->contents = {
        {"forward"},
        [function = GraphAccess::function_of(graph)](auto /*name*/) -> const ir::Function& {
          return *function;
        }};
    return module.function();
  });
}

Module Library::load(const std::filesystem::path& path, const Options& options) const {
  return throwing_only_errors([&] {
    if (frontend::is_archive(path)) {
      return RuntimeAccess::module(*this, std::make_shared<const Source>(path.string(), ""),
                                   SourceFormat::Archive, options);
    }
    const auto text = std::make_shared<const Source>(path.string(), read_file(path));
    const bool is_ir = llvm::StringRef(path.extension().string()).equals_insensitive(".ir");
    return RuntimeAccess::module(*this, text, is_ir ? SourceFormat::IR : SourceFormat::Python,
                                 options);
  });
}

Module Library::load_from_memory(std::span<const std::byte> bytes, const Options& options) const {
  return throwing_only_errors([&] {
    return RuntimeAccess::module(*this, std::make_shared<const Source>("<memory>", ""),
                                 SourceFormat::Archive, options, bytes);
  });
}

std::optional<std::string> Library::find_builtin(std::string_view dotted_name) const {
  return throwing_only_errors([&] {
    const auto environment = RuntimeAccess::environment(*this);
    return environment->builtins.find(dotted_name, environment->operators);
  });
}

std::shared_ptr<const Environment> RuntimeAccess::environment(const Library& library) {
  const std::shared_ptr<const Scope> scope = library.impl_->scope();
  return {scope, &scope->environment()};
}

Module RuntimeAccess::module(const Library& library, const std::shared_ptr<const Source>& source,
                             SourceFormat format, const Options& options,
                             std::optional<std::span<const std::byte>> bytes,
                             llvm::function_ref<void(passes::Options&)> configure) {
  if (options.threads < 0) {
    fail(ErrorKind::Input, "the number of threads cannot be {}", options.threads);
  }
  if (options.backend == Backend::CUDA) {
    cuda::architecture();  // Says now if there is no GPU.
  }
  const std::shared_ptr<Scope> scope = library.impl_->scope(options);
  passes::Options passes{scope->environment()};
  if (configure) {
    configure(passes);
  }
  auto module = make<Module>(scope, passes, options);
  Module::Impl& parts = *module.impl_;
  const ReaderContext context{*source, parts.executor.passes(), options, parts.turns};

  const bool is_python = format == SourceFormat::Python;
  parts.script.emplace(
      is_python ? source : std::make_shared<const Source>(source->name(), ""), *scope,
      is_python ? import_folders(*source, options.import_paths) : frontend::ImportFolders());
  parts.contents = is_python                    ? read_python(*parts.script)
                   : format == SourceFormat::IR ? read_ir(source, context)
                                                : read_model(bytes, context);
  // Even with nothing new: destroying a registration may have uncovered one that forms a cycle.
  check_for_cycles(*parts.scope);
  return module;
}

}  // namespace taper
