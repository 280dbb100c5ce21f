#include "planner/extraction.h"

#include <optional>
#include <utility>

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/dtype.h"
#include "core/stack.h"
#include "core/value.h"
#include "planner/host_slots.h"
#include "planner/versions.h"
#include "trace/broadcasting.h"
#include "trace/primitive_rules.h"

namespace taper {
namespace {

using Views = llvm::SmallVector<View, 2>;

View broadcast_view(const View& view, SizesRef sizes) {
  return {broadcast_to(view, sizes), view.step, view.offset};
}

Size size_in(const ir::Value* value) {
  const Value* constant = ir::constant_of(value);
  return constant != nullptr ? constant->to_int() : value->size->simplified();
}

// One int or a list of them.
Shape dims_in(const ir::Value* value) {
  const Value& constant = *ir::constant_of(value);
  return is_sequence(constant) ? to_shape(constant) : Shape{constant.to_int()};
}

const std::string& text_in(const ir::Value* value) {
  return ir::constant_of(value)->to_string();
}

class Extractor {
 public:
  Extractor(const ir::Graph& graph, const Assumptions& assumptions, const Signature& signature,
            const Machines& machines, Extraction& result)
      : result_(result),
        slots_(graph, assumptions, result.host, result.sizes),
        versions_(result.trace),
        windows_(graph.value_count()),
        product_slots_(graph.value_count(), no_slot) {
    for (const auto [tensor, leader] : llvm::zip(signature.tensors, signature.overlap)) {
      leaders_[tensor] = leader;
    }
    for (const ir::Node& node : graph.body()) {
      pins_ |= is_tensor_operator(node) &&
               !machines.on(*node.output()->type.facts().device).traits().takes_varying_sizes;
    }
    for (const TensorImpl* tensor : signature.tensors) {
      pins_ |= !machines.on(tensor->device).traits().takes_varying_sizes;
    }
  }

  void add(const ir::Node& node) {
    node_ = &node;
    versions_.location = &node.location;
    versions_.device = *node.output()->type.facts().device;
    const Operator& op = operator_of(node);
    if (op.library_call != nullptr) {
      return add_call();
    }
    switch (op.primitive->opcode) {
      case Opcode::View:
      case Opcode::Reinterpret:
        return add_view(op.primitive->opcode);
      case Opcode::Copy:
        return versions_.write(window(node.input(0)),
                               broadcast_view(operand(1), window(node.input(0)).layout.sizes));
      case Opcode::Scatter:
        return add_scatter();
      default:
        windows_[node.output()->id()] =
            versions_.own(compute(op.primitive->opcode, layout_of(node.output())));
    }
  }

  // The slot in which a run leaves the value.
  Slot produce(const ir::Value* value) {
    check_stack();
    const ir::Node* node = value->node();
    const bool is_list = node != nullptr && node->kind == ir::NodeKind::ListConstruct;
    const bool is_tuple = node != nullptr && node->kind == ir::NodeKind::TupleConstruct;
    const bool is_composite = node != nullptr && symbol_of(*node) == "prims::wrap"_symbol;
    if (!is_list && !is_tuple && !is_composite && (node == nullptr || !is_tensor_operator(*node))) {
      return slots_.of(value);
    }
    Slot& slot = product_slots_[value->id()];
    if (slot != no_slot) {
      return slot;
    }

    Product product{slot = slots_.add(), is_list        ? Value::Kind::List
                                         : is_tuple     ? Value::Kind::Tuple
                                         : is_composite ? Value::Kind::Opaque
                                                        : Value::Kind::Tensor};
    if (product.kind == Value::Kind::Tensor) {
      product.view = versions_.settle(window(value));
      product.is_number = value->type.facts().is_number;
    } else {
      for (const ir::Value* item : node->inputs()) {
        product.items.push_back(produce(item));
      }
    }
    return result_.trace.products.emplace_back(std::move(product)).slot;
  }

