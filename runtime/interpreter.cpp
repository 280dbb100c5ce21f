#include "runtime/interpreter.h"

#include <cstdio>
#include <utility>

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/container.h"
#include "core/error.h"
#include "core/exceptions.h"
#include "core/stack.h"
#include "runtime/shortcut.h"
#include "trace/composites.h"
#include "trace/devices.h"

namespace taper {
namespace {

constexpr int max_call_depth = 256;

// Reading the clock takes as long as a pass of a loop over numbers.
constexpr std::int64_t passes_per_deadline_check = 64;

using Sink = std::function<void(std::string_view)>;

Sink sink_or(const Sink& sink, std::FILE* stream, std::string_view prefix) {
  return sink ? sink : [=](std::string_view line) { fmt::print(stream, "{}{}\n", prefix, line); };
}

[[gnu::always_inline]] inline void copy_register(Value& target, const Value& source) {
  if (identity_of(source) == nullptr && identity_of(target) == nullptr) {
    ValueAccess::set_number(target, source);
  } else {
    target = source;
  }
}

void release_registers(Value* registers, llvm::ArrayRef<Register> dead) {
  for (const Register index : dead) {
    registers[index] = {};
  }
}

[[gnu::noinline]] void check_deadline_at(const Budget& budget, const Location& location) {
  try {
    budget.check_deadline();
  } catch (const Error& error) {
    throw unwound_through(error, location);
  }
}

// Printing, a warning, or a user's kernel that gives nothing back.
bool only_reports(const ir::Node& node) {
  return host_operator_of(node).kind == HostKind::Effect && node.outputs().empty() &&
         llvm::none_of(node.schema->parameters, std::mem_fn(&ir::Parameter::is_written)) &&
         !has_trait(node, Trait::ChangesTheCall) && !has_trait(node, Trait::UsesTape);
}

bool needs_data(const ir::Node& node) {
  const HostKind kind = host_operator_of(node).kind;
  const auto has_tensors = [](const ir::Value* input) { return holds_tensors(input->type); };
  return (kind == HostKind::Reads || kind == HostKind::Effect) && !only_reports(node) &&
         !has_trait(node, Trait::UsesTape) && llvm::any_of(node.inputs(), has_tensors);
}

// The matrices and kernels among the constants that make up the value.
void add_weights(const ir::Value* value, std::vector<const TensorImpl*>& weights) {
  const auto add = [&](const Value& item) {
    const Value& values = parts_of(item) != nullptr ? items_of(*parts_of(item)).front() : item;
    if (values.kind() == Value::Kind::Tensor && tensor_of(values).rank() > 1) {
      weights.push_back(&tensor_of(values));
    }
  };
  if (const Value* constant = ir::constant_of(value)) {
    llvm::for_each(is_sequence(*constant) ? llvm::ArrayRef(items_of(*constant)) : *constant, add);
  } else if (value->node() != nullptr && value->node()->kind == ir::NodeKind::ListConstruct) {
    for (const ir::Value* item : value->node()->inputs()) {
      if (const Value* known = ir::constant_of(item)) {
        add(*known);
      }
    }
  }
}

}  // namespace

SharedState::SharedState(const Environment& environment, PlanSource& plans, const Options& options)
    : environment(environment),
      print(sink_or(options.print, stdout, "")),
      warn(sink_or(options.warn, stderr, "warning: ")),
      plans(plans),
      memory(static_cast<std::int64_t>(std::min<std::size_t>(options.max_idle_bytes, INT64_MAX))) {}

const Program& SharedState::program_for(const ir::Function& function, bool is_fused) {
  const std::pair key(&function, is_fused);
  if (const std::scoped_lock lock(mutex_); programs_.contains(key)) {
    return programs_.at(key);
  }
  Program program = lay_out(function.graph(), is_fused);
  const std::scoped_lock lock(mutex_);
  return programs_.try_emplace(key, std::move(program)).first->second;
}

Interpreter::Interpreter(SharedState& shared)
    : shared_(shared),
      runner_(shared.memory),
      console_{std::ref(shared.print), std::ref(shared.warn),
               [this](std::uint64_t value) { seed(value); }, shared.environment.device} {}

void Interpreter::begin_call(CallMode mode) {
  mode_ = mode;
  budget_ = Budget::current();
  is_watched_ = budget_ != nullptr || mode != CallMode::Real;
}

// Once the host has a cycle, it could be reading it while another thread tried to free it.
Value Interpreter::call(const Program& program, llvm::ArrayRef<Value> arguments) {
  const auto finish = llvm::make_scope_exit([&] {
    tape_.reset();
    cycles_.forget();
    for (const std::weak_ptr<void>& queue : console_.queues) {
      if (const std::shared_ptr<void> list = queue.lock()) {
        static_cast<Sequence*>(list.get())->close_gap();
      }
    }
    console_.queues.clear();
  });
  if (program.gradients != GradientUse::None) {
    tape_.emplace(*this, shared_.environment, program.gradients);
  }
  try {
    Value result = run(program, arguments);
    if (cycles_.is_watching() && cycles_.collect()) {
      fail(ErrorKind::Unsupported,
           "a list, a dict or an object that holds itself cannot outlive the call, since it would "
           "never be freed; take it out of the result, the arguments and the module");
    }
    return result;
  } catch (const Error&) {
    cycles_.collect();
    throw;
  }
}

Value Interpreter::run(const Program& program, llvm::ArrayRef<Value> arguments) {
  check_stack();
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  if (depth_ > max_call_depth) {
    fail("calls nest too deeply: an operator may be defined in terms of itself");
  }
  if (budget_ != nullptr) {
    budget_->check_deadline();
  }

  // After an error the frame is dropped, with whatever it still holds.
  std::vector<Value> frame;
  auto& idle = idle_frames_[&program];
  if (!idle.empty()) {
    frame = std::move(idle.back());
    idle.pop_back();
  } else {
    frame = program.initial_registers;
  }

  for (const auto& [input, argument] : llvm::zip_equal(program.inputs, arguments)) {
    frame[input] = argument;
  }
  Value result = frame[execute(program, frame.data())];
  release_registers(frame.data(), program.dead);
  idle.push_back(std::move(frame));
  return result;
}

void Interpreter::run_host(const Site& site, Value* registers) {
  const HostCall call{registers, site.arguments, site.results, site.node, &console_};
  if (mode_ != CallMode::Real && needs_data(*site.node)) [[unlikely]] {
    return shared_.plans.read_elements(llvm::hash_combine(place_, site.node), call, mode_,
                                       [&] { call_host(site, call); });
  }
  call_host(site, call);
}

[[gnu::always_inline]] inline void Interpreter::call_host(const Site& site, const HostCall& call) {
  try {
    if (is_watched_ && !admits(site, call.registers)) [[unlikely]] {
      return;
    }
    tape_&& CallTape::concerns(*site.node) ? tape_->run_host(site, call) : site.host(call);
  } catch (...) {
    throw unwound_through(current_error(), site.node->location);
  }
}

// Whether a host operator is to run. Throws past the deadline, unless it only takes numbers.
bool Interpreter::admits(const Site& site, const Value* registers) const {
  const auto is_object = [&](Register index) {
    return registers[index].kind() >= Value::Kind::String;
  };
  if (budget_ != nullptr && llvm::any_of(site.arguments, is_object)) {
    budget_->check_deadline();
  }
  return mode_ == CallMode::Real || !only_reports(*site.node);
}

[[gnu::always_inline]] inline bool Interpreter::repeats(const Instruction& instruction,
                                                        Value* registers) const {
  const std::int64_t index = ValueAccess::integer(registers[instruction.left]) + 1;
  if (index >= ValueAccess::integer(registers[instruction.right])) {
    return false;
  }
  if (budget_ != nullptr && index % passes_per_deadline_check == 0) [[unlikely]] {
    check_deadline_at(*budget_, instruction.site->node->location);
  }
  ValueAccess::set_number(registers[instruction.left], index);
  return true;
}

// Returns the register that holds the result.
Register Interpreter::execute(const Program& program, Value* registers) {
  const Instruction* const first = program.instructions.data();
  for (const Instruction* next = first;;) {
    const Instruction& instruction = *next++;
    switch (instruction.operation) {
      using enum Instruction::Operation;
      case TensorWork:
        next = first + run_tensor_work(*instruction.site, registers, next - first);
        break;
      case Copy:
        copy_register(registers[instruction.result], registers[instruction.left]);
        break;
      case Release:
        registers[instruction.result] = {};
        break;
      case Jump:
        next = first + instruction.target;
        break;
      case JumpUnless:
        if (ValueAccess::integer(registers[instruction.left]) == 0) {
          next = first + instruction.target;
        }
        break;
      case StartCount:
        ValueAccess::set_number(registers[instruction.left], -1);
        break;
      case Repeat:
        if (repeats(instruction, registers)) {
          next = first + instruction.target;
        }
        break;
      case Return:
        return instruction.left;
      case Watch:
        cycles_.watch(registers[instruction.left]);
        break;
      case WatchParts:
        for_each_part(registers[instruction.left], [&](const Value& part) { cycles_.watch(part); });
        break;
      default:
        if (!shortcut::take(instruction, registers)) {
          run_host(*instruction.site, registers);
        }
    }
  }
}

// Runs a tensor operator, a call or the first node of a group, and whatever its plan covers.
// Returns where to go on.
std::uint32_t Interpreter::run_tensor_work(const Site& site, Value* registers, std::uint32_t next) {
  std::size_t count = 0;
  try {
    count = site.start ? run_region(region_at(site), registers) : 0;
  } catch (...) {
    // A limit or a failed allocation belongs to no one operator, so it goes to the first.
    const Error error = current_error();
    const Location& start = site.node->location;
    throw error.line() == 0 && start ? unwound_through(error, start) : error;
  }
  if (count == 0 && !is_planned(*site.node)) {
    return next;  // The node has instructions of its own.
  }
  if (count == 0) {
    step_into(site, registers);
    return site.end;
  }

  const llvm::ArrayRef<Site> covered(&site, count);
  for (const Site& each : covered.drop_back()) {
    release_registers(registers, each.dead);
  }
  return covered.back().end;
}

// Returns how many sites it ran.
std::size_t Interpreter::run_region(const Region& region, Value* registers) {
  const auto release_arguments = llvm::make_scope_exit([&] { signature_.clear(); });
  region.start(signature_, constants_);
  for (const auto [index, input] : llvm::enumerate(region.inputs)) {
    const Value& value = registers[input];
    const bool is_list = value.kind() == Value::Kind::List;
    const std::size_t length = is_list ? sequence_of(value).after_gap().size() : 0;
    if (is_list &&
        region.hides_list(index, length, shared_.plans.varies_in_length(region, index, length))) {
      signature_.add_hidden(value);
    } else {
      signature_.add(value);
    }
  }
  signature_.set_device(console_.device);
  const RegionPlan* plan = nullptr;
  if (tape_) {
    plan = &tape_->run(region);
  } else {
    if (region.may_write) {
      signature_.add_overlap();
    }
    launch(*(plan = &find_plan(region)));
  }
  for (const auto [target, slot] : llvm::zip(plan->outputs, plan->plan.outputs)) {
    registers[target] = signature_.slots[slot];
  }
  return plan->node_count;
}

// For the signature, to which it is then bound.
const RegionPlan& Interpreter::find_plan(const Region& region) {
  std::shared_ptr<const RegionPlan>& found = last_plans_[&region];
  if (!found || mode_ != CallMode::Real || found->stops_at_error ||
      found->form != signature_.form || !runner_.bind(found->plan, signature_)) {
    found = shared_.plans.find(region, signature_, runner_, mode_);
  }
  return *found;
}

void Interpreter::launch(const RegionPlan& plan) {
  runner_.run(plan.plan, signature_.slots.data(), mode_ != CallMode::DryRehearsal);
}

Value Interpreter::interpret(const ir::Node& node, llvm::ArrayRef<Value> arguments) {
  if (node.kind == ir::NodeKind::Call) {
    return run(shared_.program_for(*node.callee, is_in_decomposition_), arguments);
  }
  const Scripts& scripts = shared_.environment.scripts;
  const Family family = family_among(arguments);
  const ir::Function* callee = family == Family::Dense
                                   ? scripts.decomposition(operator_of(node))
                                   : scripts.composite_decomposition(operator_of(node), family);
  if (callee == nullptr) {
    fail("its arguments cannot be planned");
  }
  const DeviceChoice choice = choose_device(operator_of(node), arguments, console_.device);
  const llvm::SaveAndRestore device(console_.device, choice.device);
  const auto move = [&](const Tensor& tensor) {
    return tape_ ? tape_->transfer(tensor, choice.device) : tensor.to(choice.device);
  };
  const Program& program = shared_.program_for(*callee, /*is_fused=*/true);
  return choice.moves_arguments ? run(program, move_arguments(arguments, choice.device, move))
                                : run(program, arguments);
}

// Interprets a function, or the decomposition of an operator that has to read tensor data.
void Interpreter::step_into(const Site& site, Value* registers) {
  const ir::Node& node = *site.node;
  const bool is_operator = node.kind == ir::NodeKind::Operator;
  const llvm::SaveAndRestore is_fused(is_in_decomposition_, is_in_decomposition_ || is_operator);
  const llvm::SaveAndRestore<std::size_t> place(place_, llvm::hash_combine(place_, &node));
  llvm::SmallVector<Value, 6> arguments;
  for (const Register argument : site.arguments) {
    arguments.push_back(registers[argument]);
  }

  // A plan packs a weight once, if it knows it for one.
  const auto forget_weights =
      llvm::make_scope_exit([&, count = constants_.size()] { constants_.resize(count); });
  for (const ir::Value* input : is_operator ? node.inputs() : std::nullopt) {
    add_weights(input, constants_);
  }

  const auto results_for = [&](llvm::ArrayRef<Value> given) {
    const Value result = interpret(node, given);
    return site.results.size() > 1 ? Tape::Values(llvm::ArrayRef(items_of(result)))
                                   : Tape::Values(site.results.size(), result);
  };
  try {
    const Tape::Values results =
        tape_ && is_operator && family_among(arguments) == Family::Dense
            ? tape_->apply(operator_of(node), node.location, arguments, results_for)
            : results_for(arguments);
    for (const auto [target, result] : llvm::zip(site.results, results)) {
      registers[target] = result;
    }
  } catch (const Error& error) {
    throw unwound_through(error, node.location, is_operator ? node.name() : "");
  }
}

}  // namespace taper
