#include "runtime/deep_copy.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "core/dict.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

// Copies containers and the records of tensors, but leaves the tensors on their old storage.
class StructureCopier {
 public:
  std::vector<TensorImpl*> tensors;

  Value copy(const Value& value, int depth = 0) {
    constexpr int max_depth = 256;
    if (value.kind() < Value::Kind::Tensor) {
      return value;
    }
    if (const auto found = copies_.find(identity_of(value)); found != copies_.end()) {
      return found->second;
    }
    if (depth == max_depth) {
      fail(ErrorKind::Input, "cannot copy a value that nests more than {} deep", max_depth);
    }

    // It is known before it is filled, since it may hold itself.
    Value result = copies_[identity_of(value)] = shell_of(value);
    if (is_sequence(value)) {
      for (Value& item : items_of(result)) {
        item = copy(item, depth + 1);
      }
    } else if (value.kind() == Value::Kind::Tensor) {
      tensor_of(result).parts = copy(tensor_of(value).parts, depth + 1);
    } else if (value.kind() == Value::Kind::Dict) {
      for (const auto& [key, item] : dict_of(value)) {
        dict_of(result).set(copy(key, depth + 1), copy(item, depth + 1));
      }
    } else if (value.kind() == Value::Kind::Object) {
      for (const auto& [name, item] : object_of(value).attributes) {
        object_of(result).set(name, copy(item, depth + 1));
      }
    }
    return result;
  }

 private:
  Value shell_of(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::Tensor: {
        auto tensor = std::make_shared<TensorImpl>(tensor_of(value));
        if (tensor->storage) {
          tensors.push_back(tensor.get());
        }
        return Tensor(std::move(tensor));
      }
      case Value::Kind::List:
        return Value::list(items_of(value));
      case Value::Kind::Tuple:
        return Value::tuple(items_of(value));
      case Value::Kind::Dict:
        return Value::dict({});
      case Value::Kind::Object:
        return make_object(object_of(value).class_name);
      default:
        return value;
    }
  }

  std::unordered_map<const void*, Value> copies_;
};

// Moves the tensors, whose storage covers all of `memory` between them, to a copy of it.
void move_to_copy(llvm::ArrayRef<TensorImpl*> tensors, std::span<std::byte> memory, Device device) {
  constexpr std::size_t widest_element = 16;
  const auto padding =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory.data()) % widest_element);
  const Tensor source =
      Tensor::from_blob(memory.data(), {std::ssize(memory)}, DType::UInt8, {.device = device})
          .to(Device::CPU);
  const Tensor padded = Tensor::empty({padding + std::ssize(memory)}, DType::UInt8);
  std::copy_n(source->data(), memory.size(), padded->data() + padding);
  const Tensor block = padded.to(device);

  std::unordered_map<std::shared_ptr<Storage>, std::shared_ptr<Storage>> copies;
  for (TensorImpl* tensor : tensors) {
    const Storage& old = *tensor->storage;
    std::shared_ptr<Storage>& copy = copies[tensor->storage];
    if (!copy) {
      copy = std::make_shared<Storage>(Storage{block->data() + padding + (old.data - memory.data()),
                                               old.bytes, device, block->storage});
    }
    tensor->storage = copy;
  }
}

}  // namespace

void replace_with_copies(llvm::MutableArrayRef<Value> values) {
  StructureCopier copier;
  const std::vector<Value> originals(values.begin(), values.end());  // Copies go by their address.
  std::ranges::transform(originals, values.begin(),
                         [&](const Value& value) { return copier.copy(value); });

  // Two blobs may be parts of one buffer, so storage that overlaps is copied as one block.
  std::vector<TensorImpl*>& tensors = copier.tensors;
  std::ranges::sort(tensors, {}, [](const TensorImpl* tensor) {
    return std::pair(tensor->device, tensor->storage->data);
  });
  for (llvm::ArrayRef<TensorImpl*> rest = tensors; !rest.empty();) {
    const Device device = rest.front()->device;
    std::byte* const begin = rest.front()->storage->data;
    std::byte* end = begin + rest.front()->storage->bytes;
    std::size_t count = 1;
    for (; count < rest.size() && rest[count]->device == device && rest[count]->storage->data < end;
         ++count) {
      end = std::max(end, rest[count]->storage->data + rest[count]->storage->bytes);
    }
    if (begin != end) {
      move_to_copy(rest.take_front(count), {begin, end}, device);
    }
    rest = rest.drop_front(count);
  }
}

}  // namespace taper
