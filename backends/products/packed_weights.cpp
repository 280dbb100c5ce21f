#include "backends/products/packed_weights.h"

#include <algorithm>
#include <utility>

namespace taper {

std::shared_ptr<Storage> PackedWeights::find_or_pack(const Tensor& weight, std::string format,
                                                     std::int64_t bytes,
                                                     llvm::function_ref<void(std::byte*)> pack) {
  format += format_shape(weight->sizes) + format_shape(weight->strides);

  const std::scoped_lock lock(mutex_);
  if (copies_.size() >= next_sweep_) {
    forget_expired();
  }

  Copy& copy = copies_[{weight->data(), std::move(format)}];
  std::shared_ptr<Storage> packed = copy.packed.lock();
  if (!packed || copy.source.lock() != weight->storage) {
    packed = allocate(bytes);
    pack(packed->data);
    copy = {weight->storage, packed};
  }
  return packed;
}

std::vector<PackedWeights::Entry> PackedWeights::entries() {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry> all;
  for (const auto& [key, copy] : copies_) {
    if (Entry entry{copy.source.lock(), 0, key.second, copy.packed.lock()};
        entry.source && entry.packed) {
      entry.offset = key.first - entry.source->data;
      all.push_back(std::move(entry));
    }
  }
  return all;
}

void PackedWeights::add(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  copies_[{entry.source->data + entry.offset, entry.format}] = {entry.source, entry.packed};
}

// The weights of a large model lie together, so that they fill huge pages.
std::shared_ptr<Storage> PackedWeights::allocate(std::int64_t bytes) {
  constexpr std::int64_t max_slab_bytes = 32 << 20;
  const std::int64_t room = (bytes + 63) / 64 * 64;
  std::shared_ptr<Storage> slab = slab_.lock();
  if (!slab || slab_used_ + room > slab->bytes) {
    slab_ = slab = allocate_storage(std::max(room, std::min(4 * total_bytes_, max_slab_bytes)));
    slab_used_ = 0;
  }
  total_bytes_ += room;
  std::byte* data = slab->data + std::exchange(slab_used_, slab_used_ + room);
  return std::make_shared<Storage>(Storage{data, bytes, Device::CPU, std::move(slab)});
}

void PackedWeights::forget_expired() {
  std::erase_if(copies_, [](const auto& entry) { return entry.second.packed.expired(); });
  next_sweep_ = 2 * (copies_.size() + 1);
}

}  // namespace taper
