#include "driver/model.h"

#include <chrono>

#include <llvm/ADT/StringExtras.h>

#include "driver/jit.h"
#include "ir/builder.h"
#include "passes/freeze.h"
#include "passes/relocate.h"
#include "runtime/arguments.h"
#include "runtime/deep_copy.h"

namespace taper {
namespace {

// For all of an archive's `__setstate__` methods together.
constexpr std::chrono::seconds max_restore_time{60};

std::unique_ptr<frontend::ArchiveScript> load_script(const std::string& name,
                                                     llvm::function_ref<frontend::Archive()> read,
                                                     const Environment& environment,
                                                     Options options) {
  Environment on_host = environment;
  on_host.device = Device::CPU;
  options.backend = options.backend == Backend::CUDA ? Backend::CPU : options.backend;
  std::optional<Jit> executor;
  CallOptions limits;
  const auto run = [&](const ir::Function& function, llvm::ArrayRef<Value> arguments) {
    if (!executor) {
      executor.emplace(passes::Options{on_host}, options);
      limits.deadline = std::chrono::steady_clock::now() + max_restore_time;
    }
    executor->run(executor->load(ir::clone(function.graph())), arguments, limits);
  };

  try {
    return std::make_unique<frontend::ArchiveScript>(name, read(), environment, run);
  } catch (const Error& error) {
    if (error.file() == name) {
      throw;
    }
    const bool is_bad_data =
        error.kind() == ErrorKind::Runtime || error.kind() == ErrorKind::Compile;
    fail(is_bad_data ? ErrorKind::Input : error.kind(), "cannot load '{}': {}", name,
         error.message());
  }
}

void list_attributes(const Object& object, const std::string& prefix,
                     std::vector<std::string>& names) {
  check_stack();
  for (const auto& [name, value] : object.attributes) {
    if (value.kind() == Value::Kind::Object) {
      list_attributes(object_of(value), prefix + name + ".", names);
    } else {
      names.push_back(prefix + name);
    }
  }
}

Value copy_for(Device device, Value value) {
  replace_with_copies(value);
  if (device == Device::CUDA) {
    passes::Relocation().move(value);
  }
  return value;
}

}  // namespace

Model::Model(std::string name, llvm::function_ref<frontend::Archive()> read,
             const passes::Options& passes, const Options& options, Turns& turns)
    : name_(std::move(name)),
      passes_(passes),
      script_(load_script(name_, read, passes.environment, options)),
      method_names_(script_->method_names()),
      turns_(turns) {
  inline_methods();
}

void Model::inline_methods() {
  std::map<std::string, const ir::Function*> compiled;
  for (const std::string& name : method_names_) {
    try {
      compiled.emplace(name, &script_->method(name));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Resource) {
        throw;
      }
      failures_.emplace(name, error);
    }
  }
  for (const auto& [name, method] : compiled) {
    const std::unique_ptr<ir::Graph> graph = ir::clone(method->graph());
    passes::run_pass("inline", *graph, passes_);
    script_->restore_origins(*graph);
    passes::run_pass("pad-batches", *graph, passes_);
    if (!is_exported()) {
      passes::run_pass("restore-numbers", *graph, passes_);
    }
    inlined_.try_emplace(name, method->signature(), method->location(), ir::clone(*graph));
  }
}

const Model::Binding& Model::binding() {
  if (const std::scoped_lock lock(mutex_); !bindings_.empty() && !bindings_.back().is_stale) {
    return bindings_.back();
  }
  const Binding* result = nullptr;
  turns_.take({}, [&] {
    const std::scoped_lock lock(mutex_);
    if (bindings_.empty() || bindings_.back().is_stale) {
      auto methods = bind_methods();
      bindings_.emplace_back().methods = std::move(methods);
    }
    result = &bindings_.back();
  });
  return *result;
}

