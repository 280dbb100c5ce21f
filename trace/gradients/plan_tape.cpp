#include "trace/gradients/plan_tape.h"

#include <utility>

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "builtins/primitives.h"
#include "core/error.h"
#include "trace/composites.h"
#include "trace/evaluator.h"
#include "trace/gradients/tensors.h"

namespace taper {
namespace {

using History = TapeRequest::TensorArgument::History;
using Seed = TapeRequest::Pass::Seed;

// A sum or an assignment into a tensor has the same derivative whatever was there.
bool reads_argument(const Operator& op, llvm::ArrayRef<Value> arguments, std::size_t index) {
  if (op.primitive == nullptr || index > 0) {
    return true;
  }
  const Opcode opcode = op.primitive->opcode;
  return opcode == Opcode::Scatter
             ? arguments[4].to_string() != "sum" && arguments[4].to_string() != "set"
             : opcode != Opcode::View && opcode != Opcode::Reinterpret && opcode != Opcode::Copy;
}

}  // namespace

PlanTape::PlanTape(Evaluator& evaluator, const Environment& environment, const TapeRequest& request)
    : Tape(environment), evaluator_(evaluator), request_(request) {
  saves_ = request.saves;
}

Value PlanTape::add_argument(const Value& tensor) {
  const std::size_t index = arguments_.size();
  const std::int32_t earlier =
      index < request_.tensors.size() ? request_.tensors[index].same_as : TapeRequest::none;
  Value same = earlier != TapeRequest::none ? arguments_[earlier].tensor : tensor;
  return arguments_.emplace_back().tensor = std::move(same);
}

void PlanTape::start() {
  std::size_t seed_count = 0;
  for (const TapeRequest::Pass& pass : request_.passes) {
    seed_count += llvm::count(pass.seeds, Seed::Tensor);
  }
  // A second run writes to tensors of its own, and has no elements that the first did not read.
  for (auto&& [argument, facts] : llvm::zip(arguments_, request_.tensors)) {
    if (facts.same_as == TapeRequest::none && parts_of(argument.tensor) == nullptr &&
        (facts.is_written || !facts.is_read)) {
      const Value own = call_script("autograd.stand_in", {argument.tensor, facts.is_read});
      *residual_of(argument.tensor) = *residual_of(own);
    }
  }
  while (next_argument_ < std::min(arguments_.size(), request_.tensors.size()) - seed_count) {
    sources_.push_back(import(next_argument_++));
  }
  is_enabled_ = request_.is_enabled;
}

Edge PlanTape::import(std::size_t index) {
  const TapeRequest::TensorArgument& facts = request_.tensors[index];
  Argument& argument = arguments_[index];
  if (facts.same_as != TapeRequest::none || residual_of(argument.tensor) == nullptr) {
    return {};
  }
  arguments_by_memory_[memory_of(argument.tensor)] = index;
  Edge edge;
  if (facts.history != History::None) {
    const bool is_leaf = facts.history == History::Leaf;
    edge = {
        std::make_shared<TapeEntry>(is_leaf ? TapeEntry::Kind::Leaf : TapeEntry::Kind::Earlier, 1)};
  }
  start_history(argument.tensor, edge);
  Variable& variable = *variable_of(argument.tensor);
  variable.views_leaf = facts.views_leaf;
  variable.is_cut = facts.is_cut;
  variable.retains = facts.retains;
  if (facts.gradient != TapeRequest::none) {
    variable.gradient = arguments_[facts.gradient].tensor;
  }
  argument.before = variable;
  return edge;
}

Value PlanTape::call(const ir::Function& function, llvm::ArrayRef<Value> arguments) {
  const auto* tensor = llvm::find_if(arguments, is_tensor_value);
  const llvm::SaveAndRestore device(evaluator_.device_, tensor != arguments.end()
                                                            ? device_of_tensor(*tensor)
                                                            : evaluator_.device_);
  const llvm::SaveAndRestore depth(evaluator_.operator_depth_, evaluator_.operator_depth_ + 1);
  Value result = evaluator_.resolved(evaluator_.call(function, arguments));
  if (evaluator_.has_raised_) {
    throw NotKnownYet{};
  }
  return result;
}

// A constant is never written to, and a plan knows a weight by its identity.
Value PlanTape::alias(const Value& tensor) const {
  const Residual* residual = residual_of(tensor);
  return residual != nullptr ? opaque(*residual) : tensor;
}

void PlanTape::preserve(llvm::ArrayRef<Value> saved) {
  const llvm::SaveAndRestore is_preserving(is_preserving_, true);
  for (const Value& tensor : saved) {
    *residual_of(tensor) = *residual_of(call_script("autograd.dense_copy", tensor));
  }
}

bool PlanTape::depends_on(llvm::ArrayRef<Value> gradients, llvm::ArrayRef<Value> tensors,
                          llvm::ArrayRef<Value> given) const {
  const auto node_value = [](const Value& value) -> const ir::Value* {
    return residual_of(value) != nullptr ? residual_of(value)->value : nullptr;
  };
  const auto wanted = llvm::map_range(tensors, node_value);
  const auto stops = llvm::map_range(given, node_value);
  // The derivative's own nodes come after all that it was given.
  std::uint32_t last_given = 0;
  for (const Value& value : llvm::concat<const Value>(tensors, given)) {
    last_given = std::max(last_given, node_value(value) != nullptr ? node_value(value)->id() : 0);
  }
  llvm::SetVector<const ir::Value*> reached;
  const auto reach = [&](const ir::Value* value) {
    if (value != nullptr && !llvm::is_contained(stops, value)) {
      reached.insert(value);
    }
  };
  llvm::for_each(llvm::map_range(gradients, node_value), reach);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to it.
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const ir::Value* value = reached[next];
    if (llvm::is_contained(wanted, value)) {
      return true;
    }
    if (value->node() != nullptr && value->id() > last_given) {
      llvm::for_each(value->node()->inputs(), reach);
    }
  }
  return false;
}

