#include "frontend/exported/trees.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"

namespace taper::frontend {
namespace {

// Empty unless they are all strings or ints.
std::vector<Value> read_keys(const llvm::json::Value* listed) {
  std::vector<Value> keys;
  const llvm::json::Array* items = listed != nullptr ? listed->getAsArray() : nullptr;
  for (std::size_t index = 0; items != nullptr && index < items->size(); ++index) {
    if (const auto text = (*items)[index].getAsString()) {
      keys.emplace_back(text->str());
    } else if (const auto number = (*items)[index].getAsInteger()) {
      keys.emplace_back(*number);
    } else {
      return {};
    }
  }
  return keys;
}

// A dict's context lists its keys. A dataclass's starts with a list of its fields.
std::vector<Value> keys_in_context(const Json& context) {
  if (const llvm::json::Object* parts = context.value().getAsObject()) {
    return read_keys(parts->get("dict_context"));
  }
  if (!context.value().getAsString().value_or("").starts_with("[")) {
    return {};
  }
  const llvm::json::Value parsed = parse_json(context.text(), "a tree's context");
  const llvm::json::Array& items = *parsed.getAsArray();
  return read_keys(!items.empty() && items.front().getAsArray() != nullptr ? &items.front()
                                                                           : &parsed);
}

Tree read_subtree(const Json& spec, const std::optional<Json>& named_tuples) {
  const std::optional<Json> type = spec.find("type");
  if (!type) {
    return {};
  }
  Tree tree{Tree::Kind::Tuple};
  for (const Json& child : spec["children_spec"].items()) {
    tree.children.push_back(read_subtree(child, named_tuples));
  }

  const llvm::StringRef name = type->text();
  if (name == "collections.namedtuple") {
    if (const auto fields =
            named_tuples ? named_tuples->find(spec["context"].text()) : std::nullopt) {
      tree.keys = read_keys(&(*fields)["field_names"].value());
    }
  } else if (name.ends_with("list") || name == "collections.deque") {
    tree.kind = Tree::Kind::List;
  } else if (const std::optional<Json> context = spec.find("context")) {
    tree.keys = keys_in_context(*context);
    const bool is_dict = name.ends_with_insensitive("dict");
    if (tree.keys.size() == tree.children.size() && (is_dict || !tree.keys.empty())) {
      tree.kind = Tree::Kind::Dict;
    } else if (is_dict) {
      fail(ErrorKind::Unsupported,
           "a dict among the inputs or outputs has keys that are not strings or ints");
    }
  }
  return tree;
}

std::string union_of_annotations(const std::vector<std::string>& all, std::string_view if_none) {
  const llvm::SetVector<llvm::StringRef> distinct(all.begin(), all.end());
  return all.empty() ? std::string(if_none) : fmt::format("Union[{}]", llvm::join(distinct, ", "));
}

Value key_of_child(const Tree& tree, std::size_t index) {
  return tree.kind == Tree::Kind::Dict ? tree.keys[index] : Value(index);
}

}  // namespace

std::vector<Tree*> Tree::leaves() {
  std::vector<Tree*> result;
  if (kind == Kind::Leaf) {
    result.push_back(this);
  }
  for (Tree& child : children) {
    llvm::append_range(result, child.leaves());
  }
  return result;
}

const Tree* Tree::find(llvm::ArrayRef<Value> path) const {
  if (path.empty()) {
    return this;
  }
  for (const auto [index, child] : llvm::enumerate(children)) {
    if (KeyEqual()(path.front(), key_of_child(*this, index)) ||
        (index < keys.size() && KeyEqual()(path.front(), keys[index]))) {
      return child.find(path.drop_front());
    }
  }
  return nullptr;
}

Tree read_tree(const Json& spec, const std::optional<Json>& named_tuples) {
  const llvm::json::Value parsed = parse_json(spec.text(), "a tree");
  const std::vector<Json> parts = Json(parsed, "a tree").items();
  if (parts.size() != 2 || parts.front().integer() != 1) {
    spec.refuse("a tree of version 1");
  }
  return read_subtree(parts.back(), named_tuples);
}

void describe_tree(Tree& tree, const std::string& label) {
  constexpr std::size_t max_label_size = 500;
  tree.label = label.size() <= max_label_size ? label : "...";
  std::vector<std::string> keys;
  std::vector<std::string> items;
  for (const auto [index, child] : llvm::enumerate(tree.children)) {
    const Value key = key_of_child(tree, index);
    describe_tree(child, fmt::format("{}[{}]", tree.label, repr(key)));
    keys.emplace_back(key.kind() == Value::Kind::Int ? "int" : "str");
    items.push_back(child.annotation);
  }
  if (tree.kind == Tree::Kind::Tuple) {
    tree.annotation = fmt::format("Tuple[{}]", items.empty() ? "()" : llvm::join(items, ", "));
  } else if (tree.kind == Tree::Kind::List) {
    tree.annotation = fmt::format("List[{}]", union_of_annotations(items, "Tensor"));
  } else if (tree.kind == Tree::Kind::Dict) {
    tree.annotation = fmt::format("Dict[{}, {}]", union_of_annotations(keys, "str"),
                                  union_of_annotations(items, "Tensor"));
  }
}

void write_unpacking(const Tree& tree, const std::string& whole, Code& code) {
  if (tree.kind == Tree::Kind::Leaf) {
    code.line("{} = {}", tree.expression, whole);
  } else if (tree.kind != Tree::Kind::Tuple) {
    const std::string length = fmt::format("len({})", whole);
    code.raise_if(fmt::format("{} != {}", length, tree.children.size()),
                  "the input {} has {} items, but the program was exported for {}",
                  {quote(tree.label), length, std::to_string(tree.children.size())});
  }
  for (const auto [index, child] : llvm::enumerate(tree.children)) {
    const std::string key = repr(key_of_child(tree, index));
    if (tree.kind == Tree::Kind::Dict) {
      code.raise_if(fmt::format("{} not in {}", key, whole), "the input {} is missing",
                    {quote(child.label)});
    }
    const std::string part = code.fresh("part");
    code.line("{} = {}[{}]", part, whole, key);
    code.raise_if(fmt::format("not isinstance({}, {})", part, child.annotation),
                  "the input {} has another type than the program was exported for",
                  {quote(child.label)});
    write_unpacking(child, part, code);
  }
}

std::string spell_tree(const Tree& tree) {
  std::vector<std::string> items;
  for (const auto [index, child] : llvm::enumerate(tree.children)) {
    items.push_back((tree.kind == Tree::Kind::Dict ? repr(tree.keys[index]) + ": " : "") +
                    spell_tree(child));
  }
  switch (tree.kind) {
    case Tree::Kind::Leaf:
      return tree.expression;
    case Tree::Kind::Tuple:
      return fmt::format("({})", each_with_comma(items));
    case Tree::Kind::List:
      return fmt::format("annotate({}, [{}])", tree.annotation, llvm::join(items, ", "));
    case Tree::Kind::Dict:
      break;
  }
  return fmt::format("annotate({}, {{{}}})", tree.annotation, llvm::join(items, ", "));
}

}  // namespace taper::frontend
