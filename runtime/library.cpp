// The public `Library`: compiling modules, and looking things up.

#include <llvm/ADT/StringRef.h>

#include "core/cuda/gpu.h"
#include "core/file.h"
#include "decompositions/cycles.h"
#include "frontend/archive/archive.h"
#include "ir/parser.h"
#include "passes/pipeline.h"
#include "passes/relocate.h"
#include "runtime/handles.h"

namespace taper {
namespace {

void adapt_parsed_graphs(llvm::ArrayRef<std::unique_ptr<ir::Function>> functions,
                         const Environment& environment) {
  bool has_primitives = false;
  for (passes::Relocation relocation; const auto& function : functions) {
    auto& graph = const_cast<ir::Graph&>(function->graph());  // No one has seen it yet.
    ir::walk(graph.body(), [&](const ir::Node& node) {
      has_primitives |= node.name() == "prims::view" || node.name() == "prims::reduce";
    });
    if (environment.device == Device::CUDA) {
      relocation.move(graph);
    }
  }
  // Those have sizes for arguments, so text that holds them is right only for the types it gives.
  if (has_primitives) {
    passes::require_input_types(const_cast<ir::Graph&>(functions.front()->graph()),
                                environment.operators);
  }
}

}  // namespace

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
                             std::optional<std::span<const std::byte>> bytes) {
  if (options.threads < 0) {
    fail(ErrorKind::Input, "the number of threads cannot be {}", options.threads);
  }
  if (options.backend == Backend::CUDA) {
    cuda::architecture();  // Says now if there is no GPU.
  }
  auto module = make<Module>(library.impl_->scope(options), source, options);
  Module::Impl& parts = *module.impl_;

  if (format == SourceFormat::IR) {
    parts.graphs = ir::parse(source, ir::overloads_in(parts.scope->environment().operators));
    adapt_parsed_graphs(parts.graphs, parts.scope->environment());
    parts.script.emplace(std::make_shared<const Source>(source->name(), ""), *parts.scope);
  } else if (format == SourceFormat::Archive) {
    const Environment& environment = parts.scope->environment();
    const auto read = [&] {
      return bytes ? frontend::read_archive(*bytes, environment.operators)
                   : frontend::read_archive(source->name(), environment.operators);
    };
    parts.model.emplace(source->name(), read, environment, options);
    parts.script.emplace(source, *parts.scope);
  } else {
    UserScript& script = parts.script.emplace(source, *parts.scope);
    script.define_operators(UserScript::Bodies::WhenCalled);
    script.register_decorated();
    check_function_names({&script.extensions()});
  }
  // Even with nothing new: destroying a registration may have uncovered one that forms a cycle.
  check_for_cycles(*parts.scope);
  return module;
}

}  // namespace taper
