#include "decompositions/scope.h"

#include <algorithm>
#include <utility>

#include "decompositions/each_item.h"
#include "decompositions/effect_search.h"
#include "decompositions/forms.h"
#include "decompositions/generated.h"
#include "decompositions/through_parts.h"

namespace taper {
namespace {

// PyTorch defines these by way of each other. Taper's own go straight to one product, so their
// lowerings take their place once a user has replaced what those reach.
constexpr auto products = symbols("aten::addmm", "aten::baddbmm", "aten::bmm", "aten::dot",
                                  "aten::einsum", "aten::linalg_matmul", "aten::linear",
                                  "aten::matmul", "aten::mm", "aten::mv", "aten::tensordot");

void add_products(const ir::Function& function, std::vector<const Operator*>& found) {
  ir::walk(function.graph().body(), [&](const ir::Node& node) {
    if (node.kind == ir::NodeKind::Call) {
      add_products(*node.callee, found);
    } else if (llvm::is_contained(products, symbol_of(node)) && is_tensor_operator(node)) {
      found.push_back(&operator_of(node));
    }
  });
}

std::shared_ptr<const ir::Function> borrowed(const ir::Function* function) {
  return {std::shared_ptr<void>(), function};
}

}  // namespace

Scope::Scope() : embedded_(std::make_shared<const EmbeddedScripts>(environment_)) {}

Scope::Scope(std::shared_ptr<const Scope> root, ProfileRecorder record)
    : root_(std::move(root)),
      operators_(root_->operators_),
      embedded_(root_->embedded_),
      custom_(std::move(record)) {}

void Scope::add(const Extension& extension) {
  resolutions_.clear();
  derivatives_.clear();
  effects_.clear();
  composites_.clear();
  if (const auto* user = std::get_if<UserDecomposition>(&extension)) {
    decompositions_[user->schema] = user->function;
    user_defined_.push_back(name_in_schema(user->schema));
  } else if (const auto* rule = std::get_if<UserDerivative>(&extension)) {
    user_derivatives_[rule->schema] = rule->derivative;
  } else if (const auto* pass = std::get_if<UserPass>(&extension)) {
    std::erase_if(passes_, [&](const UserPass& old) { return old.name == pass->name; });
    passes_.push_back(*pass);
  } else if (const auto* row = std::get_if<BuiltinRow>(&extension)) {
    builtins_.add(row->dotted_name, row->operator_name);
  } else if (const auto* definition = std::get_if<OperatorDefinition>(&extension)) {
    custom_.define(*definition, operators_);
  } else if (const auto* kernel = std::get_if<DeviceKernel>(&extension)) {
    custom_.add(*kernel);
    if (is_built_in(kernel->schema)) {
      decompositions_[kernel->schema] = nullptr;  // It is made when it is needed.
    }
    user_defined_.push_back(name_in_schema(kernel->schema));
  } else if (const auto* meta = std::get_if<MetaFunction>(&extension)) {
    custom_.add(*meta);
  } else {
    custom_.apply(std::get<ProfileSet>(extension), operators_);
  }
}

void Scope::add_all(const Extensions& extensions) {
  for (const Extension& extension : extensions) {
    add(extension);
  }
}

std::string Scope::provenance(const Operator& op) const {
  return resolution(op).provenance;
}

const ir::Function* Scope::decomposition(const Operator& op) const {
  return resolution(op).function.get();
}

const ir::Function* Scope::composite_decomposition(const Operator& op, Family family) const {
  if (const std::scoped_lock lock(mutex_); composites_.contains({&op, family})) {
    return composites_.at({&op, family}).get();
  }
  std::shared_ptr<const ir::Function> resolved =
      resolve_composite(op.original != nullptr ? *op.original : op, family);
  const std::scoped_lock lock(mutex_);
  return composites_.try_emplace({&op, family}, std::move(resolved)).first->second.get();
}

// A dense decomposition could make the tensor dense, so only a custom operator has its own here.
std::shared_ptr<const ir::Function> Scope::resolve_composite(const Operator& op,
                                                             Family family) const {
  if (!is_built_in(op.name)) {
    return resolution(op).function;
  }
  if (const ir::Function* written = embedded_->decomposition(op, family)) {
    return borrowed(written);
  }
  if (std::unique_ptr<ir::Function> through = derive_through_parts(op, family, environment_)) {
    return through;
  }
  for (const Form& form : forms_of(op, operators_, embedded_->alias_of(op.name))) {
    if (form.kind <= Form::Kind::InPlace &&
        composite_decomposition(*form.base, family) != nullptr) {
      return derive(op, form, environment_);
    }
  }
  return nullptr;
}

const ir::Function* Scope::lowering(const Operator& op) const {
  return resolution(op).is_users ? decomposition(op) : embedded_->lowering(op);
}

std::vector<const Operator*> Scope::parts_of_product(const Operator& op) const {
  std::vector<const Operator*> parts;
  const ir::Function* function =
      llvm::is_contained(products, op.symbol) ? embedded_->lowering(op) : nullptr;
  if (function != nullptr) {
    add_products(*function, parts);
  }
  return parts;
}

bool Scope::leads_to(const Operator& op, const Operator& target) const {
  return op.qualified_name() == target.qualified_name() ||
         (llvm::is_contained(products, target.symbol) &&
          llvm::any_of(parts_of_product(op),
                       [&](const Operator* part) { return leads_to(*part, target); }));
}

// Gradients pass through a user's decomposition as it stands. A kernel has the built-in rule.
const Derivative* Scope::derivative(const Operator& op) const {
  std::unique_lock lock(mutex_);
  if (!derivatives_.contains(&op)) {
    lock.unlock();
    std::optional<Derivative> found;
    if (const auto user = user_derivatives_.find(ir::to_string(op));
        user != user_derivatives_.end()) {
      found = user->second;
    } else if (const ir::Function* written =
                   embedded_->derivative(op.original != nullptr ? *op.original : op);
               written != nullptr && (!resolution(op).is_users || custom_.has_kernel(op))) {
      found = bind_derivative(borrowed(written), op);
    }
    lock.lock();
    derivatives_.try_emplace(&op, std::move(found));
  }
  const std::optional<Derivative>& derivative = derivatives_.at(&op);
  return derivative ? &*derivative : nullptr;
}

bool Scope::has_effect(const Operator& op) const {
  if (decompositions_.empty()) {
    return false;
  }
  if (const std::scoped_lock lock(mutex_); effects_.contains(&op)) {
    return effects_.at(&op);
  }
  // Searching a built-in operator compiles all that it may reach, so users' come first.
  const auto is_effectful = [&](const auto& entry) {
    return !entry.second || reaches_effect(*entry.second, *this, false);
  };
  const ir::Function* function = decomposition(op);
  const bool found = function != nullptr && llvm::any_of(decompositions_, is_effectful) &&
                     reaches_effect(*function, *this, true);
  const std::scoped_lock lock(mutex_);
  return effects_[&op] = found;
}

std::vector<const ir::Function*> Scope::functions(std::string_view dotted_name) const {
  // A user's builtin shadows a script module's function, as it does a row of the table.
  return builtins_.has_added(dotted_name) ? std::vector<const ir::Function*>()
                                          : embedded_->functions(dotted_name);
}

std::vector<std::string> Scope::members(std::string_view module) const {
  return embedded_->members(module);
}

std::optional<std::vector<ir::Type>> Scope::profiled_results(
    const Operator& op, llvm::ArrayRef<ir::Type> inputs) const {
  return custom_.profiled_results(op, inputs);
}

const Scope::Resolution& Scope::resolution(const Operator& op) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = resolutions_.find(&op); found != resolutions_.end()) {
      return found->second;
    }
  }
  Resolution resolved = resolve(op);
  const std::scoped_lock lock(mutex_);
  return resolutions_.try_emplace(&op, std::move(resolved)).first->second;
}

