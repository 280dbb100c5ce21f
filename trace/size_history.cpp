#include "trace/size_history.h"

#include <algorithm>
#include <map>
#include <utility>

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/Sequence.h>

#include "core/value.h"

namespace taper {

void SizeHistory::Seen::add(std::int64_t value) {
  varies |= value != first;
  hash = llvm::hash_combine(hash, value);
}

void SizeHistory::add(const Signature& signature) {
  for (auto [seen, values] :
       {std::pair(&dims_, &signature.dims), {&numbers_, &signature.numbers}}) {
    for (const auto [index, value] : llvm::enumerate(*values)) {
      (index < seen->size() ? (*seen)[index] : seen->emplace_back(Seen{value})).add(value);
    }
  }
}

void SizeHistory::vary_all() {
  for (Seen& seen : dims_) {
    seen.varies = true;
  }
}

class SizeHistory::Builder {
 public:
  Builder(const SizeHistory& history, const Signature& signature, llvm::ArrayRef<Declared> declared,
          Assumptions& result)
      : history_(history), signature_(signature), result_(result) {
    for (const Declared& size : declared) {
      Seen seen{0};
      llvm::for_each(size.values, [&](std::int64_t value) { seen.add(value); });
      declared_.emplace(seen.hash, &size);
    }
  }

  void add(const Value& value, const std::string& name) {
    if (value.kind() == Value::Kind::Tensor) {
      add_tensor(tensor_of(value), name);
      add(tensor_of(value).parts, name);
    } else if (is_number(value)) {
      const std::size_t index = result_.numbers.size();
      result_.numbers.push_back(index < history_.numbers_.size() &&
                                history_.numbers_[index].varies);
    } else if (is_sequence(value)) {
      for (const auto [index, item] : llvm::enumerate(items_of(value))) {
        add(item, name.empty() ? name : fmt::format("{}{}", name, index));
      }
    }
  }

 private:
  void add_tensor(const TensorImpl& tensor, const std::string& name) {
    SizedLayout layout = sized(tensor);
    const std::size_t first = std::exchange(next_dim_, next_dim_ + (2 * tensor.rank()));
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      layout.sizes[axis] = dim(first + axis, name, "size", axis);
    }

    // A stride that steps over whole axes is the product of their sizes. Inner axes go first.
    Shape axes(llvm::reverse(llvm::seq<std::int64_t>(tensor.rank())));
    std::ranges::stable_sort(axes, {}, [&](std::int64_t axis) { return tensor.strides[axis]; });
    std::map<std::int64_t, Size> products;
    for (const std::int64_t axis : axes) {
      const auto product = products.find(tensor.strides[axis]);
      Size& stride = layout.strides[axis];
      stride = product != products.end() ? product->second
                                         : dim(first + tensor.rank() + axis, name, "stride", axis);
      if (tensor.sizes[axis] > 1) {
        const Size reach = stride * layout.sizes[axis];
        products[reach.example()] = reach;
      }
    }
    result_.tensors.push_back(
        {std::move(layout), llvm::is_contained(signature_.constants, &tensor)});
  }

  Size dim(std::size_t index, const std::string& tensor, std::string_view kind, std::size_t axis) {
    const std::int64_t value = signature_.dims[index];
    if (index >= history_.dims_.size() || !history_.dims_[index].varies || value < 2 ||
        value > SizeAlgebra::max_variable) {
      return value;
    }
    const std::size_t hash = history_.dims_[index].hash;
    Size& variable = variables_[{hash, value}];
    if (variable == 0) {
      const auto found = declared_.find(hash);
      const std::string name = tensor.empty() ? "" : fmt::format("{}.{}{}", tensor, kind, axis);
      variable =
          result_.algebra->variable(found != declared_.end() ? found->second->name : name, value);
      can_assume_at_most(2, variable);
      if (found != declared_.end()) {
        can_assume_at_most(found->second->lowest, variable);
        can_assume_at_most(variable, found->second->highest);
      }
    }
    return variable;
  }

  const SizeHistory& history_;
  const Signature& signature_;
  Assumptions& result_;
  std::map<std::size_t, const Declared*> declared_;
  std::map<std::pair<std::size_t, std::int64_t>, Size> variables_;
  std::size_t next_dim_ = 0;
};

Assumptions SizeHistory::assume(const Signature& signature, llvm::ArrayRef<std::string> names,
                                llvm::ArrayRef<Declared> declared) const {
  Assumptions result{
      .examples = llvm::ArrayRef(signature.slots).take_front(signature.argument_count),
      .device = signature.device,
      .tape = signature.tape};
  for (const std::size_t index : signature.hidden) {
    result.examples[index] = ValueAccess::make(Value::Kind::Opaque, nullptr);
  }
  Builder builder(*this, signature, declared, result);
  for (const auto [index, example] : llvm::enumerate(result.examples)) {
    builder.add(example, index < names.size() ? names[index] : "");
  }
  return result;
}

}  // namespace taper
