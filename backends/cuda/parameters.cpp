#include "backends/cuda/parameters.h"

#include <utility>

#include <fmt/format.h>
#include <llvm/Support/MathExtras.h>

#include "backends/cuda/expressions.h"

namespace taper::cuda {
namespace {

using kernel::Access;

constexpr std::int64_t max_tiny_integer = 4;

// A kernel's parameters have limited room, and pointers cannot do without it. So past this many,
// integers are literals.
constexpr std::size_t max_parameters_with_integers = 128;

}  // namespace

Parameters::Parameters(const kernel::Kernel& kernel, const Trace& trace,
                       std::string_view index_type)
    : kernel_(kernel), trace_(trace), index_type_(index_type), addresses_{0} {
  for (const Access& access : kernel.accesses) {
    addresses_.push_back(addresses_.back() + (access.step == Access::no_memory ? 0 : 1));
  }
}

void Parameters::declare(std::string declaration, Parameter value) {
  if (!llvm::is_contained(declarations_, declaration)) {
    declarations_.push_back(std::move(declaration));
    values_.push_back(value);
  }
}

bool Parameters::is_by_value(std::size_t access) const {
  return trace_.steps[kernel_.accesses[access].step].device == Device::CPU;
}

std::string Parameters::memory(std::size_t index) {
  const Access& access = kernel_.accesses[index];
  const bool by_value = is_by_value(index);
  const std::int64_t bytes =
      by_value ? access.position.offset.example() * element_size(access.dtype) : 0;
  std::string& name = memory_names_[{access.step, access.shift.form(), access.dtype, bytes}];
  if (!name.empty()) {
    return name;
  }

  const auto writes_here = [&](const kernel::Store& store) {
    return kernel_.accesses[store.access].step == access.step;
  };
  const bool is_written = llvm::any_of(kernel_.stores, writes_here) ||
                          llvm::any_of(kernel_.stages, [&](const kernel::Stage& stage) {
                            return llvm::any_of(stage.stores, writes_here);
                          });
  const std::string_view prefix = by_value ? "number" : is_written ? "out" : "in";
  name = fmt::format("{}{}", prefix, name_counts_[prefix]++);

  const std::string_view type = stored_type_name(access.dtype);
  if (by_value) {
    declare(fmt::format("{} {}", type, name),
            {Parameter::Kind::HostValue, addresses_[index], bytes});
  } else {
    // The planner lets a kernel read what it writes only through the step that it writes.
    declare(is_written ? fmt::format("{}* {}", type, name)
                       : fmt::format("const {}* __restrict__ {}", type, name),
            {Parameter::Kind::Pointer, addresses_[index]});
  }
  return name;
}

std::string Parameters::integer(const std::string& name, std::int64_t value,
                                std::string_view type) {
  type = type.empty() ? index_type_ : type;
  if (std::abs(value) <= max_tiny_integer) {
    return std::to_string(value);
  }
  if (values_.size() >= max_parameters_with_integers) {
    return fmt::format("{}({})", type, value);
  }
  declare(fmt::format("{} {}", type, name), {Parameter::Kind::Integer, 0, value});
  return name;
}

std::string Parameters::quotient(const std::string& dividend, const std::string& name,
                                 std::int64_t value) {
  if (value <= max_tiny_integer || index_type_ != "int") {
    return fmt::format("{} / {}", dividend, integer(name, value));
  }
  // Granlund and Montgomery's multiplier, for dividends of 31 bits.
  const std::uint64_t shift = llvm::Log2_64_Ceil(value);
  const std::uint64_t multiplier = llvm::divideCeil(std::uint64_t{1} << (31 + shift), value);
  const auto inverse = static_cast<std::int64_t>((shift << 32) | multiplier);
  return fmt::format("divide({}, {})", dividend, integer("by_" + name, inverse, "int64"));
}

void Parameters::split_scan() {
  declare("int64* totals", {Parameter::Kind::Totals});
  declare("bool is_last", {Parameter::Kind::IsLast});
}

std::string Parameters::fault_site(int first_site, int index) {
  declare("Fault* fault", {Parameter::Kind::Pointer, addresses_.back()});
  declare("int first_site", {Parameter::Kind::Integer, 0, first_site});
  return index == 0 ? "fault, first_site" : fmt::format("fault, first_site + {}", index);
}

}  // namespace taper::cuda
