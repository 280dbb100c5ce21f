// `Function::prepare`: rehearsing calls, so that later ones find their plans made.

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>

#include "core/container.h"
#include "core/cuda/stream.h"
#include "core/dict.h"
#include "core/tensor.h"
#include "core/value.h"
#include "driver/handles.h"
#include "driver/size_probes.h"
#include "runtime/arguments.h"
#include "runtime/deep_copy.h"

namespace taper {
namespace {

// An export may leave a range open. Sizes beyond this many times the example's are left to chance.
constexpr std::int64_t max_growth_of_open_range = 4;

// A size at which the script itself fails is in no call's range.
void rehearse_ranges(const CompiledFunction& function, const ExampleCalls& calls,
                     const CallOptions& options) {
  const Jit& jit = compiled(function.module).jit;
  CallMode mode = CallMode::DryRehearsal;
  std::optional<Error> failure;
  bool has_succeeded = false;

  const auto makes_plan = [&](ShapeRef sizes) {
    const std::uint64_t before = jit.stats().plans;
    const BoundArguments arguments = calls.arguments_at(sizes);
    try {
      try {
        function.rehearse(function.executor, arguments, options, mode);
      } catch (const NeedsData&) {
        function.rehearse(function.executor, arguments, options, mode = CallMode::Rehearsal);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Runtime) {
        throw;
      }
      failure = failure ? failure : error;
      return false;
    }
    has_succeeded = true;
    return jit.stats().plans > before;
  };
  probe_ranges(calls.ranges, {makes_plan, [&] { return mode == CallMode::DryRehearsal; },
                              [&] { return jit.plans().thresholds(); }});
  if (!has_succeeded) {
    throw Error(*failure);
  }
}

// Its elements repeat, so ids and masks stay valid.
Tensor tiled_to(const Tensor& example, ShapeRef sizes) {
  if (example->rank() != sizes.size() || ShapeRef(example->sizes) == sizes ||
      example.numel() == 0) {
    return example;
  }
  const Tensor source = example.to(Device::CPU).contiguous();
  const Tensor result = allocate_tensor(contiguous_layout(source->dtype, sizes));
  const std::int64_t size = element_size(source->dtype);
  for_each_index(sizes.drop_back(), [&](ShapeRef row) {
    Shape wrapped(row);
    std::ranges::transform(wrapped, source->sizes, wrapped.begin(), std::modulus());
    for (std::int64_t done = 0; done < sizes.back(); done += source->sizes.back()) {
      std::memcpy(result->data() + ((offset_of(row, result->strides) + done) * size),
                  source->data() + (offset_of(wrapped, source->strides) * size),
                  std::min(source->sizes.back(), sizes.back() - done) * size);
    }
  });
  return result.to(example->device);
}

Value map_tensors(const Value& value, llvm::function_ref<Tensor(const Tensor&)> replace) {
  if (value.kind() == Value::Kind::Tensor) {
    return replace(value.to_tensor());
  }
  if (value.kind() == Value::Kind::Dict) {
    auto entries = value.to_dict();
    for (auto& [key, item] : entries) {
      item = map_tensors(item, replace);
    }
    return Value::dict(entries);
  }
  if (!is_sequence(value)) {
    return value;
  }
  std::vector<Value> items;
  for (const Value& item : items_of(value)) {
    items.push_back(map_tensors(item, replace));
  }
  return value.kind() == Value::Kind::List ? Value::list(std::move(items))
                                           : Value::tuple(std::move(items));
}

}  // namespace

// A dry one writes nothing, so it needs copies only of containers and state.
void CompiledFunction::rehearse(Executor& runner, BoundArguments inputs, const CallOptions& options,
                                CallMode mode) const {
  const cuda::StreamScope stream(options.stream);  // For the copies.
  if (state != nullptr) {
    inputs.insert(inputs.begin(), *state);
    compiled(module).turns.take(options, [&] { replace_with_copies(inputs); });
  } else if (mode == CallMode::Rehearsal || llvm::any_of(inputs, is_container)) {
    replace_with_copies(inputs);
  }
  runner.run(program, inputs, options, mode);
}

ExampleCalls CompiledFunction::calls_in(const std::vector<SizeRange>& sizes,
                                        const ArgumentsAt& arguments_at) const {
  return {sizes, [this, arguments_at](ShapeRef values) {
            std::vector<Value> arguments;
            Keywords keywords;
            for (const auto [index, value] :
                 llvm::enumerate(arguments_at({values.data(), values.size()}))) {
              const auto& parameters = signature.parameters;
              index < parameters.size() && parameters[index].is_keyword_only
                  ? keywords.push_back({parameters[index].name, value})
                  : arguments.push_back(value);
            }
            return bind_arguments(signature, arguments, keywords);
          }};
}

ExampleCalls CompiledFunction::calls_like(const BoundArguments& examples) const {
  const auto& all = compiled(module).contents.declared_sizes;
  const auto declared = all.find(signature.name);
  if (declared == all.end() || declared->second.ranges.empty()) {
    return {{}, [examples](ShapeRef /*sizes*/) { return examples; }};
  }
  std::int64_t largest = 16;
  for (const Value& example : examples) {
    map_tensors(example, [&](const Tensor& tensor) {
      largest =
          std::accumulate(tensor->sizes.begin(), tensor->sizes.end(), largest, std::ranges::max);
      return tensor;
    });
  }
  std::vector<SizeRange> sizes = declared->second.ranges;
  for (SizeRange& range : sizes) {
    if (range.max == std::numeric_limits<std::int64_t>::max()) {
      range.max = max_growth_of_open_range * std::max(largest, range.min);
    }
  }

  const ir::Type shapes_type = ir::Type::list(ir::Type::list(ir::TypeKind::Int));
  const auto shapes_at =
      Driver::expression(module, std::make_shared<const Source>("<sizes>", declared->second.shapes),
                         shapes_type, sizes);
  return {sizes, [shapes_at, examples](ShapeRef values) {
            const Value shapes = shapes_at(values, {});
            llvm::ArrayRef<Value> rest = items_of(shapes);
            BoundArguments arguments;
            for (const Value& example : examples) {
              arguments.push_back(map_tensors(example, [&](const Tensor& tensor) {
                return rest.empty()
                           ? tensor
                           : tiled_to(tensor,
                                      to_shape(std::exchange(rest, rest.drop_front()).front()));
              }));
            }
            return arguments;
          }};
}

void CompiledFunction::prepare(std::span<const Value> examples, const Keywords& keywords,
                               const CallOptions& options) const {
  const BoundArguments arguments = bind_arguments(signature, examples, keywords);
  rehearse(executor, arguments, options, CallMode::Rehearsal);
  if (const ExampleCalls calls = calls_like(arguments); !calls.ranges.empty()) {
    rehearse_ranges(*this, calls, options);
  }
}

void CompiledFunction::prepare(const std::vector<SizeRange>& sizes, const ArgumentsAt& arguments_at,
                               const CallOptions& options) const {
  rehearse_ranges(*this, calls_in(sizes, arguments_at), options);
}

}  // namespace taper
