#include "trace/gradients/recording.h"

#include <llvm/ADT/STLExtras.h>

namespace taper {

void TapeRequest::append_to(std::vector<std::int64_t>& form) const {
  const auto add_flags = [&](auto... flags) {
    std::int64_t bits = 0;
    ((bits = (bits << 2) | static_cast<std::int64_t>(flags)), ...);
    form.push_back(bits);
  };
  add_flags(is_enabled, saves);
  for (const TensorArgument& tensor : tensors) {
    add_flags(tensor.history, tensor.views_leaf, tensor.is_cut, tensor.retains,
              tensor.shares_memory, tensor.is_read, tensor.is_written);
    form.insert(form.end(), {tensor.same_as, tensor.gradient});
  }
  form.push_back(static_cast<std::int64_t>(node_count));
  for (const Pass& pass : passes) {
    add_flags(pass.how.keeps_graph, pass.how.creates_graph);
    form.insert(form.end(), {std::ssize(pass.seeds), std::ssize(pass.needs)});
    for (const auto [seed, is_wanted] : llvm::zip(pass.seeds, pass.wanted)) {
      add_flags(seed, is_wanted);
    }
    llvm::append_range(form, pass.needs);
  }
}

}  // namespace taper
