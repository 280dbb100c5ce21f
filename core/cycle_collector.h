// Frees containers that hold each other, which counting references never would.
#pragma once

#include <memory>
#include <vector>

#include "taper/value.h"

namespace taper {

/// For one call at a time. Only a write can close a cycle, so it watches what writes have stored.
class CycleCollector {
 public:
  /// The value has just been stored in a container that it may lead back to.
  void watch(const Value& stored);

  /// Empties the cycles that nothing outside them holds. Returns whether any other is left.
  bool collect();

  bool is_watching() const { return !watched_.empty(); }
  void forget() { watched_.clear(); }

 private:
  struct Watched {
    Value::Kind kind;
    std::weak_ptr<void> object;
  };

  std::vector<Watched> watched_;
  std::size_t next_collection_ = 0;
};

}  // namespace taper
