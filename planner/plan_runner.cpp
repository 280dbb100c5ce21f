#include "planner/plan_runner.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include "core/budget.h"
#include "core/composite.h"
#include "core/device.h"
#include "core/format.h"
#include "core/recycling.h"

namespace taper {
namespace {

// A fresh arena costs its pages again, so one that is too large is kept for a few calls.
constexpr int max_calls_with_room_to_spare = 16;
constexpr std::int64_t max_spare_bytes = std::int64_t{16} << 20;

Error error_of(const FailedCheck& failure, const std::int64_t* sizes) {
  std::string message = failure.details->message;
  const auto fill = [&](const std::string& text) {
    if (const std::size_t hole = message.find("{}"); hole != std::string::npos) {
      message.replace(hole, 2, text);
    }
  };
  fill(repr(failure.element));
  if (failure.details->bound) {
    fill(std::to_string(sizes[*failure.details->bound]));
  }
  return unwound_through(Error(ErrorKind::Runtime, message), *failure.details);
}

std::string explain_dims(const SizeProgram& sizes, const Signature& signature) {
  const std::int64_t* wanted = sizes.dims.data();
  for (const TensorImpl* tensor : signature.tensors) {
    for (const auto& [kind, actual] :
         {std::pair("shape", &tensor->sizes), {"strides", &tensor->strides}}) {
      const SizeProgram part{.dims = {wanted, wanted + tensor->rank()}};
      wanted += tensor->rank();
      if (!part.fits(*actual)) {
        const auto text = [](std::int64_t dim) {
          return dim == SizeProgram::varies ? "*" : std::to_string(dim);
        };
        return fmt::format("a tensor has {} {}, where the nearest plan takes [{}]", kind,
                           format_shape(*actual),
                           fmt::join(llvm::map_range(part.dims, text), ", "));
      }
    }
  }
  return {};
}

}  // namespace

bool PlanRunner::bind(const Plan& plan, Signature& signature, std::string* reason) {
  const auto refuse = [&](const auto& explain) {
    if (reason != nullptr) {
      *reason = explain();
    }
    return false;
  };
  if (!plan.sizes.fits(signature.dims)) {
    return refuse([&] { return explain_dims(plan.sizes, signature); });
  }

  signature.slots.resize(std::max<std::size_t>(signature.slots.size(), plan.host.slot_count));
  const Value* const slots = signature.slots.data();
  if (const HostProgram::Instruction* failed = plan.host.run(signature.slots.data())) {
    return refuse([&] {
      return failed->kind != HostProgram::Instruction::Kind::Guard
                 ? "arithmetic on its numbers fails"
                 : fmt::format("a number or a condition is {}, where the nearest plan takes {}",
                               repr(slots[failed->arguments[0]]),
                               repr(slots[failed->arguments[1]]));
    });
  }

  sizes_ = plan.sizes.table.data();
  if (plan.sizes.instructions.empty()) {
    return true;
  }
  table_.resize(std::max(table_.size(), plan.sizes.table.size()));
  sizes_ = table_.data();
  const SizeProgram::Instruction* failed =
      plan.sizes.run(signature.dims.data(), slots, table_.data());
  return failed == nullptr || refuse([&] {
           const bool is_guard = failed->operation >= SizeProgram::Operation::AtLeastZero;
           return is_guard ? "the nearest plan needs that " + plan.sizes.guards[failed->result]
                           : "its sizes are too large for the nearest plan";
         });
}

// SplitMix64.
std::uint64_t PlanRunner::next_seed() {
  std::uint64_t bits = random_state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

void PlanRunner::trim() {
  pool_.trim();
  constexpr std::int64_t max_idle_arena_bytes = std::int64_t{256} << 20;
  const std::int64_t bytes = arena_ ? arena_->bytes : 0;
  const bool has_room_to_spare = bytes > (4 * std::exchange(arena_needed_, 0)) + max_spare_bytes;
  calls_with_room_to_spare_ = has_room_to_spare ? calls_with_room_to_spare_ + 1 : 0;
  if (bytes > max_idle_arena_bytes || calls_with_room_to_spare_ > max_calls_with_room_to_spare) {
    arena_.reset();
  }
}

void PlanRunner::bind_buffers(const Plan& plan, const Value* slots) {
  const std::int64_t bytes = sizes_[plan.arena_bytes[0]];
  arena_needed_ = std::max(arena_needed_, bytes);
  if (!arena_ || arena_->bytes < bytes) {
    // One that grows is likely to grow again. Pages that stay untouched cost nothing.
    const std::int64_t room = arena_ ? std::min(bytes / 2, max_spare_bytes) : 0;
    arena_.reset();
    arena_ = allocate_storage(bytes + (Budget::current() == nullptr ? room : 0));
  }
  if (sizes_[plan.arena_bytes[1]] > 0) {
    gpu_arena_ = allocate_storage(sizes_[plan.arena_bytes[1]], Device::CUDA);
  }

  starts_.resize(plan.buffers.size());
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    std::byte*& start = starts_[index];
    switch (buffer.place) {
      case Buffer::Place::Argument:
        if (buffer.is_written) {
          require_writable(tensor_of(slots[buffer.slot]));
        }
        start = tensor_of(slots[buffer.slot]).data();
        break;
      case Buffer::Place::Constant:
        start = tensor_of(buffer.constant).data();
        break;
      case Buffer::Place::Literal:  // No launch writes to one.
        start = reinterpret_cast<std::byte*>(
            const_cast<std::complex<double>*>(&plan.literals[buffer.offset]));
        break;
      case Buffer::Place::Size:
        start = reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(&sizes_[buffer.offset]));
        break;
      case Buffer::Place::Number:
        start = arena_->data + sizes_[buffer.offset];
        store_element(buffer.dtype, start, slots[buffer.slot]);
        break;
      case Buffer::Place::Arena:
        start = (buffer.device == Device::CPU ? arena_ : gpu_arena_)->data + sizes_[buffer.offset];
        break;
      case Buffer::Place::Result:
        results_.resize(index + 1);  // Results are among the first buffers.
        results_[index] = buffer.device == Device::CPU
                              ? charged(pool_.allocate(sizes_[buffer.bytes]), sizes_[buffer.bytes])
                              : allocate_storage(sizes_[buffer.bytes], buffer.device);
        start = results_[index]->data;
        break;
    }
  }
}

