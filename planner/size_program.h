// Works out, for one call, every size, stride and offset that a plan needs, and checks its guards.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "backends/trace.h"
#include "core/size_algebra.h"

namespace taper {

struct SizeProgram {
  enum class Operation : std::uint8_t {
    Dim,     ///< The signature's dim number `left`.
    Number,  ///< The int in slot `left`.
    Add,
    Multiply,
    Divide,
    Max,
    // Guards on `left`. Their `result` is an index into `guards`.
    AtLeastZero,
    Zero,
    NotZero,
  };
  struct Instruction {
    Operation operation;
    SizeRef result;
    SizeRef left;
    SizeRef right = 0;
  };
  static constexpr std::int64_t varies = std::numeric_limits<std::int64_t>::min();

  /// What the signature's dims must be, unless they vary.
  std::vector<std::int64_t> dims;
  /// The constants, and room for the rest. With no instructions, it is the same in every call.
  std::vector<std::int64_t> table;
  std::vector<Instruction> instructions;
  /// As text.
  std::vector<std::string> guards;

  bool fits(llvm::ArrayRef<std::int64_t> actual_dims) const;

  /// Fills in a copy of the table. Gives the guard that failed or the arithmetic that overflowed,
  /// if any did.
  const Instruction* run(const std::int64_t* actual_dims, const Value* slots,
                         std::int64_t* copy) const;
};

class SizeProgramBuilder {
 public:
  using Operation = SizeProgram::Operation;

  /// The signature's dims, in order. Each variable must stand alone where it first appears.
  void add_dim(Size dim);
  void add_number(Size variable, Slot slot);
  /// No size may be compared afterwards.
  void add_guards(SizeAlgebra& algebra);

  SizeRef ref(Size size);
  /// It is done now if both are constants. Throws if that overflows.
  SizeRef apply(Operation operation, SizeRef left, SizeRef right);

  SizeProgram finish() && { return std::move(program_); }

 private:
  SizeRef add_entry(std::int64_t value, bool is_constant);
  SizeRef add(Operation operation, SizeRef left, SizeRef right = 0);
  void add_guard(Operation operation, SizeRef operand, std::string text);

  SizeProgram program_;
  std::vector<bool> is_constant_;
  std::unordered_map<std::int64_t, SizeRef> constants_;
  std::unordered_map<const Polynomial*, SizeRef> polynomials_;
  std::vector<std::pair<SizeRef, Size>> checked_dims_;
  std::map<std::tuple<Operation, SizeRef, SizeRef>, SizeRef> results_;
};

}  // namespace taper
