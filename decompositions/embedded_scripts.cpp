#include "decompositions/embedded_scripts.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "core/error.h"
#include "decompositions/decorators.h"
#include "decompositions/script_index.h"
#include "decompositions/signature_fit.h"
#include "frontend/script.h"

namespace taper {
namespace {

struct ScriptFile {
  EmbeddedFile embedded;
  std::unique_ptr<frontend::Script> script{};
};

// Names and defaults only help to choose among a bare operator's overloads. Calls are positional,
// so one function may serve named overloads that differ in them.
bool is_registered_for(const frontend::Script& script, const frontend::Definition& definition,
                       const Target& target, const Operator& op) {
  if (target.name != op.name) {
    return false;
  }
  if (target.overload.empty()) {
    return has_signature_of(script.function(definition).signature(), op);
  }
  if (target.qualified_name() != op.qualified_name()) {
    return false;
  }
  if (const auto misfit = compare_types(script.function(definition).signature(), op)) {
    fail_at(definition.location, "'{}' does not fit {}: {}", definition.name, ir::to_string(op),
            misfit->reason);
  }
  return true;
}

}  // namespace

struct EmbeddedScripts::State {
  const Environment& environment;
  std::shared_ptr<std::recursive_mutex> mutex = std::make_shared<std::recursive_mutex>();
  std::deque<ScriptFile> files{};

  // The index, which does not change after construction.
  std::array<llvm::StringMap<llvm::SmallVector<ScriptFile*, 1>>, 6>
      files_by_operator{};  // By kind.
  llvm::StringMap<ScriptFile*> files_by_function{};
  llvm::StringMap<std::set<std::string>> members{};
  llvm::StringMap<std::string> aliases{};
  llvm::StringMap<std::string> exports{};

  void index(ScriptFile& file, const IndexedName& row) {
    if (row.kind < IndexedName::Kind::Function) {
      files_by_operator.at(static_cast<std::size_t>(row.kind))[row.name].push_back(&file);
      return;
    }

    // A file is a module, and its folder exports its public functions too.
    llvm::StringRef path = row.file;
    path.consume_front("decompositions/modules/");
    path.consume_back(".py");
    std::string module = path.str();
    std::ranges::replace(module, '/', '.');
    const std::string folder = llvm::StringRef(module).rsplit('.').first.str();
    const std::string name(row.name);
    for (llvm::StringRef part = module; part.contains('.'); part = part.rsplit('.').first) {
      members[part.rsplit('.').first].insert(part.rsplit('.').second.str());
    }

    if (row.kind == IndexedName::Kind::Export) {
      exports[folder + "." + name] = row.origin;
      members[folder].insert(name);
      return;
    }
    files_by_function[module + "." + name] = &file;
    if (!name.starts_with('_')) {
      files_by_function[folder + "." + name] = &file;
      members[module].insert(name);
      members[folder].insert(name);
    }
  }

  void index_aliases(llvm::StringRef text) {
    for (const llvm::StringRef line : llvm::split(text, '\n')) {
      const auto [alias, target] = line.split('#').first.trim().split(' ');
      if (!alias.empty()) {
        aliases["aten::" + alias.str()] = "aten::" + target.trim().str();
      }
    }
  }

  const frontend::Script& script_of(ScriptFile& file) const {
    const std::scoped_lock lock(*mutex);
    if (!file.script) {
      auto source =
          std::make_shared<const Source>(std::string(file.embedded.path),
                                         std::string(file.embedded.text), Source::Origin::BuiltIn);
      file.script = std::make_unique<frontend::Script>(std::move(source), environment,
                                                       frontend::ImportFolders(), mutex);
    }
    return *file.script;
  }

  const ir::Function* registered(IndexedName::Kind kind, std::string_view decorator,
                                 const Operator& op) const {
    for (ScriptFile* file : files_by_operator.at(static_cast<std::size_t>(kind)).lookup(op.name)) {
      const frontend::Script& script = script_of(*file);
      for (const frontend::Definition& definition : script.definitions()) {
        for (const Target& target : targets_of(definition, decorator)) {
          if (kind == IndexedName::Kind::Derivative
                  ? target.qualified_name() == op.qualified_name()
                  : is_registered_for(script, definition, target, op)) {
            return &script.function(definition);
          }
        }
      }
    }
    return nullptr;
  }
};

EmbeddedScripts::EmbeddedScripts(const Environment& environment)
    : state_(std::make_unique<State>(State{environment})) {
  llvm::StringMap<ScriptFile*> files;
  for (const EmbeddedFile& embedded : script_files()) {
    if (embedded.path.ends_with(".py")) {
      files[embedded.path] = &state_->files.emplace_back(ScriptFile{embedded});
    } else {
      state_->index_aliases(embedded.text);
    }
  }
  for (const IndexedName& row : script_index()) {
    state_->index(*files.at(row.file), row);
  }
}

EmbeddedScripts::~EmbeddedScripts() = default;

const ir::Function* EmbeddedScripts::decomposition(const Operator& op) const {
  return state_->registered(IndexedName::Kind::Decomposition, "register_decomposition", op);
}

const ir::Function* EmbeddedScripts::derivative(const Operator& op) const {
  return state_->registered(IndexedName::Kind::Derivative, "register_derivative", op);
}

const ir::Function* EmbeddedScripts::lowering(const Operator& op) const {
  return state_->registered(IndexedName::Kind::Lowering, "register_lowering", op);
}

const ir::Function* EmbeddedScripts::decomposition(const Operator& op, Family family) const {
  using enum IndexedName::Kind;
  return family == Family::Sparse   ? state_->registered(Sparse, "register_sparse", op)
         : family == Family::Nested ? state_->registered(Nested, "register_nested", op)
                                    : state_->registered(Quantized, "register_quantized", op);
}

std::vector<const ir::Function*> EmbeddedScripts::functions(std::string_view dotted_name) const {
  if (const auto found = state_->exports.find(dotted_name); found != state_->exports.end()) {
    return functions(found->second);
  }
  ScriptFile* file = state_->files_by_function.lookup(dotted_name);
  if (file == nullptr) {
    return {};
  }
  return state_->script_of(*file).functions(dotted_name.substr(dotted_name.rfind('.') + 1));
}

std::vector<std::string> EmbeddedScripts::members(std::string_view module) const {
  const auto found = state_->members.find(module);
  if (found == state_->members.end()) {
    return {};
  }
  return {found->second.begin(), found->second.end()};
}

std::string EmbeddedScripts::alias_of(std::string_view name) const {
  std::string target = state_->aliases.lookup(name);
  if (target.empty() && name.ends_with('_')) {
    target = state_->aliases.lookup(name.substr(0, name.size() - 1));
    target += target.empty() ? "" : "_";
  }
  return target;
}

}  // namespace taper
