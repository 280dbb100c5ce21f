#include "decompositions/effect_search.h"

#include <llvm/ADT/SetVector.h>

namespace taper {

bool reaches_effect(const ir::Function& function, const Scripts& scripts, bool enters_operators) {
  llvm::SetVector<const ir::Function*> reached;
  reached.insert(&function);
  bool is_found = false;
  for (std::size_t next = 0; next < reached.size() && !is_found; ++next) {
    ir::walk(reached[next]->graph().body(), [&](const ir::Node& node) {
      if (node.kind == ir::NodeKind::Call) {
        reached.insert(node.callee);
      } else if (node.kind == ir::NodeKind::Operator) {
        const Operator& op = operator_of(node);
        is_found |= op.is_random || op.host.kind == HostKind::Effect || !is_built_in(op.name);
        const ir::Function* inner = enters_operators ? scripts.decomposition(op) : nullptr;
        if (inner != nullptr) {
          reached.insert(inner);
        }
      }
    });
  }
  return is_found;
}

}  // namespace taper
