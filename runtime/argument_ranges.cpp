#include "runtime/argument_ranges.h"

#include <algorithm>
#include <optional>
#include <string>

#include "core/error.h"
#include "core/tensor.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

llvm::SmallVector<ShapeRef, 2> shapes_in(const Value& argument) {
  llvm::SmallVector<ShapeRef, 2> shapes;
  for_each_tensor_in(argument,
                     [&](const Value& tensor) { shapes.emplace_back(tensor_of(tensor).sizes); });
  return shapes;
}

std::optional<std::string> find_misfit(const ArgumentRanges& ranges, const ir::Schema& signature,
                                       llvm::ArrayRef<Value> arguments) {
  for (const auto [known, parameter, argument] :
       llvm::zip(ranges.arguments, signature.parameters, arguments)) {
    const auto shapes = shapes_in(argument);
    for (std::size_t index = 0; shapes.size() == known.least.size() && index < shapes.size();
         ++index) {
      const ShapeRef shape = shapes[index];
      const ShapeRef least = known.least[index];
      if (shape.size() != least.size()) {
        return fmt::format("'{}' has {} dimensions, but the bundle takes {}", parameter.name,
                           shape.size(), least.size());
      }
      for (const auto [dim, size, low, high] : llvm::enumerate(shape, least, known.most[index])) {
        if (size < low || size > high) {
          return fmt::format(
              "dimension {} of '{}' is {}, but the bundle takes {}", dim, parameter.name, size,
              low == high ? std::to_string(low) : fmt::format("{} to {}", low, high));
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void ArgumentRanges::widen(llvm::ArrayRef<Value> given) {
  const bool is_first = arguments.empty();
  arguments.resize(given.size());
  for (auto&& [known, argument] : llvm::zip(arguments, given)) {
    const auto shapes = shapes_in(argument);
    if (is_first) {
      known.least = known.most = std::vector<Shape>(shapes.begin(), shapes.end());
    } else if (!std::ranges::equal(shapes, known.least, {}, &ShapeRef::size, &Shape::size)) {
      known = {};
    }
    for (auto&& [shape, least, most] : llvm::zip(shapes, known.least, known.most)) {
      std::ranges::transform(shape, least, least.begin(), std::ranges::min);
      std::ranges::transform(shape, most, most.begin(), std::ranges::max);
    }
  }
}

void check_arguments(llvm::ArrayRef<ArgumentRanges> ranges, const ir::Schema& signature,
                     llvm::ArrayRef<Value> arguments) {
  const auto misfit = [&](const ArgumentRanges& each) {
    return find_misfit(each, signature, arguments);
  };
  if (!ranges.empty() && llvm::all_of(ranges, misfit)) {
    fail(ErrorKind::Input, "{}(): {}", signature.name, *misfit(ranges.front()));
  }
}

}  // namespace taper