Model::Methods Model::bind_methods() const {
  std::vector<const ir::Graph*> bodies;
  for (const auto& [name, method] : inlined_) {
    bodies.push_back(&method.graph());
  }
  passes::Freezer freezer(bodies, script_->root(), variables_, passes_.environment);
  passes::Relocation relocation;
  passes::Options options = passes_;
  options.freezer = &freezer;
  options.relocation = passes_.environment.device == Device::CUDA ? &relocation : nullptr;

  // Moving a tensor changes its storage, which is how the freezer knows it.
  std::vector<std::unique_ptr<ir::Graph>> graphs;
  for (const ir::Graph* body : bodies) {
    ir::Graph& graph = *graphs.emplace_back(ir::clone(*body));
    if (options.relocation != nullptr) {
      passes::keep_moves_to_cpu(graph, options.environment.operators);
    }
    passes::run_pass("freeze", graph, options);
  }

  Methods methods;
  for (const auto [entry, graph] : llvm::zip(inlined_, graphs)) {
    const bool has_state = !graph->body().input(0)->uses().empty();
    if (!has_state) {
      graph->body().remove_input(0);
    }
    if (options.relocation != nullptr) {
      passes::run_pass("relocate", *graph, options);
      Value state =
          has_state ? script_->root() : Value();  // Otherwise its weights are all constants.
      relocation.move(state);
    }
    ir::Schema signature = entry.second.signature();
    signature.name = entry.first;
    signature.parameters.erase(signature.parameters.begin());
    methods.try_emplace(entry.first, std::move(signature), entry.second.location(),
                        ir::clone(*graph));
  }
  return methods;
}

const ir::Function& Model::method(std::string_view name) {
  if (inlined_.contains(name)) {
    return binding().methods.find(name)->second;
  }
  if (const auto found = failures_.find(name); found != failures_.end()) {
    throw Error(found->second);
  }
  fail(ErrorKind::Input, "{} has no method '{}'{}", name_, name,
       method_names_.empty() ? "" : "; it has " + llvm::join(method_names_, ", "));
}

const std::atomic<bool>& Model::staleness_of(const ir::Function& method) {
  const std::scoped_lock lock(mutex_);
  return llvm::find_if(llvm::reverse(bindings_),
                       [&](const Binding& candidate) {
                         return &candidate.methods.at(method.name()) == &method;
                       })
      ->is_stale;
}

// An exported program's attributes have dots in their own names.
std::pair<Object*, std::string_view> Model::find_attribute(std::string_view name) const {
  Object* object = &object_of(script_->root());
  llvm::StringRef rest = name;
  while (object->find(rest) == nullptr || script_->attribute_type(*object, rest) == nullptr) {
    const auto [first, others] = rest.split('.');
    const Value* inner = others.empty() ? nullptr : object->find(first);
    if (inner == nullptr || inner->kind() != Value::Kind::Object) {
      fail(ErrorKind::Input, "{} has no attribute '{}'", name_, name);
    }
    object = &object_of(*inner);
    rest = others;
  }
  if (ir::mentions(*script_->attribute_type(*object, rest), ir::TypeKind::Class)) {
    fail(ErrorKind::Input, "'{}' holds a module or an object; name one of its attributes", name);
  }
  return {object, rest};
}

std::vector<std::string> Model::attribute_names() {
  std::vector<std::string> names;
  turns_.take({}, [&] { list_attributes(object_of(script_->root()), "", names); });
  return names;
}

Value Model::attribute(std::string_view name) {
  Value result;
  turns_.take({}, [&] {
    const auto [object, own_name] = find_attribute(name);
    result = copy_for(passes_.environment.device, *object->find(own_name));
  });
  return result;
}

Value Model::shared_attribute(std::string_view name) {
  Value result;
  turns_.take({}, [&] {
    const auto [object, own_name] = find_attribute(name);
    result = *object->find(own_name);
  });
  return result;
}

void Model::set_attribute(std::string_view name, const Value& value) {
  turns_.take({}, [&] {
    const auto [object, own_name] = find_attribute(name);
    const ir::Schema setter{
        .name = "set_attribute",
        .parameters = {{std::string(name), *script_->attribute_type(*object, own_name)}}};
    Value* slot = object->find(own_name);
    *slot = copy_for(passes_.environment.device, bind_arguments(setter, {&value, 1}, {}).front());

    const std::scoped_lock lock(mutex_);
    if (!bindings_.empty() && variables_.insert(slot).second) {
      bindings_.back().is_stale = true;
    }
  });
}

std::set<std::string> Model::missing_operators() {
  if (!failures_.empty()) {
    throw Error(failures_.begin()->second);
  }
  return script_->missing_operators();
}

}  // namespace taper
