// What passes between the tape of a call and that of a plan. Both are plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trace/gradients/entry.h"

namespace taper {

/// What a plan assumes of the call's tape. It is part of the signature.
///
/// A run that gradients can pass through saves only its arguments. To pull gradients through it,
/// the same region is planned again with a *pass* after it, and whatever the pass does not need of
/// the forward work is dead code. That run may in turn be pulled through, with one pass more.
struct TapeRequest {
  static constexpr std::int32_t none = -1;

  struct TensorArgument {
    enum class History : std::uint8_t { None, Leaf, Earlier };
    History history = History::None;
    bool views_leaf = false;
    bool is_cut = false;
    bool retains = false;
    bool shares_memory = false;    ///< With another of them.
    std::int32_t same_as = none;   ///< An earlier one that is this very tensor.
    std::int32_t gradient = none;  ///< The one that is its `.grad`.
    // For a run with passes, what the first run did to it.
    bool is_read = true;
    bool is_written = false;
  };

  /// Its seeds that are tensors follow the earlier arguments. It gives a gradient for each output
  /// that is wanted, and then for each source that is needed.
  struct Pass {
    enum class Seed : std::uint8_t { None, Zero, Tensor };
    Walk how;
    std::vector<Seed> seeds;
    std::vector<bool> wanted;
    std::vector<bool> needs;
  };

  bool is_enabled = true;
  bool saves = true;
  /// In the order of `Assumptions`.
  std::vector<TensorArgument> tensors{};
  /// With passes, how many of the region's nodes the first run covered.
  std::size_t node_count = 0;
  std::vector<Pass> passes{};

  void append_to(std::vector<std::int64_t>& form) const;
};

/// What a run of the plan does to the call's tape.
///
/// Its *sources* are the histories that it may depend on, in this order: those of its tensor
/// arguments, the leaves that it makes, and for each pass, the outputs before it and its seeds.
/// Its *outputs* are the histories that it computes and hands on.
struct Recording {
  /// A tensor that the plan gives after its other results.
  struct Mark {
    enum class Change : std::uint8_t { None, Start, Rewrite };
    Change change = Change::None;
    /// At most one of these two is set.
    std::int32_t source = TapeRequest::none;
    std::int32_t output = TapeRequest::none;
    /// Among the marks. A base comes before its views.
    std::int32_t base = TapeRequest::none;
    std::int32_t gradient = TapeRequest::none;
    bool is_cut = false;
    bool retains = false;
  };

  bool is_enabled = true;
  std::vector<Mark> marks{};
  std::size_t leaf_count = 0;
  std::size_t output_count = 0;
  /// By tensor argument.
  std::vector<bool> is_read{};
  std::vector<bool> is_written{};
  /// Names the saved tensors that its last pass reads.
  std::vector<std::uint64_t> spends{};
};

}  // namespace taper
