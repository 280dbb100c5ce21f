#include "builtins/host/narrowing.h"

#include <algorithm>

#include "builtins/operator.h"
#include "core/error.h"
#include "core/tensor.h"
#include "ir/kept_types.h"

namespace taper::host {
namespace {

// The stand-in for a list or a dict does not show what type that has kept.
void require_real_container(const HostCall& call) {
  if (call.console == nullptr && (is_sequence(call[0]) || call[0].kind() == Value::Kind::Dict)) {
    throw NotKnownYet{};
  }
}

// Whether the value's kind is that of a member of the type, whatever items it holds.
bool has_kind_of(const Value& value, const ir::Type& type) {
  return std::ranges::any_of(members_of(type), [&](const ir::Type& member) {
    return (member.is(ir::TypeKind::List) && value.kind() == Value::Kind::List) ||
           (member.is(ir::TypeKind::Tuple) && value.kind() == Value::Kind::Tuple) ||
           (member.is(ir::TypeKind::Dict) && value.kind() == Value::Kind::Dict) ||
           has_type(value, member);
  });
}

// Source code never makes a wrong cast, but IR text can.
void finish_cast(const HostCall& call, bool fits) {
  if (!fits && call[0].kind() != Value::Kind::Opaque) {
    if (call.console == nullptr) {
      throw NotKnownYet{};
    }
    fail("TypeError: expected {}, but got {}", annotation_of(call.node->output()->type),
         name_of(call[0].kind()));
  }
  call.result() = call[0];
}

void cast_unchecked(const HostCall& call) {
  call.result() = call[0];
}

void cast_by_kind(const HostCall& call) {
  finish_cast(call, has_kind_of(call[0], call.node->output()->type));
}

// A container from the host has kept no type yet, and keeps the first that it is found to have.
void cast_by_contents(const HostCall& call) {
  const ir::Type& type = call.node->output()->type;
  if (!ir::has_items(type) || ir::is_view_of_any(type)) {
    return finish_cast(call, has_type(call[0], type));
  }
  require_real_container(call);
  ir::keep_type(call[0], call.node->input(0)->type);
  if (has_type(call[0], type)) {
    ir::keep_type(call[0], type);
  }
  finish_cast(call, has_type(call[0], type));
}

// Only a copy of a `List[int]` can be a `List[Optional[int]]`, since that may be given a None.
void cast_by_copying(const HostCall& call) {
  require_known(call[0]);
  call.result() = Value::list(items_of(call[0]));
}

}  // namespace

void test_instance(const HostCall& call) {
  require_known(call[0]);
  const ir::Type& known = call.node->input(0)->type;
  const auto is_instance = [&](const ir::Type& type) {
    if (ir::has_items(type) && (ir::is_open(known) || !is_subtype(type, known))) {
      require_real_container(call);
    }
    return has_type(call[0], type);
  };
  call.result() = std::ranges::any_of(call.node->types, is_instance);
}

HostOperator cast_between(const ir::Type& from, const ir::Type& to) {
  if (is_subtype(from, to)) {
    return {cast_unchecked, HostKind::Moves};
  }
  if (from.is(ir::TypeKind::List) && to.is(ir::TypeKind::List) && !ir::is_view_of_any(to) &&
      is_subtype(from.element(), to.element())) {
    return {cast_by_copying, HostKind::Moves};
  }
  const auto kind_decides = [&](const ir::Type& member) {
    const auto is_alike = [&](const ir::Type& other) { return other.is(member.kind()); };
    return is_subtype(member, to) ||
           (!member.is(ir::TypeKind::Any) && std::ranges::none_of(members_of(to), is_alike));
  };
  const bool is_shallow = std::ranges::all_of(members_of(from), kind_decides);
  return {is_shallow ? cast_by_kind : cast_by_contents, HostKind::Moves};
}

bool may_fill_view(const ir::Node& node) {
  const llvm::ArrayRef<ir::Parameter> parameters = node.schema->parameters;
  const auto is_new_content = [](const ir::Parameter& parameter) {
    return parameter.alias.escapes || !parameter.type.elements().empty();
  };
  return parameters.size() > 1 && parameters.front().is_written() &&
         ir::is_view_of_any(node.input(0)->type) &&
         std::ranges::any_of(parameters.drop_front(), is_new_content);
}

void fill_unless_view(const HostCall& call) {
  require_known(call[0]);
  if (ir::has_kept_type(call[0], call.node->input(0)->type) == false) {
    fail(
        "TypeError: this {} holds a narrower type than Any; test for that, as in List[int], "
        "before adding to it",
        name_of(call[0].kind()));
  }
  operator_of(*call.node).host.run(call);
}

}  // namespace taper::host
