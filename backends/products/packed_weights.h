// Constant weights in the layouts that tiles read, shared by every plan that uses them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/tensor.h"

namespace taper {

/// Without it, each new batch size would cost another copy of a model. It keeps nothing alive: a
/// copy lasts as long as the plans that hold it. Safe to use from many threads.
class PackedWeights {
 public:
  /// The copy of `weight` in the layout that `format` names. If there is none, `pack` fills in so
  /// many bytes.
  std::shared_ptr<Storage> find_or_pack(const Tensor& weight, std::string format,
                                        std::int64_t bytes,
                                        llvm::function_ref<void(std::byte*)> pack);

  struct Entry {
    std::shared_ptr<Storage> source;
    std::int64_t offset;  ///< Of the weight in that, in bytes.
    std::string format;
    std::shared_ptr<Storage> packed;
  };
  /// For a bundle: the copies that are in use, and one to be found again.
  std::vector<Entry> entries();
  void add(const Entry& entry);

 private:
  struct Copy {
    std::weak_ptr<Storage> source;  ///< Once it expires, its address may be another tensor's.
    std::weak_ptr<Storage> packed;
  };

  std::shared_ptr<Storage> allocate(std::int64_t bytes);
  void forget_expired();

  std::mutex mutex_;
  std::map<std::pair<const std::byte*, std::string>, Copy> copies_;
  std::size_t next_sweep_ = 0;

  std::weak_ptr<Storage> slab_;
  std::int64_t slab_used_ = 0;
  std::int64_t total_bytes_ = 0;
};

}  // namespace taper
