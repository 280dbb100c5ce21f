// How the evaluator takes branches and unrolls loops, and how it leaves those that it cannot.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/same_constant.h"
#include "core/tensor.h"
#include "trace/evaluator.h"
#include "trace/limits.h"

namespace taper {
namespace {

using ir::NodeKind;

bool is_unread(const Value& value) {
  const Residual* residual = residual_of(value);
  const ir::Node* node =
      residual != nullptr && residual->value != nullptr ? residual->value->node() : nullptr;
  return node != nullptr && node->kind == NodeKind::Uninitialized;
}

// Lists are the same only if they are one list.
bool is_same_value(const Value& left, const Value& right) {
  return is_simple(left) ? is_same_constant(left, right) : identity_of(left) == identity_of(right);
}

bool is_constant_true(const ir::Value* value) {
  const Value* constant = ir::constant_of(value);
  return constant != nullptr && constant->to_bool();
}

}  // namespace

// Gives the innermost open block its outputs.
void Evaluator::close(ir::Block& block, llvm::ArrayRef<ir::Value*> sources, const Frame& frame) {
  for (const ir::Value* source : sources) {
    block.add_output(has_raised_ ? writer_.add({NodeKind::Uninitialized}, {}, source->type).output()
                                 : writer_.value_of(frame[source->id()], source->type));
  }
}

void Evaluator::evaluate_branch(const ir::Node& node, Frame& frame) {
  const Value condition = frame[node.input(0)->id()];
  if (const std::optional<Value> outcome = pin(condition)) {
    const ir::Block& block = node.block(outcome->to_bool() ? 0 : 1);
    evaluate(block, frame);
    assign(frame, node.outputs(), values_in(frame, block.outputs()));
  } else if (goal_.is_plan) {
    throw NotKnownYet{};
  } else {
    leave_branch(node, condition, frame);
  }
}

void Evaluator::leave_branch(const ir::Node& node, const Value& condition, Frame& frame) {
  ir::Node& branch = writer().add({NodeKind::If}, writer_.value_of(condition), {});
  branch.add_block();
  branch.add_block();

  const auto raises = [&](std::size_t arm) {
    const llvm::SaveAndRestore known(residual_of(condition)->known, std::optional<Value>(arm == 0));
    writer_.inside(branch.block(arm), [&] { evaluate(node.block(arm), frame); });
    return std::exchange(has_raised_, false);
  };
  // Once one arm is sure to raise, the other is simply what comes after the branch. So an arm that
  // raises goes first, and the other is then walked in the enclosing block.
  const std::size_t first = llvm::any_of(node.block(1), is_raise) ? 1 : 0;
  const std::uint32_t epoch = epoch_;
  std::size_t survivor = 1 - first;
  if (raises(first)) {
    epoch_ = epoch;
    evaluate(node.block(survivor), frame);
  } else if (raises(1 - first)) {
    survivor = first;
    writer_.take_nodes_of(branch.block(first));
  } else if (tape_ && tape_->is_used()) {
    throw NotKnownYet{};
  } else {
    return join_arms(node, branch, condition, frame);
  }
  assign(frame, node.outputs(), values_in(frame, node.block(survivor).outputs()));
}

void Evaluator::join_arms(const ir::Node& node, ir::Node& branch, const Value& condition,
                          Frame& frame) {
  for (const auto [index, output] : llvm::enumerate(node.outputs())) {
    const std::array sources = {node.block(0).output(index), node.block(1).output(index)};
    const Values given = values_in(frame, sources);
    const Value& left = given[is_unread(given[0]) ? 1 : 0];
    const Value& right = given[is_unread(given[1]) ? 0 : 1];
    Value& result = frame[output->id()];

    if (is_same_constant(given[0], true) && is_same_constant(given[1], false)) {
      result = condition;
    } else if (is_same_value(left, right) && writer_.is_available(left)) {
      result = left;
    } else {
      for (std::size_t arm = 0; arm < 2; ++arm) {
        writer_.inside(branch.block(arm), [&] { close(branch.block(arm), sources[arm], frame); });
      }
      const ir::Type joined =
          ir::join(type_of(given[0], sources[0]->type), type_of(given[1], sources[1]->type));
      result =
          define(branch.add_output(ir::is_subtype(joined, output->type) ? joined : output->type));
    }
  }
}

// The library's loops are over dimensions and operands. A user's loop over tensors stays a loop, as
// does any of theirs whose end cannot be seen from here.
std::int64_t Evaluator::trips_to_unroll(const ir::Node& loop, const Frame& frame) {
  const Value limit = resolved(frame[loop.input(0)->id()]);
  const Residual* residual = residual_of(limit);
  const bool is_library =
      operator_depth_ > 0 || (loop.location && loop.location.source->is_built_in());
  if (goal_.is_plan && residual == nullptr && limit.to_int() <= max_planned_trips) {
    return limit.to_int();
  }

  std::int64_t size = 1;
  bool is_over_tensors = false;
  bool has_unknowns = llvm::any_of(values_in(frame, loop.inputs()), residual_of);
  ir::walk(loop.block(), [&](const ir::Node& node) {
    ++size;
    is_over_tensors |= is_planned(node);
    has_unknowns |= !goal_.is_plan && llvm::any_of(values_in(frame, node.inputs()), residual_of);
  });

  if (residual != nullptr) {
    // Unrolling would take a plan for each count.
    const bool varies = residual->size && !assumptions_->algebra->is_steady(*residual->size) &&
                        !(tape_ && tape_->has_passes());
    const bool pins =
        residual->example && (goal_.is_plan || is_library) && !(varies && is_over_tensors);
    if (!pins) {
      return 0;
    }
  }
  const bool is_counted = is_constant_true(loop.block().output(0));
  if (goal_.is_plan && is_over_tensors && is_counted &&
      (residual != nullptr ? *residual->example : limit).to_int() > max_planned_trips) {
    return 0;
  }
  const std::int64_t count = pin(limit)->to_int();
  if (goal_.is_plan) {
    return is_over_tensors ? std::min(count, max_planned_trips) : count;
  }
  const std::int64_t most = is_library ? max_library_trips
                            : is_over_tensors
                                ? 0
                                : std::min(max_unrolled_user_nodes / size, max_user_trips);
  return count <= most || (!is_counted && (is_library || !has_unknowns)) ? std::min(count, most)
                                                                         : 0;
}

void Evaluator::evaluate_loop(const ir::Node& node, Frame& frame) {
  const ir::Block& body = node.block();
  const std::int64_t most = trips_to_unroll(node, frame);
  const std::optional<Size> limit = size_of(resolved(frame[node.input(0)->id()]));
  const std::int64_t calls_before = library_calls_;

  Values state =
      values_in(frame, node.inputs().drop_front());  // The condition, then what is carried.
  for (std::int64_t trip = 0; !has_raised_; ++trip) {
    const bool is_counted_out = limit && limit->is_constant() && trip >= limit->example();
    const std::optional<Value> goes_on = is_counted_out ? false
                                         : trip < most  ? pin(state[0])
                                                        : state[0];
    if (goes_on && is_same_constant(*goes_on, false)) {
      return assign(frame, node.outputs(), llvm::ArrayRef(state).drop_front());
    }
    const bool is_long = library_calls_ > calls_before && most > max_trips_with_library_calls &&
                         (is_constant_true(body.output(0)) || trip > max_trips_with_library_calls);
    if (!goes_on || trip >= most || (goal_.is_plan && is_long) || !can_go_on()) {
      return leave_loop(node, frame, trip, state);
    }
    state[0] = trip;
    assign(frame, body.inputs(), state);
    evaluate(body, frame);
    state = values_in(frame, body.outputs());
  }
}

// Writes a loop for the trips after the first `done`. Its body has to be right for every trip, so
// it is walked again whenever a walk undoes something that it started out assuming.
void Evaluator::leave_loop(const ir::Node& node, Frame& frame, std::int64_t done,
                           const Values& state) {
  if (goal_.is_plan) {
    throw NotKnownYet{};
  }
  const ir::Block& body = node.block();
  const llvm::SaveAndRestore depth(loop_depth_, loop_depth_ + 1);
  bool changes_layouts = false;
  ir::walk(body, [&](const ir::Node& inner) { changes_layouts |= changes_layout(inner); });
  epoch_ += changes_layouts ? 1 : 0;

  ir::Value* limit = writer().value_of(frame[node.input(0)->id()]);
  const Value* known_limit = ir::constant_of(limit);
  if (done > 0 && known_limit->to_int() != std::numeric_limits<std::int64_t>::max()) {
    limit = writer_.value_of(known_limit->to_int() - done);
  }
  llvm::SmallVector<ir::Value*> inputs = {limit, writer_.value_of(state[0])};
  llvm::SmallVector<std::size_t> carried;  // The positions of those that change.
  std::vector<ir::Type> types;
  for (std::size_t position = 1; position < state.size(); ++position) {
    const ir::Type& declared = body.input(position)->type;
    const ir::Value* next = body.output(position);
    if (next == body.input(position) || (done == 0 && next == node.input(position + 1))) {
      frame[body.input(position)->id()] = frame[node.output(position - 1)->id()] = state[position];
      continue;
    }
    carried.push_back(position);
    inputs.push_back(writer_.value_of(state[position], declared));
    const bool is_hopeful =
        declared.is(ir::TypeKind::Tensor) && loop_depth_ <= max_hopeful_loop_depth;
    types.push_back(is_hopeful ? type_of(state[position], declared) : declared);
  }

  for (bool is_settled = false; !is_settled;) {
    ir::Node& loop = writer().add({NodeKind::Loop}, inputs, types);
    ir::Block& block = loop.add_block();
    is_settled = true;
    const bool is_disturbed = writer_.inside(block, [&] {
      ir::Value* index = block.add_input(ir::TypeKind::Int);
      index->name = body.input(0)->name;
      frame[body.input(0)->id()] = define(
          done == 0
              ? index
              : writer_.add("aten::add.int", std::array{index, writer_.value_of(done)}).output());
      llvm::SmallVector<ir::Value*> sources = {body.output(0)};
      for (const auto [position, type] : llvm::zip(carried, types)) {
        block.add_input(type)->name = body.input(position)->name;
        frame[body.input(position)->id()] = define(block.inputs().back());
        sources.push_back(body.output(position));
      }

      evaluate(body, frame);
      close(block, sources, frame);
      for (auto&& [source, type] : llvm::zip(llvm::drop_begin(sources), types)) {
        if (type.is(ir::TypeKind::Tensor) && !has_raised_) {
          const ir::Type joined = ir::join(type, type_of(frame[source->id()], source->type));
          is_settled &= std::exchange(type, joined) == joined;
        }
      }
      has_raised_ = false;
    });

    if (tape_ && tape_->is_used()) {
      throw NotKnownYet{};
    }
    is_settled &= !is_disturbed;
    if (!is_settled) {
      loop.erase();
      continue;
    }
    for (const auto [position, output] : llvm::zip(carried, loop.outputs())) {
      frame[node.output(position - 1)->id()] = define(output);
    }
  }
}

}  // namespace taper
