// Decides which of a call's sizes become variables: those that have been seen to change.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/assumptions.h"
#include "trace/signature.h"

namespace taper {

/// For signatures of one form.
class SizeHistory {
 public:
  /// A size that the user has named, with its value in each signature that has been added.
  struct Declared {
    std::string name;
    std::int64_t lowest;
    std::int64_t highest;
    Shape values{};
  };

  void add(const Signature& signature);
  /// Takes each size and stride that has been added to vary.
  void vary_all();

  /// Sizes that have always been equal share a variable. One that is 0 or 1 in this signature is a
  /// constant. With no history, all are. `names` are those of the arguments, if they have any.
  Assumptions assume(const Signature& signature, llvm::ArrayRef<std::string> names = {},
                     llvm::ArrayRef<Declared> declared = {}) const;

 private:
  struct Seen {
    std::int64_t first;
    bool varies = false;
    /// Of all its values. Those that agree on it have always been equal.
    std::size_t hash = 0;

    void add(std::int64_t value);
  };
  class Builder;

  std::vector<Seen> dims_;
  std::vector<Seen> numbers_;
};

}  // namespace taper