Scope::Resolution Scope::resolve(const Operator& op) const {
  if (op.host) {
    return {};
  }
  if (op.primitive !=
      nullptr) {  // It is for the interpreter, where no plan can take the arguments.
    const ir::Function* written = embedded_->decomposition(op);
    return written != nullptr ? Resolution{borrowed(written), file_and_line(written->location())}
                              : Resolution();
  }

  Resolution resolved;
  const auto user =
      decompositions_.empty() ? decompositions_.end() : decompositions_.find(ir::to_string(op));
  const auto is_users = [&](const Operator* part) { return resolution(*part).is_users; };
  if (op.original != nullptr) {
    resolved = resolve_built_in(*op.original);
    resolved.is_users = false;
  } else if (user != decompositions_.end() && !user->second) {
    const Operator& built_in = *operators_.built_in_form(op);
    resolved = {
        custom_.call_kernel(op, environment_.implements(built_in) ? applying(built_in) : nullptr),
        "a C++ kernel", true};
  } else if (user != decompositions_.end()) {
    resolved = {user->second, file_and_line(user->second->location()), true};
  } else if (!decompositions_.empty() && llvm::any_of(parts_of_product(op), is_users)) {
    resolved = {borrowed(embedded_->lowering(op)),
                file_and_line(embedded_->lowering(op)->location()), true};
  } else if (op.library_call != nullptr) {
    return {};
  } else if (is_built_in(op.name) || op.is_listed) {
    resolved = resolve_built_in(op);
  } else {
    resolved = {custom_.call_kernel(op), custom_.place_of(op)};
  }

  if (!is_built_in(op.name)) {
    resolved.function = custom_.with_profiles(op, std::move(resolved.function));
  }
  return resolved;
}

Scope::Resolution Scope::resolve_built_in(const Operator& op) const {
  const ir::Function* written = embedded_->decomposition(op);
  std::vector<Form> forms = written != nullptr && decompositions_.empty()
                                ? std::vector<Form>()
                                : forms_of(op, operators_, embedded_->alias_of(op.name));
  // Unless it is written, an in-place operator is a form of the functional one.
  std::erase_if(forms, [&](const Form& form) {
    return form.kind == Form::Kind::Functional &&
           (written != nullptr || embedded_->decomposition(*form.base) == nullptr);
  });
  const auto is_users = [&](const Form& form) {
    return form.kind != Form::Kind::Functional && resolution(*form.base).is_users;
  };
  const auto derived = [&](const Form& form) {
    return Resolution{derive(op, form, environment_), describe(form), is_users(form)};
  };

  // A user's decomposition also replaces what was written for its in-place and `out=` forms.
  for (const Form& form : forms) {
    if (!decompositions_.empty() && form.kind != Form::Kind::NumberOperand && is_users(form)) {
      return derived(form);
    }
  }
  if (written != nullptr) {
    return {borrowed(written), file_and_line(written->location())};
  }

  if (std::unique_ptr<ir::Function> each = derive_for_each_item(op, environment_)) {
    return {std::move(each), "a loop over its lists"};
  }

  // A written base comes first: the others may be defined by way of this very operator.
  auto form = std::ranges::find_if(
      forms, [&](const Form& candidate) { return embedded_->decomposition(*candidate.base); });
  if (form == forms.end()) {
    form = std::ranges::find_if(
        forms, [&](const Form& candidate) { return environment_.implements(*candidate.base); });
  }
  return form == forms.end() ? Resolution() : derived(*form);
}

}  // namespace taper
