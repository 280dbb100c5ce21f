#include "planner/size_program.h"

#include <algorithm>

#include "core/error.h"
#include "core/stack.h"
#include "core/value.h"

namespace taper {
namespace {

// False if it overflows, or divides by what is not positive.
bool compute_size(SizeProgram::Operation operation, std::int64_t left, std::int64_t right,
                  std::int64_t& result) {
  switch (operation) {
    case SizeProgram::Operation::Add:
      return !__builtin_add_overflow(left, right, &result);
    case SizeProgram::Operation::Multiply:
      return !__builtin_mul_overflow(left, right, &result);
    case SizeProgram::Operation::Divide:
      result = right > 0 ? (left / right) - (left % right < 0 ? 1 : 0) : 0;
      return right > 0;
    default:
      result = std::max(left, right);
      return true;
  }
}

}  // namespace

bool SizeProgram::fits(llvm::ArrayRef<std::int64_t> actual_dims) const {
  return std::ranges::equal(dims, actual_dims, [](std::int64_t wanted, std::int64_t actual) {
    return wanted == actual || wanted == varies;
  });
}

const SizeProgram::Instruction* SizeProgram::run(const std::int64_t* actual_dims,
                                                 const Value* slots, std::int64_t* copy) const {
  std::ranges::copy(table, copy);
  for (const Instruction& instruction : instructions) {
    const auto [operation, result, left, right] = instruction;
    bool holds = true;
    switch (operation) {
      case Operation::Dim:
        copy[result] = actual_dims[left];
        break;
      case Operation::Number:
        copy[result] = ValueAccess::integer(slots[left]);
        break;
      case Operation::AtLeastZero:
        holds = copy[left] >= 0;
        break;
      case Operation::Zero:
      case Operation::NotZero:
        holds = (copy[left] == 0) == (operation == Operation::Zero);
        break;
      default:
        holds = compute_size(operation, copy[left], copy[right], copy[result]);
    }
    if (!holds) {
      return &instruction;
    }
  }
  return nullptr;
}

SizeRef SizeProgramBuilder::add_entry(std::int64_t value, bool is_constant) {
  program_.table.push_back(value);
  is_constant_.push_back(is_constant);
  return static_cast<SizeRef>(program_.table.size() - 1);
}

SizeRef SizeProgramBuilder::add(Operation operation, SizeRef left, SizeRef right) {
  const auto [entry, is_new] = results_.try_emplace({operation, left, right});
  if (is_new) {
    entry->second = add_entry(0, false);
    program_.instructions.push_back({operation, entry->second, left, right});
  }
  return entry->second;
}

void SizeProgramBuilder::add_guard(Operation operation, SizeRef operand, std::string text) {
  program_.instructions.push_back(
      {operation, static_cast<SizeRef>(program_.guards.size()), operand});
  program_.guards.push_back(std::move(text));
}

void SizeProgramBuilder::add_dim(Size dim) {
  const auto index = static_cast<SizeRef>(program_.dims.size());
  program_.dims.push_back(dim.is_constant() ? dim.example() : SizeProgram::varies);
  if (dim.is_constant()) {
    return;
  }
  const SizeRef actual = add(Operation::Dim, index);
  if (dim.form()->lone_atom() && polynomials_.try_emplace(dim.form(), actual).second) {
    return;
  }
  checked_dims_.emplace_back(actual, dim);
}

void SizeProgramBuilder::add_number(Size variable, Slot slot) {
  polynomials_[variable.form()] = add(Operation::Number, slot);
}

void SizeProgramBuilder::add_guards(SizeAlgebra& algebra) {
  for (const SizeGuard& guard : algebra.guards()) {
    SizeRef best = ref(guard.any.front());
    for (const Size other : llvm::drop_begin(guard.any)) {
      best = apply(Operation::Max, best, ref(other));
    }
    constexpr std::array operations = {Operation::AtLeastZero, Operation::Zero, Operation::NotZero};
    add_guard(operations.at(static_cast<int>(guard.kind)), best, to_string(guard));
  }
  for (const auto& [actual, dim] : checked_dims_) {
    add_guard(Operation::Zero, apply(Operation::Add, actual, ref(-dim)),
              fmt::format("a size or a stride is {}", dim));
  }
}

SizeRef SizeProgramBuilder::ref(Size size) {
  if (size.is_constant()) {
    const auto [entry, is_new] = constants_.try_emplace(size.example());
    return entry->second = is_new ? add_entry(size.example(), true) : entry->second;
  }
  if (const auto found = polynomials_.find(size.form()); found != polynomials_.end()) {
    return found->second;
  }
  check_stack();
  const auto [operation, left, right] = last_operation_of(size);
  const SizeRef result = apply(operation == '+'   ? Operation::Add
                               : operation == '*' ? Operation::Multiply
                                                  : Operation::Divide,
                               ref(left), ref(right));
  return polynomials_[size.form()] = result;
}

SizeRef SizeProgramBuilder::apply(Operation operation, SizeRef left, SizeRef right) {
  if (!is_constant_[left] || !is_constant_[right]) {
    return add(operation, left, right);
  }
  std::int64_t result = 0;
  if (!compute_size(operation, program_.table[left], program_.table[right], result)) {
    fail(ErrorKind::Resource, "out of memory: cannot allocate {} bytes", program_.table[right]);
  }
  return ref(result);
}

}  // namespace taper
