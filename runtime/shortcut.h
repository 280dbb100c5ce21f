// The commonest arithmetic on ints and floats, which the interpreter does in line.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/value.h"
#include "runtime/program.h"

namespace taper {

/// The site's shortcut if it has one, and otherwise a plain call to its host operator.
Instruction host_instruction(const Site& site);

// A large translation unit leaves the compiler no room to inline these of its own accord.
namespace shortcut {

struct Operand {
  const Value& value;

  [[gnu::always_inline]] std::int64_t integer() const { return ValueAccess::integer(value); }
  [[gnu::always_inline]] std::uint64_t bits() const { return integer(); }
  [[gnu::always_inline]] double real() const {
    return value.kind() == Value::Kind::Float ? ValueAccess::real(value)
                                              : static_cast<double>(integer());
  }
};

struct Result {
  Value& value;

  [[gnu::always_inline]] bool operator()(auto number) const {
    ValueAccess::set_number(value, number);
    return true;
  }
};

/// Whether it did the instruction's work. It covers only cases that cannot fail: the host operator
/// still defines the meaning, and does the rest.
[[gnu::always_inline]] inline bool take(const Instruction& instruction, Value* registers) {
  const Operand a{registers[instruction.left]};
  const Operand b{registers[instruction.right]};
  const Result give{registers[instruction.result]};

  switch (instruction.operation) {
    using enum Instruction::Operation;
    case AddInts:
      return give(a.bits() + b.bits());
    case SubtractInts:
      return give(a.bits() - b.bits());
    case MultiplyInts:
      return give(a.bits() * b.bits());
    case DivideInts:
      return a.integer() >= 0 && b.integer() > 0 && give(a.bits() / b.bits());
    case ReduceInts:
      return a.integer() >= 0 && b.integer() > 0 && give(a.bits() % b.bits());
    case IntsEqual:
      return give(a.integer() == b.integer());
    case IntsDiffer:
      return give(a.integer() != b.integer());
    case IntLess:
      return give(a.integer() < b.integer());
    case IntAtMost:
      return give(a.integer() <= b.integer());
    case Add:
      return give(a.real() + b.real());
    case Subtract:
      return give(a.real() - b.real());
    case Multiply:
      return give(a.real() * b.real());
    case Divide:
      return b.real() != 0 && give(a.real() / b.real());
    case Less:
      return give(a.real() < b.real());
    case AtMost:
      return give(a.real() <= b.real());
    case ToFloat:
      return give(a.real());
    case Negate:
      return give(-a.real());
    case SquareRoot:
      return a.real() >= 0 && give(std::sqrt(a.real()));
    case Magnitude:
      return give(std::abs(a.real()));
    case Floor:
      return a.real() >= 0 && a.real() < 0x1p63 && give(static_cast<std::int64_t>(a.real()));
    default:
      return false;
  }
}

}  // namespace shortcut
}  // namespace taper
