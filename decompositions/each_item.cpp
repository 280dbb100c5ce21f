#include "decompositions/each_item.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <llvm/ADT/StringRef.h>

#include "builtins/matching.h"
#include "decompositions/generated.h"

namespace taper {
namespace {

// Those whose operator has another name. The clamps take a number as well as a tensor.
constexpr auto item_operators = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"maximum", "clamp_min"},
    {"maximum_", "clamp_min_"},
    {"minimum", "clamp_max"},
    {"minimum_", "clamp_max_"},
    {"norm", "linalg_vector_norm"},
    {"powsum", "linalg__powsum"},
});

}  // namespace

std::unique_ptr<ir::Function> derive_for_each_item(const Operator& op,
                                                   const Environment& environment) {
  llvm::StringRef bare = op.name;
  if (!bare.consume_front("aten::_foreach_")) {
    return nullptr;
  }
  const auto* row =
      llvm::find_if(item_operators, [&](auto each) { return bare.str() == each.first; });
  const std::string name =
      "aten::" + (row != item_operators.end() ? std::string(row->second) : bare.str());

  return generate_decomposition(op, {}, [&](ir::Builder& builder, const Values& arguments) {
    const auto apply = [&](ir::Builder& at, std::string_view callee,
                           llvm::ArrayRef<CallArgument> given) {
      return call_operator(at, environment.operators, callee, given);
    };
    const auto has_items = [&](std::size_t index) {
      return arguments[index]->type.is(ir::TypeKind::List) ||
             op.parameters[index].name == "scalars";
    };
    Values lengths;
    for (const auto [index, argument] : llvm::enumerate(arguments)) {
      if (has_items(index)) {
        lengths.push_back(apply(builder, "aten::len", {{argument}}));
      }
    }
    ir::Value* count =
        builder.call(*environment.scripts.functions("taper.forms.common_length").at(0),
                     builder.list(ir::TypeKind::Int, lengths));
    ir::Value* results = builder.list(ir::TypeKind::Tensor, {});
    results->name = "results";

    ir::Value* goes_on = builder.constant(true);
    ir::Block& body = builder.insert({ir::NodeKind::Loop}, {count, goes_on}, {}).add_block();
    ir::Value* trip = body.add_input(ir::TypeKind::Int);
    ir::Builder inside(body);
    std::vector<CallArgument> items;
    for (const auto [index, parameter] : llvm::enumerate(op.parameters)) {
      ir::Value* item = arguments[index];
      if (has_items(index)) {
        item =
            item->type.is(ir::TypeKind::List)
                ? apply(inside, "aten::__getitem__", {{item}, {trip}})
                : apply(inside, "aten::item",
                        {{apply(inside, "aten::select", {{item}, {inside.constant(0)}, {trip}})}});
      }
      const bool is_named = parameter.is_keyword_only || parameter.name == "dtype";
      items.push_back({item, is_named ? parameter.name : index == 3 ? "value" : ""});
    }
    apply(inside, "aten::append", {{results}, {apply(inside, name, items)}});
    body.add_output(goes_on);
    return Values(op.results.size(), results);
  });
}

}  // namespace taper
