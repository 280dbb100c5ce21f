#include "trace/gradients/rule_entry.h"

#include <utility>

#include "core/error.h"
#include "trace/gradients/tape.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

using Takes = Derivative::Source::Kind;

constexpr std::size_t no_index = ~std::size_t{0};

bool fits_already(const Value& gradient, const Value& outline) {
  const SizedLayout given = layout_of_tensor(gradient);
  const SizedLayout wanted = layout_of_tensor(outline);
  return given.dtype == wanted.dtype && equal_sizes(given.sizes, wanted.sizes) &&
         device_of_tensor(gradient) == device_of_tensor(outline);
}

}  // namespace

void fail_spent() {
  fail(
      "trying to backward through the graph a second time, after its saved tensors were freed; "
      "specify retain_graph=True the first time");
}

RuleEntry::RuleEntry(Tape& tape, const ir::Schema& schema, const Derivative* derivative,
                     llvm::ArrayRef<Value> arguments, bool reads_first)
    : TapeEntry(Kind::Computed, 1),
      tape_(tape),
      name_(schema.qualified_name()),
      derivative_(derivative),
      arguments_(arguments.size()) {
  for (std::size_t index = 0; index < schema.parameters.size(); ++index) {
    const bool is_taken =
        tape.saves_ && derivative != nullptr && derivative->takes(Takes::Argument, index);
    const auto items = is_sequence(arguments[index]) ? llvm::ArrayRef(items_of(arguments[index]))
                                                     : arguments[index];
    const Value* item = items.begin();
    const Value kept = with_tensors_replaced(arguments[index], [&](const Value& tensor) {
      item = std::find_if(item, items.end(), is_tensor_value);
      std::size_t input = no_index;
      if (Edge edge = tape.edge_of(tensor)) {
        input = inputs.size();
        inputs.push_back(std::move(edge));
        places_.push_back(
            {position_count_, static_cast<std::size_t>(item - items.begin()), outline_of(tensor)});
      }
      item += item != items.end() ? 1 : 0;
      if (!is_taken || (index == 0 && !reads_first)) {
        return is_taken ? outline_of(tensor) : Value();
      }
      Value saved = tape.save(tensor);
      saved_.push_back({saved, memory_of(saved), input, false});
      return saved;
    });
    arguments_[index] = is_taken ? kept : Value();
    position_count_ += ir::mentions(schema.parameters[index].type, ir::TypeKind::Tensor) ? 1 : 0;
  }
}

std::vector<Value> RuleEntry::set_results(llvm::ArrayRef<Value> results) {
  std::vector<Value> tensors;
  for (const auto [index, result] : llvm::enumerate(results)) {
    const bool is_taken =
        tape_.saves_ && derivative_ != nullptr && derivative_->takes(Takes::Result, index);
    result_outlines_.push_back(with_tensors_replaced(result, outline_of));
    results_.push_back(with_tensors_replaced(result, [&](const Value& tensor) {
      const std::size_t output = is_differentiable(tensor) ? tensors.size() : no_index;
      if (output != no_index) {
        tensors.push_back(tensor);
      }
      Value saved = is_taken ? tape_.save(tensor) : Value();
      if (is_taken) {
        saved_.push_back({saved, memory_of(saved), output, true});
      }
      return saved;
    }));
  }
  outputs.resize(std::max<std::size_t>(tensors.size(), 1));
  return tensors;
}

std::shared_ptr<RuleEntry> RuleEntry::between_views(Tape& tape, const ir::Function& rule,
                                                    const Value& base, const Value& view,
                                                    std::vector<Edge> inputs) {
  auto entry = std::make_shared<RuleEntry>(tape);
  entry->own_derivative_ = {
      {std::shared_ptr<void>(), &rule},
      {{Takes::Gradient}, {Takes::Argument, 0}, {Takes::Argument, 1}, {Takes::Argument, 2}}};
  entry->derivative_ = &entry->own_derivative_;
  entry->arguments_ = {base, view, offset_between(base, view)};
  entry->result_outlines_ = {inputs.size() == 1 ? view : base};
  entry->places_ = {{0, 0, base}, {1, 0, view}};
  entry->inputs = std::move(inputs);
  return entry;
}

// For a walk that is itself recorded, the saved tensors get back the history that they had.
Value RuleEntry::restored(const Value& value, bool creates_graph) {
  if (!creates_graph) {
    return value;
  }
  const Saved* saved = saved_.data();
  const Saved* const end = saved + saved_.size();
  return with_tensors_replaced(value, [&](const Value& tensor) {
    const Saved* found = std::find_if(saved, end, [&](const Saved& each) {
      return identity_of(each.tensor) == identity_of(tensor);
    });
    saved = found != end ? found : saved;
    if (found == end || found->index == no_index) {
      return tensor;
    }
    Value copy = tape_.alias(tensor);
    tape_.variable_of(copy)->edge =
        found->is_result ? Edge{shared_from_this(), static_cast<std::uint32_t>(found->index)}
                         : inputs[found->index];
    return copy;
  });
}

