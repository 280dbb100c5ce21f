#include "frontend/emit/generics.h"

#include <memory>

#include "frontend/emit/specialized.h"
#include "frontend/syntax/parser.h"

namespace taper::frontend {
namespace {

constexpr std::string_view generic_sum = R"(
def sum(items, total):
    for item in items:
        total = total + item
    return total
)";

constexpr std::string_view generic_merge_sort = R"(
def sort(items, reverse):
    width = 1
    while width < len(items):
        runs = items.copy()
        for start in range(0, len(runs), 2 * width):
            middle, end = min(start + width, len(runs)), min(start + 2 * width, len(runs))
            left, right = start, middle
            for place in range(start, end):
                if left == middle or (
                    right < end
                    and (runs[left] < runs[right] if reverse else runs[right] < runs[left])
                ):
                    items[place] = runs[right]
                    right += 1
                else:
                    items[place] = runs[left]
                    left += 1
        width *= 2
)";

constexpr std::string_view generic_reduce = R"(
def reduce(function, items, total=None):
    rest = list(items)
    if total is None:
        total = rest.pop(0)
    for item in rest:
        total = function(total, item)
    return total
)";

template <typename Given>
ir::Value* instantiate(Emitter& emitter, std::string_view text, const Given& arguments) {
  SyntaxTree tree(
      std::make_shared<const Source>("<builtin>", std::string(text), Source::Origin::BuiltIn));
  // At position 0, the file cannot have hidden any builtin.
  return call_specialized(emitter, {*parse_file(tree).front(), emitter.scope, tree, 0}, arguments);
}

}  // namespace

ir::Value* emit_generic_sum(Emitter& emitter, ir::Value* items, ir::Value* start) {
  return instantiate(emitter, generic_sum, std::vector<GivenArgument>{{items}, {start}});
}

ir::Value* emit_generic_reduce(Emitter& emitter, Expressions written) {
  return instantiate(emitter, generic_reduce, written);
}

ir::Value* emit_sort(Emitter& emitter, ir::Value* list, Arguments arguments) {
  if (!list->type.element().is(ir::TypeKind::Class)) {
    arguments.insert(arguments.begin(), {list});
    return emitter.call("aten::sort", arguments);
  }
  const ir::Schema signature{"sort", "", {{"reverse", ir::TypeKind::Bool, Value(false)}}};
  const Match match =
      match_call(emitter.builder, emitter.environment().operators, "sort", {&signature}, arguments);
  return instantiate(emitter, generic_merge_sort,
                     std::vector<GivenArgument>{{list}, {match.inputs.front()}});
}

}  // namespace taper::frontend
