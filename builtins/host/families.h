// The tables of host operators, one a file.
#pragma once

#include <array>
#include <string_view>

#include <llvm/ADT/ArrayRef.h>

#include "builtins/host.h"

namespace taper::host {

struct Row {
  std::string_view schema;
  void (*run)(const HostCall&);
  HostKind kind = HostKind::Computes;
};

llvm::ArrayRef<Row> arithmetic_operators();
llvm::ArrayRef<Row> comparison_operators();
llvm::ArrayRef<Row> conversion_operators();
llvm::ArrayRef<Row> math_operators();
llvm::ArrayRef<Row> string_operators();
llvm::ArrayRef<Row> character_operators();
llvm::ArrayRef<Row> formatting_operators();
llvm::ArrayRef<Row> list_operators();
llvm::ArrayRef<Row> dict_operators();
llvm::ArrayRef<Row> metadata_operators();
llvm::ArrayRef<Row> composite_operators();
llvm::ArrayRef<Row> element_operators();
llvm::ArrayRef<Row> program_operators();
llvm::ArrayRef<Row> gradient_operators();

/// Matching tries an operator's overloads in this order, after those on tensors.
inline constexpr std::array families = {
    arithmetic_operators, comparison_operators, conversion_operators, math_operators,
    string_operators,     character_operators,  formatting_operators, list_operators,
    dict_operators,       metadata_operators,   element_operators,    program_operators,
    gradient_operators,   composite_operators,
};

}  // namespace taper::host
