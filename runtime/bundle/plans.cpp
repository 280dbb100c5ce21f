// Transfers plans, and the code that they launch.

#include "backends/cpu/launch.h"
#include "backends/library/library.h"
#include "core/error.h"
#include "runtime/bundle/variant.h"

namespace taper::bundle {

void transfer(Stream& stream, cpu::Image& image) {
  stream(image.bytes, image.entry, image.imports);
}

// Launches share a kernel, which is loaded once.
void transfer(Stream& stream, cpu::LoadedCode& code) {
  std::shared_ptr<const void> loaded = code.image;
  stream.shared(loaded, [&] {
    cpu::Image image = stream.pass(code.image ? *code.image : cpu::Image());
    if (stream.is_reading()) {
      loaded = std::make_shared<const cpu::LoadedCode>(cpu::load_image(std::move(image)));
    }
  });
  if (stream.is_reading()) {
    code = *static_cast<const cpu::LoadedCode*>(loaded.get());
  }
}

void transfer(Stream& stream, StepDetails& details) {
  stream(details.site, details.message, details.bound, details.callee, details.arguments);
}

void transfer(Stream& stream, cpu::Cutting::Loop& loop) {
  stream(loop.axis, loop.grain);
}

void transfer(Stream& stream, cpu::Cutting& cutting) {
  stream(cutting.layout.axis_count, cutting.access_count, cutting.loops, cutting.is_tiled,
         cutting.unit_work, cutting.varying, cutting.parts, cutting.partial_results);
}

void transfer(Stream& stream, cpu::KernelData::Check& check) {
  stream(check.expr, check.dtype, check.details);
}

void transfer(Stream& stream, cpu::KernelData::Copy& copy) {
  stream(copy.access, copy.across, copy.address, copy.element_size);
}

void transfer(Stream& stream, cpu::KernelData& data) {
  stream(data.code, data.cutting, data.checks, data.copies, data.address_count, data.column_axis);
}

void transfer(Stream& stream, cpu::EpilogueData& data) {
  stream(data.axes.access, data.axes.columns, data.axes.rows, data.axes.keeps_result, data.code,
         data.layout.axis_count, data.access_count, data.address_count, data.result_address);
}

void transfer(Stream& stream, cpu::ProductData& data) {
  stream(data.details, data.result, data.forms, data.epilogue);
}

void transfer(Stream& stream, RoutineData& data) {
  stream(data.details, data.layouts, data.example);
}

void transfer(Stream& stream, HostProgram::Instruction& instruction) {
  stream(instruction.kind, instruction.op, instruction.arguments, instruction.results);
}

void transfer(Stream& stream, SizeProgram::Instruction& instruction) {
  stream(instruction.operation, instruction.result, instruction.left, instruction.right);
}

void transfer(Stream& stream, Buffer& buffer) {
  stream(buffer.place, buffer.dtype, buffer.slot, buffer.offset, buffer.bytes, buffer.constant,
         buffer.is_written);
}

void transfer(Stream& stream, Plan::Address& address) {
  stream(address.buffer, address.bytes);
}

// Its code follows the plan.
void transfer(Stream& stream, Plan::Launch& launch) {
  stream(launch.addresses, launch.parameters);
}

void transfer(Stream& stream, Plan::Product& product) {
  stream(product.slot, product.kind, product.items, product.buffer, product.dtype,
         product.is_number, product.offset, product.dims);
}

void transfer(Stream& stream, Plan& plan) {
  stream(plan.host.slot_count, plan.host.constants, plan.host.instructions, plan.sizes.dims,
         plan.sizes.table, plan.sizes.instructions, plan.sizes.guards, plan.seeds, plan.outputs,
         plan.buffers, plan.literals, plan.launches, plan.products, plan.arena_bytes[0],
         plan.arena_bytes[1]);
}

void transfer(Stream& stream, Recording::Mark& mark) {
  stream(mark.change, mark.source, mark.output, mark.base, mark.gradient, mark.is_cut,
         mark.retains);
}

void transfer(Stream& stream, Recording& recording) {
  stream(recording.is_enabled, recording.marks, recording.leaf_count, recording.output_count,
         recording.is_read, recording.is_written, recording.spends);
}

void transfer(Stream& stream, PackedWeights::Entry& entry) {
  stream(entry.source, entry.offset, entry.format, entry.packed);
}

void transfer(Stream& stream, ArgumentRanges::Shapes& shapes) {
  stream(shapes.least, shapes.most);
}

void transfer(Stream& stream, ArgumentRanges& ranges) {
  stream(ranges.arguments);
}

void transfer(Stream& stream, Entry& entry) {
  stream(entry.signature, entry.graph, entry.gradients, entry.ranges);
}

void transfer(Stream& stream, Derivative::Source& source) {
  stream(source.kind, source.index);
}

void transfer(Stream& stream, Derivative& derivative) {
  derivative.function = {std::shared_ptr<void>(), stream.pass(derivative.function.get())};
  stream(derivative.sources);
}

namespace {

void transfer_code(Stream& stream, std::shared_ptr<const Code>& code,
                   const cpu::ProductSettings& settings) {
  const auto* kernel = dynamic_cast<const cpu::KernelData*>(code.get());
  const auto* product = dynamic_cast<const cpu::ProductData*>(code.get());
  const auto* routine = dynamic_cast<const RoutineData*>(code.get());
  if (!stream.is_reading()) {
    stream(kernel != nullptr, product != nullptr);
    kernel != nullptr    ? stream(*kernel)
    : product != nullptr ? stream(*product)
    : routine != nullptr ? stream(*routine)
                         : fail(ErrorKind::Unsupported, "a bundle holds code for the CPU only");
    return;
  }
  const auto [is_kernel, is_product] = stream.pass(std::pair<bool, bool>());
  if (is_kernel) {
    cpu::KernelData data = stream.pass(cpu::KernelData());
    data.cutting.max_threads = settings.threads;
    code = cpu::code_of(std::move(data));
  } else if (is_product) {
    code = cpu::code_of(stream.pass(cpu::ProductData()), settings);
  } else {
    const RoutineData data = stream.pass(RoutineData());
    code = code_of(data, preparing(*data.details, settings.threads));
  }
}

// Addresses and registers are not the same once they have been read.
void transfer_plan(Stream& stream, StoredPlan& stored, Region::Key region,
                   const cpu::ProductSettings& settings) {
  RegionPlan plan = stored.plan ? *stored.plan : RegionPlan();
  const auto set_addresses = [&] {
    plan.form[0] = stream.is_reading() ? reinterpret_cast<std::intptr_t>(region.first) : 0;
    for (const auto& [position, weight] : stored.weights) {
      plan.form[position] =
          stream.is_reading() ? reinterpret_cast<std::intptr_t>(identity_of(weight)) : 0;
    }
  };
  if (!stream.is_reading()) {
    set_addresses();
    for (Register& output : plan.outputs) {
      output = stream.value_numbers.at(&region.first->graph()).at(output);
    }
  }
  stream(plan.plan, plan.form, plan.node_count, plan.recording, plan.outputs, stored.weights);
  for (Plan::Launch& launch : plan.plan.launches) {
    transfer_code(stream, launch.code, settings);
  }
  if (stream.is_reading()) {
    set_addresses();
    stored.plan = std::make_shared<const RegionPlan>(std::move(plan));
  }
}

}  // namespace

void transfer(Stream& stream, Variant& variant, const cpu::ProductSettings& settings) {
  stream(variant.entries, variant.state, variant.answers.decompositions,
         variant.answers.derivatives, variant.answers.functions);
  for (const PackedWeights::Entry& entry : stream.pass(settings.weights.entries())) {
    settings.weights.add(entry);
  }
  const auto keys = llvm::make_first_range(variant.regions);
  for (const Region::Key& key : stream.pass(std::vector<Region::Key>(keys.begin(), keys.end()))) {
    StoredRegion& region = variant.regions[key];
    stream(region.varying_lists);
    region.plans.resize(stream.pass(region.plans.size()));
    for (StoredPlan& plan : region.plans) {
      transfer_plan(stream, plan, key, settings);
    }
  }
}

}  // namespace taper::bundle
