#include "frontend/scope/files.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include "core/file.h"
#include "frontend/scope/module_scope.h"

namespace taper::frontend {
namespace {

namespace fs = std::filesystem;

// Taper's own meanings for these hold, whatever files there are.
constexpr auto known_packages = std::to_array<std::string_view>(
    {"builtins", "cmath", "collections", "dataclasses", "enum", "functools", "math", "numpy", "sys",
     "taper", "torch", "torchaudio", "torchvision", "typing", "warnings"});

bool lies_in(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

Files::Files(ModuleScope& script, const ImportFolders& folders) : scopes_{&script} {
  if (folders.empty()) {
    return;
  }
  std::error_code absent;
  const fs::path own = fs::canonical(script.tree().source()->name(), absent);
  by_file_.emplace(own, &script);
  for (const fs::path& given : folders) {
    const fs::path folder = fs::canonical(given, absent);
    if (!fs::is_directory(folder, absent)) {
      fail(ErrorKind::Input, "cannot import from '{}', which is no folder", given.string());
    }
    folders_.push_back(folder);
    std::string name = own.lexically_relative(folder).replace_extension().string();
    std::ranges::replace(name, '/', '.');
    if (lies_in(own, folder) && name.size() > script_name_.size()) {
      script_name_ = name;
    }
  }
}

Files::~Files() = default;

Global Files::member(const Path& module, std::string_view name) {
  Path path{fmt::format("{}.{}", module.name, name)};
  if (path.name == "torch._ops.ops") {
    return Path{"torch.ops"};
  }
  const bool is_builtin =
      folders_.empty() ||
      llvm::is_contained(known_packages, path.name.substr(0, path.name.find('.'))) ||
      scopes_.front()->environment().builtins.has_added(path.name);
  const Module* found = is_builtin ? nullptr : module_named(module.name);
  if (found == nullptr || !followed_.insert(path.name).second) {
    return path;
  }
  const auto when_done = llvm::make_scope_exit([&, key = path.name] { followed_.erase(key); });
  check_stack();
  if (const auto* error = std::get_if<Error>(found)) {
    return Unreadable{{}, *error};
  }
  return std::get<ModuleScope*>(*found)->find(name).value_or(std::move(path));
}

Global Files::follow(const Path& path) {
  const auto [root, rest] = llvm::StringRef(path.name).split('.');
  Global global = Path{root.str()};
  for (const llvm::StringRef name : llvm::split(rest, '.')) {
    const Path* module = std::get_if<Path>(&global);
    if (name.empty() || root.empty()) {
      return path;
    }
    // A package may bind the name of one of its files to something in that file.
    const Global next = module != nullptr ? member(*module, name) : global;
    const bool is_last = name.end() == rest.end();
    global = is_last || std::holds_alternative<Path>(next)
                 ? next
                 : Path{std::string(root.begin(), name.end())};
  }
  return global;
}

const Files::Module* Files::module_named(const std::string& name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return found->second;
  }
  std::string relative = name;
  std::ranges::replace(relative, '.', '/');
  for (const fs::path& folder : name.starts_with('.') ? ImportFolders() : folders_) {
    for (const bool is_package : {true, false}) {
      std::error_code absent;
      const fs::path file =
          fs::canonical(folder / (relative + (is_package ? "/__init__.py" : ".py")), absent);
      const auto holds_it = [&](const fs::path& each) { return lies_in(file, each); };
      if (fs::is_regular_file(file, absent) && llvm::any_of(folders_, holds_it)) {
        const Module& module = read(file, is_package ? name + ".__init__" : name);
        return by_name_[name] = &module;
      }
    }
  }
  return by_name_[name] = nullptr;
}

// Files may import each other, so one is known before its statements are read.
const Files::Module& Files::read(const fs::path& file, const std::string& name) {
  if (const auto found = by_file_.find(file); found != by_file_.end()) {
    return found->second;
  }
  try {
    auto source = std::make_shared<const Source>(file.string(), read_file(file));
    imported_.push_back(std::make_unique<ModuleScope>(std::move(source), name, *scopes_.front()));
  } catch (const Error& error) {
    return error.kind() != ErrorKind::Resource ? by_file_.emplace(file, error).first->second
                                               : throw;
  }
  ModuleScope& scope = *scopes_.emplace_back(imported_.back().get());
  const Module& module = by_file_.emplace(file, &scope).first->second;
  scope.read_top_level();
  return module;
}

}  // namespace taper::frontend
