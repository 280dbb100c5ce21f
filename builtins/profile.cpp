#include "builtins/profile.h"

#include <algorithm>

#include "core/error.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper {
namespace {

std::string_view without_index(std::string_view device) {
  return device.substr(0, device.find(':'));
}

std::string device_text(Device device) {
  return device == Device::CPU ? "cpu" : "cuda:0";
}

}  // namespace

ir::TensorFacts TensorProfile::facts() const {
  ir::TensorFacts facts{.dtype = dtype};
  facts.sizes.emplace(rank);
  for (const Device known : {Device::CPU, Device::CUDA}) {
    if (without_index(device) == name_of(known)) {
      facts.device = known;
    }
  }
  return facts;
}

std::vector<TensorProfile> profile_tensors(llvm::ArrayRef<Value> values) {
  check_stack();
  std::vector<TensorProfile> tensors;
  for (const Value& value : values) {
    if (is_sequence(value)) {
      llvm::append_range(tensors, profile_tensors(items_of(value)));
    } else if (value.kind() == Value::Kind::Tensor) {
      const TensorImpl& tensor = tensor_of(value);
      tensors.push_back({tensor.rank(), tensor.dtype, device_text(tensor.device)});
    }
  }
  return tensors;
}

std::optional<std::vector<TensorProfile>> profile_tensors(llvm::ArrayRef<ir::Type> types) {
  std::vector<TensorProfile> tensors;
  for (const ir::Type& type : types) {
    const ir::TensorFacts& facts = type.facts();
    if (facts.dtype && facts.sizes) {
      const Device device = facts.device.value_or(Device::CPU);
      tensors.push_back({facts.sizes->size(), *facts.dtype, device_text(device)});
    } else if (ir::member_of_kind(type, ir::TypeKind::Tensor) != nullptr) {
      return std::nullopt;
    }
  }
  return tensors;
}

bool may_profile_items(llvm::ArrayRef<CallProfile> calls, llvm::ArrayRef<ir::Type> types) {
  const auto is_tensor = [](const ir::Type& type) { return type.is(ir::TypeKind::Tensor); };
  const auto holds_tensors = [&](const ir::Type& type) {
    return !is_tensor(type) && ir::mentions(type, ir::TypeKind::Tensor);
  };
  const auto lists_more = [&](const CallProfile& call) {
    return std::ssize(call.arguments) > llvm::count_if(types, is_tensor);
  };
  return llvm::any_of(types, holds_tensors) && llvm::any_of(calls, lists_more);
}

bool are_alike(llvm::ArrayRef<TensorProfile> left, llvm::ArrayRef<TensorProfile> right) {
  return std::ranges::equal(left, right, [](const TensorProfile& one, const TensorProfile& other) {
    return one.rank == other.rank && one.dtype == other.dtype && one.layout == other.layout &&
           without_index(one.device) == without_index(other.device);
  });
}

const CallProfile* find_profile(llvm::ArrayRef<CallProfile> calls,
                                llvm::ArrayRef<TensorProfile> arguments) {
  const auto* found = std::ranges::find_if(
      calls, [&](const CallProfile& call) { return are_alike(call.arguments, arguments); });
  return found == calls.end() ? nullptr : found;
}

const CallProfile& require_profile(llvm::ArrayRef<CallProfile> calls,
                                   llvm::ArrayRef<TensorProfile> arguments) {
  if (const CallProfile* call = find_profile(calls, arguments)) {
    return *call;
  }
  std::string recorded;
  for (const CallProfile& call : calls) {
    recorded += fmt::format("\n  {} -> {}", describe(call.arguments), describe(call.results));
  }
  fail("missing profile for a call on {}; these were recorded:{}", describe(arguments),
       calls.empty() ? " none" : recorded);
}

std::string describe(llvm::ArrayRef<TensorProfile> tensors) {
  std::string text;
  for (const TensorProfile& tensor : tensors) {
    text += fmt::format("{}{}-d {} {}", text.empty() ? "" : ", ", tensor.rank,
                        name_of(tensor.dtype), tensor.device);
    if (tensor.layout != TensorProfile::strided) {
      text += fmt::format(" with layout {}", tensor.layout);
    }
  }
  return "(" + text + ")";
}

}  // namespace taper
