// What a module holds, and the readers that make it from each kind of file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decompositions/user_script.h"
#include "driver/model.h"
#include "frontend/archive/archive.h"
#include "passes/pipeline.h"
#include "runtime/bundle/file.h"
#include "taper/options.h"

namespace taper {

struct ModuleContents {
  /// Of its functions, in alphabetical order.
  std::vector<std::string> names{};
  /// The function of that name, or the default one, before the passes of a call. Throws if there is
  /// none. Safe to call from many threads.
  std::function<const ir::Function&(std::optional<std::string_view>)> find{};
  /// What a function takes before its arguments, if its graph has one input more than its
  /// signature.
  Value state{};
  /// Null unless it has attributes that the host can read and set.
  std::shared_ptr<Model> attributes{};
  frontend::ExtraFiles extra_files{};
  /// By function.
  std::map<std::string, frontend::DeclaredSizes, std::less<>> declared_sizes{};
  /// Whether its graphs hold weights, which would bury their text.
  bool has_weights = false;
};

/// What a reader may use. The contents may keep references to all of it.
struct ReaderContext {
  const Source& source;
  const passes::Options& passes;
  const Options& options;
  Turns& turns;
};

/// Whether it starts with `graph(`, after any comments.
bool is_ir_text(llvm::StringRef text);

/// Readies a graph that did not come from the front end.
void adapt_written_graph(ir::Graph& graph, const OperatorRegistry& operators);

/// It also registers what the script's decorators ask for.
ModuleContents read_python(UserScript& script);
/// Its weights are in the source's folder, if it came from a file.
ModuleContents read_ir(const std::shared_ptr<const Source>& text, const ReaderContext& context);
/// The graphs that a bundle was made from.
ModuleContents read_bundled_ir(bundle::File& file, const ReaderContext& context);
/// From `bytes` if they are given, and otherwise from the file that the source names.
ModuleContents read_model(std::optional<std::span<const std::byte>> bytes,
                          const ReaderContext& context);
/// The first is the default.
ModuleContents contents_of(std::vector<std::unique_ptr<ir::Function>> functions,
                           std::string source_name);

}  // namespace taper
