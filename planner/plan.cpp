#include "planner/plan.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include <llvm/Support/MathExtras.h>

#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

using Place = Buffer::Place;

// Hands out ranges of the arena, lowest first.
class ArenaLayout {
 public:
  std::int64_t size() const { return size_; }

  std::int64_t allocate(std::int64_t bytes) {
    const auto fits = [&](const auto& gap) {
      return gap.second - gap.first >= padded(bytes) || gap.second == size_;
    };
    std::int64_t begin = size_;
    if (const auto gap = std::ranges::find_if(gaps_, fits); gap != gaps_.end()) {
      begin = gap->first;
      if (begin + padded(bytes) < gap->second) {
        gaps_[begin + padded(bytes)] = gap->second;
      }
      gaps_.erase(gap);
    }
    if (bytes > (std::int64_t{1} << 62) - begin) {
      fail(ErrorKind::Resource, "out of memory: cannot allocate {} bytes", bytes);
    }
    size_ = std::max(size_, begin + padded(bytes));
    return begin;
  }

  void release(std::int64_t begin, std::int64_t bytes) {
    std::int64_t end = begin + padded(bytes);
    if (const auto after = gaps_.find(end); after != gaps_.end()) {
      end = after->second;
      gaps_.erase(after);
    }
    const auto next = gaps_.lower_bound(begin);
    const bool joins_previous = next != gaps_.begin() && std::prev(next)->second == begin;
    gaps_[joins_previous ? std::prev(next)->first : begin] = end;
  }

 private:
  // Whole cache lines, so that vectors are aligned.
  static std::int64_t padded(std::int64_t bytes) {
    return static_cast<std::int64_t>(llvm::alignTo(std::max<std::int64_t>(bytes, 1), 64));
  }

  std::map<std::int64_t, std::int64_t> gaps_;  // From begin to end.
  std::int64_t size_ = 0;
};

Buffer buffer_for(const Step& step, bool is_returned, Plan& plan) {
  const DType dtype = step.layout.dtype;
  const std::int64_t bytes = step.layout.numel() * element_size(dtype);
  if (step.kind == StepKind::Input) {
    return {step.slot == no_slot ? Place::Constant : Place::Argument,
            dtype,
            step.slot,
            0,
            bytes,
            step.value};
  }
  if (step.kind != StepKind::Number) {
    return {is_returned ? Place::Result : Place::Arena, dtype, no_slot, 0, bytes, {}, step.device};
  }
  if (step.slot != no_slot) {
    return {Place::Number, dtype, step.slot, 0, bytes};
  }
  store_element(dtype, reinterpret_cast<std::byte*>(&plan.literals.emplace_back()), step.value);
  return {Place::Literal, dtype, no_slot, std::ssize(plan.literals) - 1, bytes};
}

void lay_out_arena(Plan& plan) {
  std::vector<std::size_t> uses_left(plan.buffers.size());
  for (const Launch& launch : plan.launches) {
    for (const Address& address : launch.addresses) {
      ++uses_left[address.buffer];
    }
  }

  ArenaLayout on_cpu;
  ArenaLayout on_gpu;
  const auto arena_of = [&](const Buffer& buffer) -> ArenaLayout& {
    return buffer.device == Device::CPU ? on_cpu : on_gpu;
  };
  for (Buffer& buffer : plan.buffers) {
    if (buffer.place == Place::Number) {
      buffer.offset = arena_of(buffer).allocate(buffer.bytes);
    }
  }

  std::vector<bool> is_placed(plan.buffers.size());
  for (const Launch& launch : plan.launches) {
    for (const Address& address : launch.addresses) {
      Buffer& buffer = plan.buffers[address.buffer];
      if (buffer.place == Place::Arena && !is_placed[address.buffer]) {
        buffer.offset = arena_of(buffer).allocate(buffer.bytes);
        is_placed[address.buffer] = true;
      }
    }
    for (const Address& address : launch.addresses) {
      const Buffer& buffer = plan.buffers[address.buffer];
      if (buffer.place == Place::Arena && --uses_left[address.buffer] == 0) {
        arena_of(buffer).release(buffer.offset, buffer.bytes);
      }
    }
  }
  plan.arena_bytes = on_cpu.size();
  plan.gpu_arena_bytes = on_gpu.size();
}

}  // namespace

Address address_of(const View& view) {
  const std::int64_t size = element_size(view.dtype);
  return {view.step, view.offset * size, view.shift, size};
}

std::size_t Plan::footprint() const {
  constexpr std::size_t launcher_bytes = 512;
  std::size_t bytes = sizeof(Plan) + (host.instructions.size() * sizeof(HostProgram::Instruction)) +
                      (host.constants.size() * sizeof(host.constants[0])) +
                      (buffers.size() * sizeof(Buffer)) + (products.size() * sizeof(Product));
  for (const Launch& launch : launches) {
    bytes += launcher_bytes + (launch.addresses.size() * sizeof(Address));
  }
  for (const Buffer& buffer : buffers) {
    // A weight is the graph's, but a constant that planning computed is the plan's alone.
    const bool is_owned = buffer.place == Place::Constant &&
                          ValueAccess::use_count(buffer.constant) == 1 &&
                          tensor_of(buffer.constant).storage.use_count() == 1;
    bytes += is_owned ? buffer.bytes : 0;
  }
  return bytes;
}

std::size_t Plan::held_bytes() const {
  return std::transform_reduce(launches.begin(), launches.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&Launch::held_bytes));
}

Plan assign_memory(Trace trace, std::vector<Launch> launches) {
  Plan plan{.host = std::move(trace.host),
            .seeds = std::move(trace.seeds),
            .launches = std::move(launches),
            .products = std::move(trace.products)};

  constexpr std::uint32_t unassigned = ~0U;
  std::vector<std::uint32_t> buffer_of(trace.steps.size(), unassigned);
  const auto renumber = [&](std::uint32_t& step, bool is_returned) {
    if (buffer_of[step] == unassigned) {
      buffer_of[step] = static_cast<std::uint32_t>(plan.buffers.size());
      plan.buffers.push_back(buffer_for(trace.steps[step], is_returned, plan));
    }
    step = buffer_of[step];
  };

  for (Product& product : plan.products) {
    if (product.kind == Value::Kind::Tensor) {
      renumber(product.view.step, /*is_returned=*/true);
    }
  }
  for (Launch& launch : plan.launches) {
    for (Address& address : launch.addresses) {
      renumber(address.buffer, /*is_returned=*/false);
    }
  }
  lay_out_arena(plan);
  return plan;
}

}  // namespace taper