Value PlanRunner::build(const Plan::Product& product, const Plan& plan, const Value* slots) const {
  if (product.kind == Value::Kind::Opaque) {
    return make_composite(composite_kind(slots[product.items[0]].to_int()),
                          to_shape(slots[product.items[1]]), slots[product.items[2]]);
  }
  if (product.kind != Value::Kind::Tensor) {
    std::vector<Value> items = take_items(product.items.size());
    for (const Slot item : product.items) {
      items.push_back(slots[item]);
    }
    return product.kind == Value::Kind::List ? Value::list(std::move(items))
                                             : Value::tuple(std::move(items));
  }

  const Buffer& buffer = plan.buffers[product.buffer];
  auto tensor = charged(make_recycled<TensorImpl>());
  tensor->dtype = product.dtype;
  const std::size_t rank = product.dims.size() / 2;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    tensor->sizes.push_back(sizes_[product.dims[axis]]);
    tensor->strides.push_back(sizes_[product.dims[rank + axis]]);
  }
  tensor->offset = sizes_[product.offset];
  tensor->is_number = product.is_number;
  if (buffer.place == Buffer::Place::Result) {
    tensor->storage = results_[product.buffer];
  } else {
    const TensorImpl& base =
        tensor_of(buffer.slot == no_slot ? buffer.constant : slots[buffer.slot]);
    tensor->storage = base.storage;
    tensor->offset += base.offset * element_size(base.dtype) / element_size(product.dtype);
  }
  tensor->device = tensor->storage->device;
  return Tensor(std::move(tensor));
}

void PlanRunner::launch(const Plan& plan) {
  const Budget* const budget = Budget::current();
  for (const Plan::Launch& launch : plan.launches) {
    if (budget != nullptr) {
      budget->check_deadline();
    }
    addresses_.resize(std::max(addresses_.size(), launch.addresses.size()));
    parameters_.resize(std::max(parameters_.size(), launch.parameters.size()));
    std::ranges::transform(launch.addresses, addresses_.begin(), [&](const Plan::Address& address) {
      return starts_[address.buffer] + sizes_[address.bytes];
    });
    std::ranges::transform(launch.parameters, parameters_.begin(),
                           [&](SizeRef size) { return sizes_[size]; });
    launch.code->run(addresses_.data(), parameters_.data());
  }
}

void PlanRunner::run(const Plan& plan, Value* slots, bool launches) {
  const auto release_results = llvm::make_scope_exit([&] {
    results_.clear();
    gpu_arena_.reset();
  });
  for (const Slot slot : plan.seeds) {
    slots[slot] = next_seed();
  }
  std::optional<Charge> temporaries;
  if (Budget::current() != nullptr) {
    temporaries.emplace(sizes_[plan.arena_bytes[0]]);
  }

  bind_buffers(plan, slots);
  try {
    if (launches) {
      launch(plan);
    }
  } catch (const FailedCheck& failure) {
    throw error_of(failure, sizes_);
  }
  for (const Plan::Product& product : plan.products) {
    slots[product.slot] = build(product, plan, slots);
  }
}

}  // namespace taper
