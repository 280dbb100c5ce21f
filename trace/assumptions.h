// What specialised code may assume about its arguments.
#pragma once

#include <memory>
#include <vector>

#include "core/size_algebra.h"
#include "core/sized_layout.h"
#include "taper/value.h"

namespace taper {

struct TapeRequest;

/// The code may assume the kinds of the examples, the lengths of their lists and tuples, the text
/// of their strings, and the layouts below. It guards whatever it assumes of a number. Of an opaque
/// example it assumes nothing.
///
/// Tensors and numbers are counted in order, with a list's items in its place.
struct Assumptions {
  struct TensorArgument {
    SizedLayout layout;
    /// Whether it is this very tensor in each call, and never changes.
    bool is_constant = false;
  };

  std::vector<Value> examples;
  std::vector<TensorArgument> tensors{};
  /// Whether each number has been seen to change.
  std::vector<bool> numbers{};
  /// Where a new tensor goes if nothing says otherwise.
  Device device = Device::CPU;
  /// Set in a call that keeps a tape. There may then be more examples than the graph has inputs.
  const TapeRequest* tape = nullptr;
  std::shared_ptr<SizeAlgebra> algebra = std::make_shared<SizeAlgebra>();
};

}  // namespace taper