Value RuleEntry::gradient_of_result(std::size_t index, const Pull& request, bool may_be_none) {
  std::size_t output = 0;
  for (const Value& earlier : llvm::ArrayRef(result_outlines_).take_front(index)) {
    for_each_tensor_in(earlier,
                       [&](const Value& tensor) { output += is_differentiable(tensor) ? 1 : 0; });
  }
  return with_tensors_replaced(result_outlines_[index], [&](const Value& outline) {
    const Value gradient = is_differentiable(outline) ? request.gradients[output++] : Value();
    return is_tensor_value(gradient) ? gradient
           : may_be_none             ? Value()
                                     : tape_.call_script("autograd.zeros_for", outline);
  });
}

std::vector<Value> RuleEntry::arguments_for(const Pull& request) {
  std::vector<Value> arguments;
  arguments.reserve(derivative_->sources.size());
  for (const auto [source, parameter] :
       llvm::zip(derivative_->sources, derivative_->function->signature().parameters)) {
    if (source.kind == Takes::Gradient) {
      arguments.push_back(gradient_of_result(source.index, request,
                                             ir::is_subtype(ir::TypeKind::None, parameter.type)));
    } else if (source.kind == Takes::Needs) {
      std::vector<Value> needs(position_count_, false);
      for (const auto [place, is_needed] : llvm::zip(places_, request.needs)) {
        needs[place.position] = needs[place.position].to_bool() || is_needed;
      }
      arguments.push_back(Value::list(std::move(needs)));
    } else {
      const std::vector<Value>& values = source.kind == Takes::Result ? results_ : arguments_;
      arguments.push_back(restored(values[source.index], request.how.creates_graph));
    }
  }
  return arguments;
}

Value RuleEntry::gradient_at(const Place& place, const Value& returned) const {
  const auto gradients =
      returned.kind() == Value::Kind::Tuple ? llvm::ArrayRef(items_of(returned)) : returned;
  if (place.position >= gradients.size()) {
    fail(ErrorKind::Unsupported,
         "the derivative of {} is not implemented for its tensor argument {}, counting from 0",
         name_, place.position);
  }
  const Value& gradient = gradients[place.position];
  if (gradient.kind() != Value::Kind::List) {
    return gradient;
  }
  if (place.item >= items_of(gradient).size()) {
    fail("the derivative of {} gives too few gradients for a list", name_);
  }
  return items_of(gradient)[place.item];
}

void RuleEntry::check_saved(llvm::ArrayRef<Value> gradients, const Pull& request) {
  std::vector<Value> all;
  std::vector<Value> overwritten;
  for (const Saved& saved : saved_) {
    all.push_back(saved.tensor);
    if (memory_of(saved.tensor) != saved.memory) {
      overwritten.push_back(saved.tensor);
    }
  }
  if (!tape_.depends_on(gradients, all, request.gradients)) {
    return;
  }
  if (is_spent_) {
    fail_spent();
  }
  if (tape_.depends_on(gradients, overwritten, request.gradients)) {
    fail(
        "one of the variables needed for gradient computation has been modified by an inplace "
        "operation: a tensor that was saved at {}",
        file_and_line(user_location(location)));
  }
  is_spent_ = !request.how.keeps_graph;
  tape_.spent_.push_back(order);
}

std::vector<Value> RuleEntry::pull(Pull& request) {
  std::vector<Value> gradients(inputs.size(), zero_gradient());
  if (llvm::none_of(request.gradients, is_tensor_value) ||
      !llvm::is_contained(request.needs, true)) {
    return gradients;
  }
  if (derivative_ == nullptr) {
    fail(ErrorKind::Unsupported,
         "the derivative of {} is not implemented; give it one with @register_derivative", name_);
  }

  const Tape::Scope scope(tape_);
  const Value returned = tape_.call(*derivative_->function, arguments_for(request));
  for (auto&& [gradient, place, is_needed] : llvm::zip(gradients, places_, request.needs)) {
    Value given = is_needed ? gradient_at(place, returned) : Value();
    if (given.is_none()) {
      continue;
    }
    if (guards_zeros) {
      given = tape_.call_script("autograd.keeping_zeros", {given, request.gradients.front()});
    }
    gradient = fits_already(given, place.outline)
                   ? given
                   : tape_.call_script("autograd.fitted", {given, place.outline, name_});
  }
  if (is_strict) {
    check_saved(gradients, request);
  }
  return gradients;
}

}  // namespace taper
