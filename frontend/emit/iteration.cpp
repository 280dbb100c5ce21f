#include "frontend/emit/iteration.h"

#include <algorithm>
#include <array>

#include "frontend/emit/calls.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/constant_values.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/names.h"
#include "frontend/scope/classes.h"

namespace taper::frontend {
namespace {

Iterable iterate_range(Emitter& emitter, Expressions written) {
  std::vector<ir::Value*> bounds;
  for (const CallArgument& argument : emit_arguments(emitter, written)) {
    if (!argument.keyword.empty()) {
      emitter.fail("range takes no keyword arguments");
    }
    bounds.push_back(emitter.convert(argument.value, ir::TypeKind::Int, "an argument of range"));
  }
  if (bounds.empty() || bounds.size() > 3) {
    emitter.fail("range takes 1 to 3 arguments, but got {}", bounds.size());
  }
  if (bounds.size() == 1) {
    return {.length = bounds.front(), .item_at = std::identity()};
  }

  ir::Value* start = bounds[0];
  ir::Value* step = bounds.size() == 3 ? bounds[2] : emitter.constant(1);
  return {.length = emitter.apply("aten::__range_length", {start, bounds[1], step}),
          .item_at = [&emitter, start, step](ir::Value* index) {
            return emitter.apply("aten::__derive_index", {index, start, step});
          }};
}

Iterable zip_together(Emitter& emitter, std::vector<Iterable> parts) {
  if (std::ranges::all_of(parts, [](const Iterable& part) { return part.items.has_value(); })) {
    std::vector<ir::Value*> items;
    const auto has_next = [&](const Iterable& part) { return part.items->size() > items.size(); };
    while (!parts.empty() && std::ranges::all_of(parts, has_next)) {
      items.push_back(emitter.builder.tuple(llvm::to_vector(llvm::map_range(
          parts, [&](const Iterable& part) { return (*part.items)[items.size()]; }))));
    }
    return {std::move(items)};
  }

  ir::Value* length = nullptr;
  for (Iterable& part : parts) {
    part = indexed(emitter, std::move(part));
    length = length == nullptr ? part.length : emitter.apply("prim::min", {length, part.length});
  }
  return {.length = length, .item_at = [&emitter, parts = std::move(parts)](ir::Value* index) {
            return emitter.builder.tuple(llvm::to_vector(
                llvm::map_range(parts, [&](const Iterable& part) { return part.item_at(index); })));
          }};
}

void check_same_length(Emitter& emitter, llvm::ArrayRef<Iterable> parts) {
  const auto length_of = [&](const Iterable& part) {
    // The length of a range may be negative.
    return part.items ? emitter.constant(part.items->size())
                      : emitter.apply("prim::max", {part.length, emitter.constant(0)});
  };
  for (std::size_t index = 1; index < parts.size(); ++index) {
    emitter.apply("aten::_assert",
                  {emitter.apply("aten::eq", {length_of(parts[0]), length_of(parts[index])}),
                   emitter.constant("the arguments of zip differ in length")});
  }
}

Iterable iterate_zip(Emitter& emitter, Expressions written) {
  std::vector<Iterable> parts;
  for (const Expression* argument : written) {
    if (!argument->is(ExpressionKind::Keyword)) {
      parts.push_back(emit_iterable(emitter, *argument));
    } else if (argument->text == "strict") {
      emit_branch(
          emitter, emit_condition(emitter, (*argument)[0]),
          [&] { check_same_length(emitter, parts); }, [] {});
    } else {
      emitter.fail("zip has no parameter '{}'", argument->text);
    }
  }
  return zip_together(emitter, std::move(parts));
}

Iterable iterate_enumerate(Emitter& emitter, Expressions written) {
  const bool has_keyword = written.size() == 2 && written[1]->is(ExpressionKind::Keyword);
  if (written.empty() || written.size() > 2 || (has_keyword && written[1]->text != "start")) {
    emitter.fail("enumerate takes an iterable, and perhaps a start");
  }
  Iterable result = emit_iterable(emitter, *written[0]);
  ir::Value* start = written.size() == 1
                         ? nullptr
                         : emit_as(emitter, has_keyword ? (*written[1])[0] : *written[1],
                                   ir::TypeKind::Int, "the start");
  const auto numbered = [&emitter, start](ir::Value* index, ir::Value* item) {
    return emitter.builder.tuple(
        {start != nullptr ? emitter.apply("aten::add", {start, index}) : index, item});
  };

  if (result.items) {
    for (auto [index, item] : llvm::enumerate(*result.items)) {
      item = numbered(emitter.constant(index), item);
    }
  } else {
    result.item_at = [numbered, item_at = result.item_at](ir::Value* index) {
      return numbered(index, item_at(index));
    };
  }
  return result;
}

Iterable iterate_reversed(Emitter& emitter, Expressions written) {
  if (written.size() != 1) {
    emitter.fail("reversed takes one argument");
  }
  Iterable result = emit_iterable(emitter, *written[0]);
  if (result.items) {
    std::ranges::reverse(*result.items);
    return result;
  }
  ir::Value* last = emitter.apply("aten::sub", {result.length, emitter.constant(1)});
  result.item_at = [&emitter, last, item_at = result.item_at](ir::Value* index) {
    return item_at(emitter.apply("aten::sub", {last, index}));
  };
  return result;
}

struct IterableMaker {
  std::string_view name;
  Iterable (*emit)(Emitter&, Expressions);
};

constexpr auto iterable_makers = std::to_array<IterableMaker>({
    {"range", iterate_range},
    {"zip", iterate_zip},
    {"enumerate", iterate_enumerate},
    {"reversed", iterate_reversed},
});

Iterable iterate_enum(Emitter& emitter, const Class& definition) {
  llvm::SmallVector<ir::Value*> members;
  for (const ir::Parameter& member : definition.fields) {
    members.push_back(emit_constant(emitter, *member.default_value, definition.type));
  }
  return iterable_of(emitter, emitter.builder.list(definition.type, members));
}

}  // namespace

bool makes_iterable(std::string_view path) {
  return std::ranges::count(iterable_makers, path, &IterableMaker::name) > 0;
}

Iterable emit_iterable(Emitter& emitter, const Expression& expression) {
  const At at(emitter, expression.span);
  if (expression.is(ExpressionKind::Call)) {
    const auto* maker =
        std::ranges::find(iterable_makers, path_of(emitter, expression[0]), &IterableMaker::name);
    if (maker != iterable_makers.end()) {
      return maker->emit(emitter, expression.operands.drop_front());
    }
  }

  const Meaning meaning = emit_meaning(emitter, expression);
  if (Class* const* named = std::get_if<Class*>(&meaning);
      named != nullptr && (*named)->kind == Class::Kind::Enum) {
    return iterate_enum(emitter, read_class(**named));
  }
  return iterable_of(emitter, value_of(emitter, meaning));
}

Iterable iterable_of(Emitter& emitter, ir::Value* value) {
  value = present(emitter, value);
  const auto by = [&emitter, value](std::string_view name, ir::Value* dim) {
    return Iterable{.length = emitter.apply("aten::len", {value}),
                    .item_at = [&emitter, value, name, dim](ir::Value* index) {
                      return dim != nullptr ? emitter.apply(name, {value, dim, index})
                                            : emitter.apply(name, {value, index});
                    }};
  };
  switch (value->type.kind()) {
    case ir::TypeKind::Tuple:
      return {unpack_tuple(emitter, value)};
    case ir::TypeKind::String:
      return iterable_of(emitter, emitter.apply("aten::list", {value}));
    case ir::TypeKind::List:
      return by("aten::__getitem__", nullptr);
    case ir::TypeKind::Tensor:
      return by("aten::select", emitter.constant(0));
    case ir::TypeKind::Dict:
      return iterable_of(emitter, emitter.apply("aten::keys", {value}));
    default:
      emitter.fail("{} cannot be iterated over{}", annotation_of(value->type),
                   advice_for(value->type));
  }
}

Iterable indexed(Emitter& emitter, Iterable iterable) {
  return iterable.items ? iterable_of(emitter, make_list(emitter, *iterable.items))
                        : std::move(iterable);
}

void for_each(Emitter& emitter, const Iterable& iterable,
              llvm::function_ref<void(ir::Value*)> body) {
  if (iterable.items) {
    for (ir::Value* item : *iterable.items) {
      emitter.emit_in(emitter.builder.block(), [&] { body(item); });
    }
    return;
  }
  ir::Value* always = emitter.constant(true);
  ir::Block& block =
      emitter.builder.insert({ir::NodeKind::Loop}, {iterable.length, always}, {}).add_block();
  emitter.emit_in(block, [&] { body(iterable.item_at(block.add_input(ir::TypeKind::Int))); });
  block.add_output(always);
}

}  // namespace taper::frontend