 private:
  SizedLayout layout_of(const ir::Value* value) const {
    const SizedLayout layout = *value->type.facts().layout();
    return pins_ ? sized(layout.pin()) : layout.simplified();
  }

  // An argument or a constant gets its step when it is first used.
  const Window& window(const ir::Value* value) {
    std::optional<Window>& known = windows_[value->id()];
    if (known) {
      return *known;
    }
    const llvm::SaveAndRestore there(versions_.device, *value->type.facts().device);
    const Value* constant = ir::constant_of(value);
    const View view = versions_.add({.kind = StepKind::Input,
                                     .layout = layout_of(value),
                                     .slot = constant != nullptr ? no_slot : slots_.of(value),
                                     .value = constant != nullptr ? *constant : Value()});
    if (constant == nullptr && !leaders_.empty()) {
      const std::uint32_t leader = leaders_.lookup(&tensor_of(*slots_.example(value)));
      result_.trace.steps[view.step].memory =
          memories_.try_emplace(leader, view.step).first->second;
    }
    return *(known = versions_.own(view));
  }

  View operand(std::size_t index) { return versions_.read(window(node_->input(index))); }

  Views operands(std::size_t index) {
    Views views;
    for (const ir::Value* item : node_->input(index)->node()->inputs()) {
      views.push_back(versions_.read(window(item)));
    }
    return views;
  }

  std::shared_ptr<StepDetails> details() const {
    return std::make_shared<StepDetails>(StepDetails{{node_->location, node_->schema->name}});
  }

  View number(Size size) {
    return versions_.add(
        size.is_constant()
            ? Step{.kind = StepKind::Number, .layout = {DType::Int64}, .value = size.example()}
            : Step{.kind = StepKind::Number, .layout = {DType::Int64}, .size = size});
  }

  View elementwise(Opcode opcode, SizedLayout layout, Views operands,
                   std::shared_ptr<const StepDetails> details = {}) {
    for (View& operand : operands) {
      operand = broadcast_view(operand, layout.sizes);
    }
    return versions_.add({.kind = StepKind::Elementwise,
                          .layout = std::move(layout),
                          .operands = std::move(operands),
                          .opcode = opcode,
                          .details = std::move(details)});
  }

  static SizedLayout like(const SizedLayout& layout, DType dtype) {
    return layout_like(dtype, layout.sizes, layout);
  }

  View check(const View& condition, const View& value, SizedLayout layout, std::string message,
             std::optional<Size> bound = {}) {
    const std::shared_ptr<StepDetails> site = details();
    site->message = std::move(message);
    site->bound = bound ? std::optional(result_.sizes.ref(*bound)) : std::nullopt;
    return elementwise(Opcode::Check, std::move(layout), {condition, value}, site);
  }

  View compute(Opcode opcode, const SizedLayout& layout) {
    switch (opcode) {
      case Opcode::Number: {
        const ir::Value* source = node_->input(0);
        if (const Value* constant = ir::constant_of(source)) {
          return versions_.add({.kind = StepKind::Number, .layout = layout, .value = *constant});
        }
        return source->size
                   ? number(size_in(source))
                   : versions_.add(
                         {.kind = StepKind::Number, .layout = layout, .slot = slots_.of(source)});
      }
      case Opcode::Seed:
        return versions_.add({.kind = StepKind::Number,
                              .layout = layout,
                              .slot = result_.seeds.emplace_back(slots_.add())});
      case Opcode::Empty:
      case Opcode::Iota:
        return versions_.add({opcode == Opcode::Empty ? StepKind::Empty : StepKind::Iota, layout});
      case Opcode::Convert:
      case Opcode::Contiguous:
        return elementwise(Opcode::Convert, layout, {operand(0)});
      case Opcode::Check:
        return check(operand(0), operand(1), layout, text_in(node_->input(2)));
      case Opcode::Transfer:
        return transfer(layout);
      case Opcode::Concatenate:
        return concatenate(layout);
      case Opcode::Reduce:
      case Opcode::Scan:
        return accumulate(opcode == Opcode::Reduce ? StepKind::Reduce : StepKind::Scan, layout);
      case Opcode::Gather:
        return versions_.add(indexing_step(StepKind::Gather, operand(0), operands(2), {}));
      default:
        return arithmetic(opcode, layout);
    }
  }

