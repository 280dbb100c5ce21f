#include "planner/plan.h"

#include <numeric>
#include <optional>
#include <utility>

#include "core/dtype.h"
#include "core/tensor.h"
#include "core/value.h"
#include "planner/arena.h"

namespace taper {
namespace {

using Place = Buffer::Place;

class PlanAssembler {
 public:
  PlanAssembler(Extraction& source, Plan& plan)
      : steps_(source.trace.steps), sizes_(source.sizes), plan_(plan), buffer_of_(steps_.size()) {}

  void add(const Product& product) {
    Plan::Product& added =
        plan_.products.emplace_back(Plan::Product{product.slot, product.kind, product.items});
    if (product.kind == Value::Kind::Tensor) {
      const View& view = product.view;
      added.buffer = buffer_of(view.step, /*is_returned=*/true);
      added.dtype = view.dtype;
      added.is_number = product.is_number;
      added.offset = sizes_.ref(view.offset);
      for (const Size dim : llvm::concat<const Size>(view.sizes, view.strides)) {
        added.dims.push_back(sizes_.ref(dim));
      }
    }
  }

  void add(const Launch& launch) {
    Plan::Launch& added = plan_.launches.emplace_back(Plan::Launch{launch.code});
    for (const Address& address : launch.addresses) {
      added.addresses.push_back(
          {buffer_of(address.step, /*is_returned=*/false), sizes_.ref(address.bytes)});
    }
    for (const Size parameter : launch.parameters) {
      added.parameters.push_back(sizes_.ref(parameter));
    }
  }

  void mark_written() {
    for (const Step& step : steps_) {
      if (const auto buffer = step.is_write() ? buffer_of_[step.operands[0].step] : std::nullopt) {
        plan_.buffers[*buffer].is_written = true;
      }
    }
  }

  void lay_out_arena(Device device) {
    ArenaLayout arena;
    std::vector<std::optional<ArenaLayout::Block>> blocks(plan_.buffers.size());
    std::vector<std::size_t> uses_left(plan_.buffers.size());
    const auto is_in = [&](std::uint32_t buffer, Place place) {
      return plan_.buffers[buffer].place == place && plan_.buffers[buffer].device == device;
    };
    for (const Plan::Launch& launch : plan_.launches) {
      for (const auto [buffer, bytes] : launch.addresses) {
        if (uses_left[buffer]++ == 0 && is_in(buffer, Place::Number)) {
          blocks[buffer] = arena.allocate(bytes_[buffer]);
        }
      }
    }
    for (const Plan::Launch& launch : plan_.launches) {
      for (const auto [buffer, bytes] : launch.addresses) {
        if (is_in(buffer, Place::Arena) && !blocks[buffer]) {
          blocks[buffer] = arena.allocate(bytes_[buffer]);
        }
      }
      for (const auto [buffer, bytes] : launch.addresses) {
        if (is_in(buffer, Place::Arena) && --uses_left[buffer] == 0) {
          arena.release(*blocks[buffer]);
        }
      }
    }

    const std::vector<SizeRef> offsets = arena.finish(sizes_);
    for (auto&& [buffer, block] : llvm::zip(plan_.buffers, blocks)) {
      buffer.offset = block ? offsets[*block] : buffer.offset;
    }
    plan_.arena_bytes.at(static_cast<std::size_t>(device)) = offsets.back();
  }

 private:
  std::uint32_t buffer_of(StepId id, bool is_returned) {
    if (!buffer_of_[id]) {
      const Step& step = steps_[id];
      buffer_of_[id] = static_cast<std::uint32_t>(plan_.buffers.size());
      plan_.buffers.push_back(buffer_for(step, is_returned));
      plan_.buffers.back().bytes =
          sizes_.ref(bytes_.emplace_back(step.layout.numel() * element_size(step.layout.dtype)));
    }
    return *buffer_of_[id];
  }

  Buffer buffer_for(const Step& step, bool is_returned) {
    const DType dtype = step.layout.dtype;
    if (step.kind == StepKind::Input) {
      return {.place = step.slot == no_slot ? Place::Constant : Place::Argument,
              .dtype = dtype,
              .slot = step.slot,
              .constant = step.value};
    }
    if (step.kind != StepKind::Number) {
      return {.place = is_returned ? Place::Result : Place::Arena,
              .dtype = dtype,
              .device = step.device};
    }
    if (step.slot != no_slot) {
      return {Place::Number, dtype, step.slot};
    }
    if (step.size) {
      return {Place::Size, dtype, no_slot, sizes_.ref(*step.size)};
    }
    store_element(dtype, reinterpret_cast<std::byte*>(&plan_.literals.emplace_back()), step.value);
    return {Place::Literal, dtype, no_slot, static_cast<SizeRef>(plan_.literals.size() - 1)};
  }

  const std::vector<Step>& steps_;
  SizeProgramBuilder& sizes_;
  Plan& plan_;
  std::vector<std::optional<std::uint32_t>> buffer_of_;  // By step.
  std::vector<Size> bytes_;                              // By buffer.
};

template <typename Items>
std::size_t bytes_of_items(const Items& items) {
  return items.size() * sizeof(items[0]);
}

}  // namespace

std::size_t Plan::footprint() const {
  constexpr std::size_t code_bytes = 384;
  std::size_t bytes = sizeof(Plan) + bytes_of_items(host.instructions) +
                      bytes_of_items(host.constants) + bytes_of_items(sizes.dims) +
                      bytes_of_items(sizes.table) + bytes_of_items(sizes.instructions) +
                      (2 * bytes_of_items(sizes.guards)) + bytes_of_items(buffers) +
                      bytes_of_items(products);
  for (const Launch& launch : launches) {
    bytes += code_bytes + bytes_of_items(launch.addresses) + bytes_of_items(launch.parameters);
  }
  for (const Buffer& buffer : buffers) {
    // A weight is the graph's, but a constant that planning computed is the plan's alone.
    const bool is_owned = buffer.place == Place::Constant &&
                          ValueAccess::use_count(buffer.constant) == 1 &&
                          tensor_of(buffer.constant).storage.use_count() == 1;
    bytes += is_owned ? sizes.table[buffer.bytes] : 0;
  }
  return bytes;
}

std::size_t Plan::held_bytes() const {
  return std::transform_reduce(launches.begin(), launches.end(), std::size_t{0}, std::plus(),
                               [](const Launch& launch) { return launch.code->held_bytes(); });
}

Plan assemble_plan(Extraction source, llvm::ArrayRef<Launch> launches) {
  Plan plan{.host = std::move(source.host),
            .seeds = std::move(source.seeds),
            .outputs = std::move(source.outputs)};
  source.sizes.add_guards(*source.trace.algebra);

  // Products go first, so that the results are among the first buffers.
  PlanAssembler assembler(source, plan);
  for (const Product& product : source.trace.products) {
    assembler.add(product);
  }
  for (const Launch& launch : launches) {
    assembler.add(launch);
  }
  assembler.mark_written();
  assembler.lay_out_arena(Device::CPU);
  assembler.lay_out_arena(Device::CUDA);
  plan.sizes = std::move(source.sizes).finish();
  return plan;
}

}  // namespace taper