void PlanTape::observe(const Operator& op, llvm::ArrayRef<Value> arguments) {
  const bool needs_call = op.symbol == "aten::get_gradients"_symbol ||
                          (op.symbol == "prims::backward"_symbol && !arguments[4].is_none());
  if (needs_call || (must_end_ && !is_in_pass_ && is_between_operators())) {
    throw NotKnownYet{};
  }
  if (op.symbol == "aten::requires_grad_"_symbol && residual_of(arguments[0]) == nullptr) {
    fail(ErrorKind::Unsupported, "a constant of the graph cannot require grad; detach() it first");
  }
  if (is_preserving_ || (op.primitive == nullptr && op.library_call == nullptr)) {
    return;
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    for_each_tensor_in(arguments[index], [&](const Value& tensor) {
      const auto found = arguments_by_memory_.find(memory_of(tensor));
      if (found != arguments_by_memory_.end()) {
        const bool is_written = op.parameters[index].is_written();
        arguments_[found->second].is_read |= reads_argument(op, arguments, index);
        arguments_[found->second].is_written |= is_written;
        must_end_ |= is_written && request_.tensors[found->second].shares_memory;
      }
    });
  }
}

void PlanTape::reach_earlier() {
  if (!is_in_pass_) {
    throw NotKnownYet{};
  }
}

