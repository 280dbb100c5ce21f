// Lays out a plan's temporaries, which share space when their lifetimes allow.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "planner/size_program.h"

namespace taper {

/// Blocks are placed for their estimated sizes, lowest first. That settles which lies below which,
/// and each call then stacks them in that order at their real sizes.
class ArenaLayout {
 public:
  using Block = std::uint32_t;

  Block allocate(Size bytes);
  void release(Block block);

  /// The offset of each block, and then the size of the whole.
  std::vector<SizeRef> finish(SizeProgramBuilder& sizes) const;

 private:
  struct Placed {
    Size bytes;
    std::int64_t begin;
    std::int64_t end;
    llvm::SmallVector<Block, 2> below{};  ///< Neighbours that it has had while both were alive.
  };

  std::vector<Placed> blocks_;
  std::map<std::int64_t, Block> alive_;        // By where they begin.
  std::map<std::int64_t, std::int64_t> gaps_;  // From begin to end.
  std::int64_t size_ = 0;
};

}  // namespace taper
