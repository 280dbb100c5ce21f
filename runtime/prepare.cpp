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
#include "runtime/arguments.h"
#include "runtime/deep_copy.h"
#include "runtime/handles.h"
#include "runtime/size_probes.h"

namespace taper {
namespace {

// An export may leave a range open. Sizes beyond this many times the example's are left to chance.
constexpr std::int64_t max_growth_of_open_range = 4;

// A dry one writes nothing, so it needs copies only of containers and state.
void rehearse(const Function& function, BoundArguments inputs, const CallOptions& options,
              CallMode mode) {
  const auto& own = *RuntimeAccess::impl(function);
  auto& parts = *RuntimeAccess::impl(own.module);
  const cuda::StreamScope stream(options.stream);  // For the copies.
  if (own.state != nullptr) {
    inputs.insert(inputs.begin(), *own.state);
    parts.turns.take(options, [&] { replace_with_copies(inputs); });
  } else if (mode == CallMode::Rehearsal || llvm::any_of(inputs, is_container)) {
    replace_with_copies(inputs);
  }
  parts.executor.run(own.program, inputs, options, mode);
}

// A size at which the script itself fails is in no call's range.
void rehearse_ranges(const Function& function, llvm::ArrayRef<SizeRange> ranges,
                     llvm::function_ref<BoundArguments(ShapeRef)> arguments_at,
                     const CallOptions& options) {
  const Executor& executor = RuntimeAccess::impl(RuntimeAccess::impl(function)->module)->executor;
  CallMode mode = CallMode::DryRehearsal;
  std::optional<Error> failure;
  bool has_succeeded = false;

  const auto makes_plan = [&](ShapeRef sizes) {
    const std::uint64_t before = executor.stats().plans;
    const BoundArguments arguments = arguments_at(sizes);
    try {
      try {
        rehearse(function, arguments, options, mode);
      } catch (const NeedsData&) {
        rehearse(function, arguments, options, mode = CallMode::Rehearsal);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Runtime) {
        throw;
      }
      failure = failure ? failure : error;
      return false;
    }
    has_succeeded = true;
    return executor.stats().plans > before;
  };
  probe_ranges(ranges, {makes_plan, [&] { return mode == CallMode::DryRehearsal; },
                        [&] { return executor.thresholds(); }});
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

void rehearse_declared(const Function& function, const frontend::DeclaredSizes& declared,
                       const BoundArguments& examples, const CallOptions& options) {
  std::int64_t largest = 16;
  for (const Value& example : examples) {
    map_tensors(example, [&](const Tensor& tensor) {
      largest =
          std::accumulate(tensor->sizes.begin(), tensor->sizes.end(), largest, std::ranges::max);
      return tensor;
    });
  }
  std::vector<SizeRange> ranges = declared.ranges;
  for (SizeRange& range : ranges) {
    if (range.max == std::numeric_limits<std::int64_t>::max()) {
      range.max = max_growth_of_open_range * std::max(largest, range.min);
    }
  }

  const ir::Type shapes_type = ir::Type::list(ir::Type::list(ir::TypeKind::Int));
  const auto shapes_at = RuntimeAccess::expression(
      RuntimeAccess::impl(function)->module,
      std::make_shared<const Source>("<sizes>", declared.shapes), shapes_type, ranges);
  rehearse_ranges(
      function, ranges,
      [&](ShapeRef sizes) {
        const Value shapes = shapes_at(sizes, {});
        llvm::ArrayRef<Value> rest = items_of(shapes);
        BoundArguments arguments;
        for (const Value& example : examples) {
          arguments.push_back(map_tensors(example, [&](const Tensor& tensor) {
            return rest.empty()
                       ? tensor
                       : tiled_to(tensor, to_shape(std::exchange(rest, rest.drop_front()).front()));
          }));
        }
        return arguments;
      },
      options);
}

}  // namespace

void Function::prepare(std::span<const Value> examples, const Keywords& keywords,
                       const CallOptions& options) const {
  if (impl_->is_stale != nullptr && *impl_->is_stale) {
    return impl_->renewed().prepare(examples, keywords, options);
  }
  throwing_only_errors([&] {
    const BoundArguments arguments = bind_arguments(impl_->signature, examples, keywords);
    rehearse(*this, arguments, options, CallMode::Rehearsal);

    const auto& declared = RuntimeAccess::impl(impl_->module)->contents.declared_sizes;
    const auto found = declared.find(impl_->signature.name);
    if (found != declared.end() && !found->second.ranges.empty()) {
      rehearse_declared(*this, found->second, arguments, options);
    }
  });
}

void Function::prepare(const std::vector<SizeRange>& ranges, const ArgumentsAt& arguments_at,
                       const CallOptions& options) const {
  if (impl_->is_stale != nullptr && *impl_->is_stale) {
    return impl_->renewed().prepare(ranges, arguments_at, options);
  }
  throwing_only_errors([&] {
    rehearse_ranges(
        *this, ranges,
        [&](ShapeRef sizes) {
          std::vector<Value> arguments;
          Keywords keywords;
          for (const auto [index, value] :
               llvm::enumerate(arguments_at({sizes.data(), sizes.size()}))) {
            const auto& parameters = impl_->signature.parameters;
            index < parameters.size() && parameters[index].is_keyword_only
                ? keywords.push_back({parameters[index].name, value})
                : arguments.push_back(value);
          }
          return bind_arguments(impl_->signature, arguments, keywords);
        },
        options);
  });
}

}  // namespace taper
