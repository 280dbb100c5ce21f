#include "tools/extensions.h"

#include "driver/handles.h"
#include "tools/input.h"

namespace taper::tools {
namespace {

const CustomOperators& custom_operators_of(const Module& module) {
  return compiled(module).scope->custom_operators();
}

}  // namespace

Library library_with_plugins(llvm::ArrayRef<std::string> plugins) {
  Library library;
  for (const std::string& path : plugins) {
    library.load_plugin(path);
  }
  return library;
}

Library extended_library(Library library, llvm::ArrayRef<std::string> decomposition_files,
                         llvm::ArrayRef<std::string> profile_files) {
  for (const std::string& path : decomposition_files) {
    Driver::register_decompositions(library, read_source(path)).release();
  }
  for (const std::string& path : profile_files) {
    library.register_profiles(Profiles::load(path)).release();
  }
  return library;
}

std::vector<std::string> profiled_operators(const Module& module) {
  std::vector<std::string> names;
  for (const auto& [name, calls] : custom_operators_of(module).profiles()) {
    names.push_back(name.find('.') == std::string::npos ? name + ".default" : name);
  }
  return names;
}

void check_profiled_calls(const ir::Graph& graph, const Module& module) {
  ir::walk(graph.body(), [&](const ir::Node& node) {
    if (node.kind != ir::NodeKind::Operator) {
      return;
    }
    std::vector<ir::Type> types;
    for (const ir::Value* input : node.inputs()) {
      types.push_back(input->type);
    }
    const auto* calls = custom_operators_of(module).profiles_of(operator_of(node));
    const auto arguments = profile_tensors(types);
    try {
      if (calls != nullptr && arguments && !may_profile_items(*calls, types)) {
        require_profile(*calls, *arguments);
      }
    } catch (const Error& error) {
      throw unwound_through(error, node.location, node.name());
    }
  });
}

}  // namespace taper::tools
