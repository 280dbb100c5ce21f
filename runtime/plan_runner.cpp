#include "runtime/plan_runner.h"

#include <llvm/ADT/ScopeExit.h>

#include "core/budget.h"
#include "core/device.h"
#include "core/recycling.h"

namespace taper {
namespace {

std::int64_t shift_in(const Value* slots, Slot shift) {
  return shift == no_slot ? 0 : ValueAccess::integer(slots[shift]);
}

}  // namespace

// SplitMix64.
std::uint64_t PlanRunner::next_seed() {
  std::uint64_t bits = random_state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

void PlanRunner::trim() {
  constexpr std::int64_t max_idle_arena_bytes = std::int64_t{256} << 20;
  if (arena_ && arena_->bytes > max_idle_arena_bytes) {
    arena_.reset();
  }
}

void PlanRunner::bind_buffers(const Plan& plan, const Value* slots) {
  if (!arena_ || arena_->bytes < plan.arena_bytes) {
    arena_.reset();
    arena_ = allocate_storage(plan.arena_bytes);
  }
  if (plan.gpu_arena_bytes > 0) {
    gpu_arena_ = allocate_storage(plan.gpu_arena_bytes, Device::CUDA);
  }
  starts_.resize(plan.buffers.size());

  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    std::byte*& start = starts_[index];
    switch (buffer.place) {
      case Buffer::Place::Argument:
        start = tensor_of(slots[buffer.slot]).data();
        break;
      case Buffer::Place::Constant:
        start = tensor_of(buffer.constant).data();
        break;
      case Buffer::Place::Literal:  // No launch writes to one.
        start = reinterpret_cast<std::byte*>(
            const_cast<std::complex<double>*>(&plan.literals[buffer.offset]));
        break;
      case Buffer::Place::Number:
        start = arena_->data + buffer.offset;
        store_element(buffer.dtype, start, slots[buffer.slot]);
        break;
      case Buffer::Place::Arena:
        start = (buffer.device == Device::CPU ? arena_ : gpu_arena_)->data + buffer.offset;
        break;
      case Buffer::Place::Result:
        results_.resize(index + 1);  // Results are among the first buffers.
        results_[index] = buffer.device == Device::CPU
                              ? charged(pool_.allocate(buffer.bytes), buffer.bytes)
                              : allocate_storage(buffer.bytes, buffer.device);
        start = results_[index]->data;
        break;
    }
  }
}

Value PlanRunner::build(const Product& product, const Plan& plan, const Value* slots) const {
  if (product.kind != Value::Kind::Tensor) {
    std::vector<Value> items = take_items(product.items.size());
    for (const Slot item : product.items) {
      items.push_back(slots[item]);
    }
    return product.kind == Value::Kind::List ? Value::list(std::move(items))
                                             : Value::tuple(std::move(items));
  }

  const View& view = product.view;
  const Buffer& buffer = plan.buffers[view.step];
  auto tensor = charged(make_recycled<TensorImpl>(TensorImpl{view}));
  tensor->offset = view.offset + shift_in(slots, view.shift);
  tensor->is_number = product.is_number;
  if (buffer.place == Buffer::Place::Result) {
    tensor->storage = results_[view.step];
  } else {
    const TensorImpl& base =
        tensor_of(buffer.slot == no_slot ? buffer.constant : slots[buffer.slot]);
    tensor->storage = base.storage;
    tensor->offset += base.offset * element_size(base.dtype) / element_size(view.dtype);
  }
  tensor->device = tensor->storage->device;
  return Tensor(std::move(tensor));
}

void PlanRunner::run(const Plan& plan, Value* slots) {
  const auto release_results = llvm::make_scope_exit([&] {
    results_.clear();
    gpu_arena_.reset();
  });
  for (const Slot slot : plan.seeds) {
    slots[slot] = next_seed();
  }
  const Budget* const budget = Budget::current();
  std::optional<Charge> temporaries;
  if (budget != nullptr) {
    temporaries.emplace(plan.arena_bytes);
  }
  bind_buffers(plan, slots);

  for (const Launch& launch : plan.launches) {
    if (budget != nullptr) {
      budget->check_deadline();
    }
    addresses_.clear();
    for (const Address& address : launch.addresses) {
      addresses_.push_back(starts_[address.buffer] + address.bytes +
                           (shift_in(slots, address.shift) * address.shift_size));
    }
    launch.run(addresses_.data());
  }

  for (const Product& product : plan.products) {
    slots[product.slot] = build(product, plan, slots);
  }
}

}  // namespace taper