// Gives the tensors that the call's tape has to know of, and leaves their new edges in `outputs_`.
std::vector<Value> PlanTape::mark(llvm::ArrayRef<Value> results, bool is_forward,
                                  Recording& recording) {
  using Change = Recording::Mark::Change;
  std::vector<Value> tensors;
  recording.marks.clear();
  outputs_.clear();
  llvm::DenseMap<const Variable*, std::int32_t> positions;
  llvm::DenseMap<const Variable*, const Argument*> known;
  llvm::DenseMap<const TapeEntry*, std::int32_t> sources;
  for (const Argument& argument : llvm::reverse(arguments_)) {
    known[find(argument.tensor)] = &argument;
  }
  for (const auto [index, source] : llvm::enumerate(sources_)) {
    sources[source.entry.get()] = static_cast<std::int32_t>(index);
  }

  const std::function<std::int32_t(const Variable&, const Value&)> add =
      [&](const Variable& variable, const Value& tensor) {
        if (const auto found = positions.find(&variable); found != positions.end()) {
          return found->second;
        }
        const Argument* argument = known.lookup(&variable);
        Recording::Mark mark{.is_cut = variable.is_cut, .retains = variable.retains};
        // An outline is the same value of the graph, even if the region has let go of the base.
        if (is_forward && variable.base && residual_of(variable.base->outline) != nullptr) {
          mark.base = add(*variable.base, variable.base->outline);
        }
        if (is_forward && !variable.gradient.is_none()) {
          edge_of(variable.gradient);
          mark.gradient = add(*variable_of(variable.gradient), variable.gradient);
        }
        if (argument == nullptr || argument->before.edge != variable.edge) {
          const bool is_rewritten = variable.edge && !variable.is_leaf() && argument != nullptr;
          mark.change = is_rewritten ? Change::Rewrite : Change::Start;
          if (variable.edge && sources.contains(variable.edge.entry.get())) {
            mark.source = sources.lookup(variable.edge.entry.get());
          } else if (variable.edge) {
            mark.output = static_cast<std::int32_t>(outputs_.size());
            outputs_.push_back(variable.edge);
          }
        }
        tensors.push_back(tensor);
        recording.marks.push_back(mark);
        return positions[&variable] = static_cast<std::int32_t>(tensors.size() - 1);
      };

  for (const Argument& argument : is_forward ? llvm::ArrayRef(arguments_) : std::nullopt) {
    const Variable* now = find(argument.tensor);
    const Variable& before = argument.before;
    if (now != nullptr && (now->edge != before.edge || now->retains != before.retains ||
                           identity_of(now->gradient) != identity_of(before.gradient))) {
      add(*now, argument.tensor);
    }
  }
  for (const Value& result : results) {
    for_each_tensor_in(result, [&](const Value& tensor) {
      const bool has_edge = requires_gradient(tensor);
      const Variable* variable = find(tensor);
      if (variable != nullptr && !known.contains(variable) &&
          (has_edge || (is_forward && (variable->base || !variable->gradient.is_none())))) {
        add(*variable, tensor);
      }
    });
  }
  recording.output_count = outputs_.size();
  return tensors;
}

std::vector<Value> PlanTape::run_pass(const TapeRequest::Pass& pass) {
  if (pass.seeds.size() != outputs_.size() || pass.needs.size() != sources_.size()) {
    fail("internal error: a region took another path when it was run again for its gradient");
  }
  std::vector<Edge> targets;
  for (const auto& [edges, flags] :
       {std::pair(&outputs_, &pass.wanted), {&sources_, &pass.needs}}) {
    for (const auto [edge, is_target] : llvm::zip(*edges, *flags)) {
      if (is_target) {
        targets.push_back(edge);
      }
    }
  }

  const std::size_t first_original = sources_.size();
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    sources_.push_back({std::make_shared<TapeEntry>(TapeEntry::Kind::Earlier, 1)});
  }
  std::vector<Value> seeds;
  for (const Seed seed : pass.seeds) {
    if (seed == Seed::Tensor) {
      seeds.push_back(arguments_[next_argument_].tensor);
      sources_.push_back(import(next_argument_++));
    } else {
      seeds.push_back(seed == Seed::Zero ? zero_gradient() : Value());
    }
  }

  spent_.clear();
  std::vector<Value> gradients = walk(outputs_, seeds, targets, pass.how);
  // What it has computed again stands, in any later pass, for what the run before handed on.
  for (const auto [index, output] : llvm::enumerate(outputs_)) {
    output.entry->outputs[output.output].original = sources_[first_original + index];
  }
  return gradients;
}

std::vector<Value> PlanTape::finish(llvm::ArrayRef<Value> results, Recording& recording) {
  recording.is_enabled = is_enabled_;
  recording.leaf_count = request_.passes.empty() ? leaves_.size() : 0;
  for (const Argument& argument : arguments_) {
    const Residual* residual = residual_of(argument.tensor);
    recording.is_read.push_back(argument.is_read || residual == nullptr ||
                                residual->type.facts().is_number);
    recording.is_written.push_back(argument.is_written);
  }
  llvm::append_range(sources_, leaves_);

  std::vector<Value> marked = mark(results, /*is_forward=*/true, recording);
  std::vector<Value> gradients;
  is_in_pass_ = true;
  for (const TapeRequest::Pass& pass : request_.passes) {
    gradients = run_pass(pass);
    marked = mark(gradients, /*is_forward=*/false, recording);
    recording.spends = spent_;
  }
  llvm::append_range(gradients, marked);
  return gradients;
}

}  // namespace taper