  View arithmetic(Opcode opcode, const SizedLayout& layout) {
    Views views;
    for (std::size_t index = 0; index < node_->inputs().size(); ++index) {
      views.push_back(operand(index));
    }
    if ((opcode == Opcode::Div || opcode == Opcode::Rem) && !is_floating(layout.dtype)) {
      const View zero = elementwise(Opcode::Convert, {layout.dtype}, {number(0)});
      const View is_nonzero =
          elementwise(Opcode::Ne, like(views[1], DType::Bool), {views[1], zero});
      views[1] = check(is_nonzero, views[1], like(views[1], layout.dtype),
                       "ZeroDivisionError: integer division by zero");
    }
    return elementwise(opcode, layout, std::move(views));
  }

  View transfer(const SizedLayout& layout) {
    View source = operand(0);
    if (versions_.device == Device::CUDA && source.rank() == 0) {
      return versions_.copy(source);  // It goes to the GPU as a kernel's argument.
    }
    if (source.strides != layout.strides ||
        result_.trace.steps[source.step].device == versions_.device) {
      const llvm::SaveAndRestore there(versions_.device, *node_->input(0)->type.facts().device);
      source = elementwise(Opcode::Convert, layout, {source});
    }
    return versions_.add({StepKind::Transfer, layout, {source}});
  }

  View concatenate(const SizedLayout& layout) {
    const Shape dim = dims_in(node_->input(1));
    Views pieces = operands(0);
    llvm::erase_if(pieces, std::mem_fn(&View::is_empty));
    return versions_.add({StepKind::Concatenate, layout, std::move(pieces), Opcode::Copy, dim});
  }

  View accumulate(StepKind kind, const SizedLayout& layout) {
    const View source = operand(0);
    const Opcode combine = *combine_named(text_in(node_->input(2)));
    if (source.is_empty()) {
      const Value neutral = neutral_element(combine, source.dtype);
      const DType dtype = neutral.kind() == Value::Kind::Float ? DType::Float64 : DType::Int64;
      return elementwise(
          Opcode::Convert, layout,
          {versions_.add({.kind = StepKind::Number, .layout = {dtype}, .value = neutral})});
    }
    return versions_.add({kind, layout, {source}, combine, dims_in(node_->input(1))});
  }

  // Its operands are the base, which keeps its own sizes on the indexed dimensions, the checked
  // indices and `others`.
  Step indexing_step(StepKind kind, const View& base, const Views& indices, const Views& others) {
    const Shape dims = dims_in(node_->input(1));
    const auto alongside = llvm::concat<const View>(indices, others);
    const Sizes sizes =
        indexed_sizes(base, dims, std::vector<SizedLayout>(alongside.begin(), alongside.end()));

    View start = base;
    for (const std::int64_t dim : dims) {
      start.sizes[dim] = 1;
    }
    Step step{kind, contiguous_sized_layout(base.dtype, sizes), {broadcast_view(start, sizes)}};
    step.dims = dims;
    for (const auto& [dim, index] : llvm::zip(dims, indices)) {
      step.operands.front().sizes[dim] = base.sizes[dim];
      step.operands.front().strides[dim] = base.strides[dim];
      step.operands.push_back(broadcast_view(checked_index(index, dim, base.sizes[dim]), sizes));
    }
    for (const View& other : others) {
      step.operands.push_back(broadcast_view(other, sizes));
    }
    return step;
  }

