// A generated kernel's parameters: their names in its source, and their values at a launch.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "backends/kernel/kernel.h"

namespace taper::cuda {

struct Parameter {
  enum class Kind : std::uint8_t {
    Pointer,    ///< The launch's address number `address`.
    HostValue,  ///< What lies `value` bytes past that address, in the host's memory.
    Integer,    ///< `value`.
    Totals,     ///< Scratch memory, in which the parts of a scan leave their totals.
    IsLast,     ///< Whether this is the second of such a scan's two launches.
  };

  Kind kind;
  std::size_t address = 0;
  std::int64_t value = 0;
};

/// Adds each parameter when it is first asked for. Names depend on no size, so neither does the
/// source. A launch has an address for each access to memory, and then that of the fault record.
class Parameters {
 public:
  Parameters(const kernel::Kernel& kernel, const Trace& trace, std::string_view index_type);

  /// Whether the access reads one element on the host, which the kernel gets by value.
  bool is_by_value(std::size_t access) const;

  /// The pointer that the position of access `index` counts from, or else its value.
  std::string memory(std::size_t index);

  /// A size, a stride or an offset. A tiny one is a literal, which the compiler can make use of.
  std::string integer(const std::string& name, std::int64_t value, std::string_view type = {});

  /// `dividend / value`, for a dividend that is not negative.
  std::string quotient(const std::string& dividend, const std::string& name, std::int64_t value);

  /// Declares `totals` and `is_last`.
  void split_scan();

  /// The arguments with which check number `index` of the kernel reports a fault.
  std::string fault_site(int first_site, int index);

  const std::vector<std::string>& declarations() const { return declarations_; }
  const std::vector<Parameter>& values() const { return values_; }

 private:
  void declare(std::string declaration, Parameter value);

  const kernel::Kernel& kernel_;
  const Trace& trace_;
  std::string_view index_type_;
  std::vector<std::size_t> addresses_;  // By access, and then for the fault record.

  std::map<std::tuple<StepId, const Polynomial*, DType, std::int64_t>, std::string> memory_names_;
  std::map<std::string_view, int> name_counts_;
  std::vector<std::string> declarations_;
  std::vector<Parameter> values_;
};

}  // namespace taper::cuda
