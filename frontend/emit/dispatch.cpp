#include "frontend/emit/dispatch.h"

#include <algorithm>
#include <vector>

#include "frontend/emit/branches.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/statements.h"

namespace taper::frontend {
namespace {

ir::Value* dispatch(Emitter& emitter, const BoundMethod& method, llvm::ArrayRef<ir::Type> classes,
                    Arguments arguments) {
  if (classes.size() == 1) {
    arguments.insert(arguments.begin(), {emitter.builder.cast(method.object, classes.front())});
    const Overloads& overloads = *find_method(emitter, classes.front(), method.name);
    return call_functions(emitter, compile_callee(emitter, overloads), arguments);
  }
  const llvm::ArrayRef<ir::Type> half = classes.take_front(classes.size() / 2);
  const ir::Operation test{.kind = ir::NodeKind::IsInstance, .types = half};
  ir::Node& branch = emitter.builder.insert(
      {ir::NodeKind::If},
      {emitter.builder.insert(test, {method.object}, {ir::TypeKind::Bool}).output()}, {});
  for (const llvm::ArrayRef<ir::Type> part : {half, classes.drop_front(half.size())}) {
    ir::Block& block = branch.add_block();
    emitter.build_in(block, [&] { block.add_output(dispatch(emitter, method, part, arguments)); });
  }
  return branch.add_output(
      ir::join(branch.block(0).output()->type, branch.block(1).output()->type));
}

}  // namespace

bool needs_dispatch(const Emitter& emitter, const BoundMethod& method) {
  return method.object->type.is(ir::TypeKind::Union) &&
         llvm::all_of(method.object->type.elements(), [&](const ir::Type& member) {
           return member.is(ir::TypeKind::Class) &&
                  find_method(emitter, member, method.name) != nullptr;
         });
}

// A method may well belong to the interface that it calls. That is recursion only if its own class
// turns up there, so it is refused only then.
ir::Value* call_on_union(Emitter& emitter, const BoundMethod& method, Expressions written) {
  const Arguments arguments = emit_arguments(emitter, written);
  std::vector<ir::Type> classes = method.object->type.elements();
  const auto running = std::ranges::stable_partition(classes, [&](const ir::Type& member) {
    return !find_method(emitter, member, method.name)->front()->is_compiling;
  });
  if (!running.empty() && running.size() < classes.size()) {
    const ir::Operation test{.kind = ir::NodeKind::IsInstance,
                             .types = {running.begin(), running.end()}};
    const Condition recurs{
        emitter.builder.insert(test, {method.object}, {ir::TypeKind::Bool}).output()};
    emit_branch(
        emitter, recurs,
        [&] {
          raise_exception(emitter, emitter.constant("recursion is not supported"),
                          "NotImplementedError");
        },
        [] {});
    classes.erase(running.begin(), running.end());
  }
  return dispatch(emitter, method, classes, arguments);
}

}  // namespace taper::frontend