  View checked_index(View index, std::int64_t dim, Size size) {
    for (auto&& [extent, stride] : llvm::zip(index.sizes, index.strides)) {
      extent = stride == 0 && extent != 0 ? 1 : extent;
    }
    const SizedLayout flags = like(index, DType::Bool);
    const View low = elementwise(Opcode::Le, flags, {number(0), index});
    const View high = elementwise(Opcode::Lt, flags, {index, number(size)});
    return check(elementwise(Opcode::And, flags, {low, high}), index, like(index, DType::Int64),
                 fmt::format("index {{}} is out of bounds for dimension {} with size {{}}", dim),
                 size);
  }

  void add_scatter() {
    const Views indices = operands(2);
    const View source = versions_.copy(operand(3));  // It may overlap the target.
    Step step = indexing_step(StepKind::Scatter, versions_.prepare_update(window(node_->input(0))),
                              indices, {source});
    step.opcode = *combine_named(text_in(node_->input(4)));
    versions_.add(std::move(step));
  }

  void add_view(Opcode opcode) {
    Window view = window(node_->input(0));
    const std::int64_t from = element_size(view.layout.dtype);
    if (opcode == Opcode::Reinterpret && versions_.device != Device::CPU) {
      versions_.settle(view);  // A kernel gets a number by value, and so cannot index its parts.
    }
    view.layout = layout_of(node_->output());
    view.offset = opcode == Opcode::View ? view.offset + size_in(node_->input(3))
                                         : view.offset * from / element_size(view.layout.dtype);
    windows_[node_->output()->id()] = std::move(view);
  }

  void add_call() {
    const std::shared_ptr<StepDetails> site = details();
    site->callee = &operator_of(*node_);
    Step call{.kind = StepKind::Call, .details = site};
    for (const auto [index, input] : llvm::enumerate(node_->inputs())) {
      if (!input->type.is(ir::TypeKind::Tensor)) {
        site->arguments.push_back(constant_in(input));
        continue;
      }
      // All that a call reads is on its device, but a number starts out on the CPU.
      const View view = operand(index);
      const bool is_there = result_.trace.steps[view.step].device == versions_.device;
      call.operands.push_back(is_there ? view : versions_.copy(view));
      site->arguments.emplace_back(make_tensor(call.operands.back().example(), nullptr));
    }
    const View whole_call = versions_.add(std::move(call));
    for (const ir::Value* output : node_->outputs()) {
      windows_[output->id()] =
          versions_.own(versions_.add({StepKind::CallResult, layout_of(output), {whole_call}}));
    }
  }

  // A list of strings, say, is built of constants.
  static Value constant_in(const ir::Value* value) {
    if (const Value* constant = ir::constant_of(value)) {
      return *constant;
    }
    const auto items = llvm::map_range(value->node()->inputs(), constant_in);
    return Value::list({items.begin(), items.end()});
  }

  Extraction& result_;
  HostSlots slots_;
  Versions versions_;
  bool pins_ = false;
  const ir::Node* node_ = nullptr;
  std::vector<std::optional<Window>> windows_;
  std::vector<Slot> product_slots_;
  // Arguments that may overlap have one leader, and their steps have one memory.
  llvm::DenseMap<const TensorImpl*, std::uint32_t> leaders_;
  llvm::DenseMap<std::uint32_t, StepId> memories_;
};

}  // namespace

Extraction extract(const ir::Graph& graph, const Assumptions& assumptions,
                   const Signature& signature, const Machines& machines) {
  Extraction result{{assumptions.algebra}};
  Extractor extractor(graph, assumptions, signature, machines, result);
  for (const ir::Node& node : graph.body()) {
    if (is_tensor_operator(node)) {
      extractor.add(node);
    }
  }
  for (const ir::Value* output : graph.body().output()->node()->inputs()) {
    result.outputs.push_back(extractor.produce(output));
  }
  return result;
}

}  // namespace taper
