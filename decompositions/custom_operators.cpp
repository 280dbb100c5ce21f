#include "decompositions/custom_operators.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/tensor.h"
#include "decompositions/generated.h"
#include "decompositions/meta.h"
#include "decompositions/native_operator.h"

namespace taper {
namespace {

template <typename Map>
const Map::mapped_type* find_entry(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Calls `visit` on each tensor among the values, or in their lists and tuples.
void for_each_tensor_in(std::span<const Value> values,
                        llvm::function_ref<void(const TensorImpl&)> visit) {
  for (const Value& value : values) {
    if (is_sequence(value)) {
      for_each_tensor_in(items_of(value), visit);
    } else if (value.kind() == Value::Kind::Tensor) {
      visit(tensor_of(value));
    }
  }
}

NativeFunction dispatch_by_device(const Operator& op, std::map<Device, DeviceKernel> kernels) {
  return [name = op.qualified_name(), parameters = op.parameters,
          kernels = std::move(kernels)](auto arguments) {
    const Device device = device_of_call(arguments);
    const DeviceKernel* kernel = find_entry(kernels, device);
    if (kernel == nullptr || !kernel->native) {
      fail(ErrorKind::Unsupported, "no kernel is registered for {} on {}", name, name_of(device));
    }
    for (const auto [parameter, argument] : llvm::zip(parameters, arguments)) {
      for_each_tensor_in({&argument, parameter.is_written() ? 1U : 0U}, require_writable);
    }
    Value result = kernel->native(arguments);
    for_each_tensor_in({&result, 1}, [](const TensorImpl& tensor) {
      if (!tensor.storage) {
        fail("its kernel returned a TensorSpec, which only a meta function may");
      }
    });
    return result;
  };
}

std::shared_ptr<const ir::Function> choosing_by_device(
    const Operator& op, const std::shared_ptr<const ir::Function>& on_cpu,
    const std::shared_ptr<const ir::Function>& on_gpu) {
  const auto is_on_cpu = native_operator(
      {"prim::IsOnCpu", "", op.parameters, {{.type = ir::TypeKind::Bool}}}, HostKind::Computes,
      [](std::span<const Value> arguments) { return device_of_call(arguments) == Device::CPU; });

  const auto body = [&](ir::Builder& builder, const Values& arguments) {
    std::vector<ir::Type> types;
    std::ranges::transform(op.results, std::back_inserter(types), &ir::Parameter::type);
    ir::Node& choice =
        builder.insert({ir::NodeKind::If}, builder.apply(*is_on_cpu, arguments).output(), types);
    for (const ir::Function* kernel : {on_cpu.get(), on_gpu.get()}) {
      ir::Block& block = choice.add_block();
      ir::Builder branch(block);
      for (ir::Value* result : call_decomposition(branch, op, *kernel, arguments)) {
        block.add_output(result);
      }
    }
    return Values(choice.outputs());
  };
  return keeping_alive(generate_decomposition(op, on_cpu->location(), body),
                       {is_on_cpu, on_cpu, on_gpu});
}

// A profile leaves out the arguments that are not tensors, so the operator takes anything.
std::shared_ptr<const Operator> declare_from_profile(const std::string& qualified_name,
                                                     llvm::ArrayRef<CallProfile> calls) {
  Operator op{ir::parse_schema(qualified_name + "(...) -> ()")};
  op.results.resize(calls.empty() ? 1 : calls.front().results.size(),
                    {.type = ir::TypeKind::Tensor});
  return native_operator(op, HostKind::Effect, dispatch_by_device(op, {}));
}

}  // namespace

Device device_of_call(std::span<const Value> arguments) {
  Device device = Device::CPU;
  for_each_tensor_in(arguments,
                     [&](const TensorImpl& tensor) { device = std::max(device, tensor.device); });
  return device;
}

void CustomOperators::define(const OperatorDefinition& definition, OperatorRegistry& operators) {
  const Operator& op = *definition.op;
  const auto [entry, is_new] = definitions_.try_emplace(op.qualified_name(), definition);
  if (is_new) {
    operators.add(definition.op);
    return;
  }

  const OperatorDefinition& first = entry->second;
  const std::string schema = ir::to_string(*first.op);
  if (schema != ir::to_string(op) || first.identity != definition.identity) {
    fail(ErrorKind::Compile, "{} is defined at {}, but already has {} at {}", op.qualified_name(),
         definition.place,
         schema == ir::to_string(op) ? "a different definition" : "the schema " + schema,
         first.place);
  }
}

void CustomOperators::add(const DeviceKernel& kernel) {
  kernels_[kernel.schema].insert_or_assign(kernel.device, kernel);
}

void CustomOperators::add(const MetaFunction& meta) {
  metas_[meta.schema] = meta.function;
}

void CustomOperators::apply(const ProfileSet& profiles, OperatorRegistry& operators) {
  for (const auto& [name, calls] : profiles) {
    if (is_built_in(name)) {
      continue;  // Its decomposition tells more than a profile can.
    }
    profiles_[name] = calls;
    if (operators.find(name) == nullptr) {
      operators.add(declare_from_profile(name, calls));
    }
  }
}

std::string CustomOperators::place_of(const Operator& op) const {
  const OperatorDefinition* definition = find_entry(definitions_, op.qualified_name());
  return definition != nullptr ? definition->place : "";
}

const NativeFunction* CustomOperators::meta_of(const Operator& op) const {
  return find_entry(metas_, ir::to_string(op));
}

const std::vector<CallProfile>* CustomOperators::profiles_of(const Operator& op) const {
  return profiles_.empty() ? nullptr : find_entry(profiles_, op.qualified_name());
}

std::optional<std::vector<ir::Type>> CustomOperators::profiled_results(
    const Operator& op, llvm::ArrayRef<ir::Type> inputs) const {
  const std::vector<CallProfile>* calls = profiles_of(op);
  const auto arguments = calls != nullptr ? profile_tensors(inputs) : std::nullopt;
  const CallProfile* call = arguments ? find_profile(*calls, *arguments) : nullptr;
  if (call == nullptr || may_profile_items(*calls, inputs)) {
    return std::nullopt;
  }

  std::vector<ir::Type> types;
  llvm::ArrayRef<TensorProfile> tensors = call->results;
  for (const ir::Parameter& result : op.results) {
    if (result.type.is(ir::TypeKind::Tensor) && !tensors.empty()) {
      types.push_back(ir::Type::tensor(tensors.front().facts()));
      tensors = tensors.drop_front();
    } else if (ir::mentions(result.type, ir::TypeKind::Tensor)) {
      return std::nullopt;
    } else {
      types.push_back(result.type);
    }
  }
  return types;
}

NativeFunction CustomOperators::native_kernel(const Operator& op) const {
  const auto* kernels = find_entry(kernels_, ir::to_string(op));
  return dispatch_by_device(op, kernels != nullptr ? *kernels : std::map<Device, DeviceKernel>());
}

std::shared_ptr<const ir::Function> CustomOperators::call_kernel(
    const Operator& op, const std::shared_ptr<const ir::Function>& otherwise) const {
  const auto* kernels = find_entry(kernels_, ir::to_string(op));
  const auto script_for = [&](Device device) {
    const DeviceKernel* kernel = kernels != nullptr ? find_entry(*kernels, device) : nullptr;
    return kernel != nullptr ? kernel->script : otherwise;
  };
  const auto on_cpu = script_for(Device::CPU);
  const auto on_gpu = script_for(Device::CUDA);
  if (on_cpu == on_gpu) {
    return on_cpu ? on_cpu : call_native_kernel(op);
  }
  return choosing_by_device(op, on_cpu ? on_cpu : call_native_kernel(op),
                            on_gpu ? on_gpu : call_native_kernel(op));
}

std::shared_ptr<const ir::Function> CustomOperators::call_native_kernel(const Operator& op) const {
  const NativeFunction kernel = native_kernel(op);
  const auto opaque = native_operator(op, HostKind::Effect, kernel);
  if (meta_of(op) != nullptr && profiles_of(op) == nullptr && can_be_planned(op)) {
    return planned_call(opaque, kernel, *meta_of(op));
  }
  return keeping_alive(applying(*opaque), {opaque});
}

std::shared_ptr<const ir::Function> CustomOperators::with_profiles(
    const Operator& op, std::shared_ptr<const ir::Function> decomposition) const {
  const std::vector<CallProfile>* calls = profiles_of(op);
  if (calls == nullptr && !record_) {
    return decomposition;
  }

  // The passes have trusted the profile, so a kernel that strays from it must not go unnoticed.
  const auto observe = [this, calls, name = op.qualified_name()](std::span<const Value> tuples) {
    CallProfile call{profile_tensors(tuples[0]), profile_tensors(tuples[1])};
    if (calls != nullptr) {
      std::vector<Value> direct = items_of(tuples[0]);
      std::erase_if(direct, is_sequence);
      const bool omits_items = find_profile(*calls, call.arguments) == nullptr &&
                               find_profile(*calls, profile_tensors(direct)) != nullptr;
      const CallProfile& expected =
          require_profile(*calls, omits_items ? profile_tensors(direct) : call.arguments);
      if (!are_alike(call.results, expected.results)) {
        fail("its kernel returned {}, but its profile says {}", describe(call.results),
             describe(expected.results));
      }
    }
    if (record_) {
      record_(name, std::move(call));
    }
    return Value();
  };
  const auto observer =
      native_operator(ir::parse_schema("prim::Profile(Any arguments, Any results) -> ()"),
                      HostKind::Effect, observe);

  const auto body = [&](ir::Builder& builder, const Values& arguments) {
    Values results = call_decomposition(builder, op, *decomposition, arguments);
    builder.apply(*observer, {builder.tuple(arguments), builder.tuple(results)});
    return results;
  };
  return keeping_alive(generate_decomposition(op, decomposition->location(), body),
                       {observer, decomposition});
}

}  // namespace taper
