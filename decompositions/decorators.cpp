#include "decompositions/decorators.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include "core/error.h"

namespace taper {
namespace {

using frontend::DecoratorArgument;

void collect_targets(const DecoratorArgument& argument, std::vector<Target>& targets) {
  if (argument.kind == DecoratorArgument::Kind::List) {
    for (const DecoratorArgument& item : argument.items) {
      collect_targets(item, targets);
    }
    return;
  }

  llvm::StringRef path = argument.name;
  path.consume_front("torch.");
  path.consume_front("ops.");
  const auto [space, rest] = path.split('.');
  if (argument.kind != DecoratorArgument::Kind::Name || rest.empty()) {
    fail_at(argument.location,
            "expected an operator, such as torch.ops.aten.var.correction, or a list of them");
  }
  targets.push_back(Target::parse(space.str() + "::" + rest.str(), argument.location));
}

}  // namespace

bool is_identifier(std::string_view word) {
  return !word.empty() && !llvm::isDigit(word.front()) &&
         std::ranges::all_of(word, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

Target Target::parse(std::string_view qualified_name, Location location) {
  const auto [name, overload] = llvm::StringRef(qualified_name).split('.');
  const auto [space, word] = name.split("::");
  const bool has_overload = name.size() < qualified_name.size();
  if (!is_identifier(space) || !is_identifier(word) || (has_overload && !is_identifier(overload))) {
    fail_at(location,
            "'{}' is not an operator's name; write namespace::name or namespace::name.overload",
            qualified_name);
  }
  return {name.str(), overload.str(), std::move(location)};
}

std::string Target::qualified_name() const {
  return overload.empty() || overload == "default" ? name : name + "." + overload;
}

bool is_named(const frontend::Decorator& decorator, std::string_view name) {
  return std::string_view(decorator.name).substr(decorator.name.rfind('.') + 1) == name;
}

const DecoratorArgument* find_argument(const frontend::Decorator& decorator, std::size_t position,
                                       std::string_view keyword) {
  for (const auto& [index, argument] : llvm::enumerate(decorator.arguments)) {
    if (argument.keyword.empty() ? index == position : argument.keyword == keyword) {
      const bool is_none =
          argument.kind == DecoratorArgument::Kind::Constant && argument.constant.is_none();
      return is_none ? nullptr : &argument;
    }
  }
  return nullptr;
}

std::vector<Target> targets_of(const frontend::Decorator& decorator) {
  std::vector<Target> targets;
  if (const DecoratorArgument* operators = find_argument(decorator, 0, "aten_op")) {
    collect_targets(*operators, targets);
  }
  if (targets.empty()) {
    fail_at(decorator.location, "name the operator, as in @{}(torch.ops.aten.var.correction)",
            decorator.name.substr(decorator.name.rfind('.') + 1));
  }
  return targets;
}

std::vector<Target> targets_of(const frontend::Definition& definition, std::string_view name) {
  std::vector<Target> targets;
  for (const frontend::Decorator& decorator : definition.decorators) {
    if (is_named(decorator, name)) {
      llvm::append_range(targets, targets_of(decorator));
    }
  }
  return targets;
}

}  // namespace taper
