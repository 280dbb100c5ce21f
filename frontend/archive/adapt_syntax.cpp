#include "frontend/archive/adapt_syntax.h"

#include <complex>
#include <limits>
#include <optional>
#include <vector>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "frontend/archive/packed_parameters.h"
#include "frontend/limits.h"

namespace taper::frontend {
namespace {

// `a.b.c`, or empty for anything but a name and its attributes.
std::string spell_dotted(const Expression& expression) {
  std::string attributes;
  const Expression* root = &expression;
  for (std::size_t depth = 0; root->is(ExpressionKind::Attribute) && depth < max_syntax_depth;
       ++depth) {
    attributes = fmt::format(".{}{}", root->text, attributes);
    root = root->operands.front();
  }
  return root->is(ExpressionKind::Name) ? std::string(root->text) + attributes : "";
}

// `aten::add` for `torch.add`, `prim::dtype` for `ops.prim.dtype`, and likewise with an overload.
std::optional<std::string> operator_spelled(llvm::StringRef name) {
  if (name.count('.') == 1 && name.consume_front("torch.")) {
    return "aten::" + name.str();
  }
  if ((name.count('.') == 2 || name.count('.') == 3) && name.consume_front("ops.")) {
    return fmt::format("{}::{}", name.split('.').first.str(), name.split('.').second.str());
  }
  return std::nullopt;
}

// `torch.amp.autocast` and its forms for one device. The class does nothing: TorchScript knows it
// by its name.
bool is_autocast_class(llvm::StringRef name) {
  return name.starts_with("__torch__.torch.") && name.contains(".amp.autocast_mode.");
}

class SyntaxAdapter {
 public:
  SyntaxAdapter(SyntaxTree& tree, ArchiveNames& names) : tree_(tree), names_(names) {}

  Statements adapt_file(Statements file) {
    // All are named first, since code may refer to a later file.
    std::vector<Statement> definitions;
    for (const Statement* statement : file) {
      if (statement->is(StatementKind::Class) || statement->is(StatementKind::Function)) {
        const std::string& module = names_.modules.upper_bound(statement->span.begin)->second;
        Statement& definition = definitions.emplace_back(*statement);
        definition.name =
            *names_.definitions.insert(fmt::format("{}.{}", module, statement->name)).first;
        adapt_base(definition);
      }
    }
    std::erase_if(definitions, [](const Statement& next) { return is_autocast_class(next.name); });

    std::vector<const Statement*> adapted;
    adapted.reserve(definitions.size());
    for (const Statement& definition : definitions) {
      adapted.push_back(adapt(&definition));
    }
    return tree_.keep<const Statement*>(adapted);
  }

  const Expression* adapt(const Expression* written) {
    if (written == nullptr) {
      return nullptr;
    }
    const Nesting nesting(depth_, max_compile_depth, [&] { return tree_.locate(written->span); });
    if (const Expression* replacement = adapt_name(*written, spell_dotted(*written))) {
      return replacement;
    }
    Expression expression = *written;
    expression.operands = adapt_all(expression.operands);
    if (expression.is(ExpressionKind::Subscript) && expression[0].text == "Await") {
      return await_type(expression[1]);
    }
    if (expression.is(ExpressionKind::Call) && expression[0].is(ExpressionKind::Attribute) &&
        expression[0].text == "unpack" && expression[0][0].text.starts_with("_packed_params")) {
      return call_to(expression, "quantized::conv_unpack", &expression[0][0]);
    }
    return written->operands.empty() ? written : &tree_.add(std::move(expression));
  }

 private:
  template <typename Syntax>
  llvm::ArrayRef<const Syntax*> adapt_all(llvm::ArrayRef<const Syntax*> items) {
    llvm::SmallVector<const Syntax*> adapted;
    for (const Syntax* item : items) {
      adapted.push_back(adapt(item));
    }
    return tree_.keep<const Syntax*>(adapted);
  }

  void adapt_base(Statement& definition) {
    const bool has_base = definition.is(StatementKind::Class) && definition.operands.size() == 1;
    const std::string_view base = has_base ? definition[0].text : "";
    if (base == "Interface" || base == "ModuleInterface") {
      names_.interfaces.emplace(definition.name);
    } else if (base != "Module") {
      return;
    }
    definition.operands = {};
  }

  Statements adapt_body(Statements written) {
    llvm::SmallVector<const Statement*> result;
    for (const Statement* original : written) {
      const Statement& statement = *adapt(original);
      if (is_nested(statement) && statement.name.starts_with("__forked")) {
        inline_fork(statement, result);
      } else if (is_nested(statement)) {
        aliases_[statement.name] = literal((*statement.body.back())[0], names_.deferred.size());
        names_.deferred.push_back(&statement);
      } else if (!declares_autocast(statement, *original)) {
        result.push_back(&statement);
      }
    }
    return tree_.keep<const Statement*>(result);
  }

  static bool is_nested(const Statement& function) {
    const Statement* last = function.body.empty() ? nullptr : function.body.back();
    return (function.name.starts_with("__forked_function") ||
            function.name.starts_with("__awaitable_function")) &&
           last != nullptr && last->is(StatementKind::Return) && last->operands[0] != nullptr;
  }

  // What `fork` runs is printed as a nested function. Here it runs at once, and the function's name
  // comes to hold its result.
  void inline_fork(const Statement& function, llvm::SmallVector<const Statement*>& result) {
    llvm::append_range(result, function.body.drop_back());
    const Statement& last = *function.body.back();
    result.push_back(&tree_.add(
        Statement{StatementKind::Assign, last.span, {&last[0], name(last[0], function.name)}}));
  }

  // `a = __new__(autocast)` and `_ = a.__init__(...)`, after which `a` stands for `autocast(...)`.
  bool declares_autocast(const Statement& statement, const Statement& original) {
    if (!statement.is(StatementKind::Assign) || !statement[0].is(ExpressionKind::Call)) {
      return false;
    }
    const Expression& call = statement[0];
    if (call[0].text == "__new__" && call.operands.size() == 2 && is_autocast_class(call[1].text)) {
      aliases_[statement[1].text] = &call[1];
      return true;
    }
    if (!call[0].is(ExpressionKind::Attribute) || !is_autocast_class(call[0][0].text)) {
      return false;
    }
    aliases_[original[0][0][0].text] = call_to(call, call[0][0].text, call.operands.drop_front());
    return true;
  }

  const Statement* adapt(const Statement* written) {
    const Nesting nesting(depth_, max_compile_depth, [&] { return tree_.locate(written->span); });
    if (written->is(StatementKind::Function) && !is_nested(*written)) {
      aliases_.clear();
    }
    Statement statement = *written;
    statement.operands = adapt_all(statement.operands);
    statement.body = adapt_body(statement.body);
    statement.otherwise = adapt_body(statement.otherwise);
    for (ParameterSyntax& parameter : statement.parameters) {
      parameter.annotation = adapt(parameter.annotation);
      parameter.default_value = adapt(parameter.default_value);
    }

    if (statement.is(StatementKind::Annotate) && selects_submodule(statement)) {
      const Expression& item = statement[2];
      return &tree_.add(Statement{StatementKind::Assign,
                                  statement.span,
                                  {call_to(item, "__child__", item.operands), &statement[0]}});
    }
    return statement.is(StatementKind::Assign) ? adapt_assignment(statement)
                                               : &tree_.add(std::move(statement));
  }

  // `layer : Interface = layers[key]`, on a `ModuleList` or a `ModuleDict`.
  bool selects_submodule(const Statement& annotation) const {
    return annotation.operands[2] != nullptr && annotation[2].is(ExpressionKind::Subscript) &&
           names_.interfaces.contains(annotation[1].text);
  }

  // `__annotations__["0"] = Type` declares an attribute whose name is no identifier.
  const Statement* adapt_assignment(const Statement& assignment) {
    const Expression& target = assignment[1];
    if (target.is(ExpressionKind::Attribute)) {
      names_.assigned.emplace(target.text);
    }
    if (!target.is(ExpressionKind::Subscript) || target[0].text != "__annotations__" ||
        !target[1].is_string()) {
      return &tree_.add(assignment);
    }
    const Expression* attribute = name(target, target[1].literal.to_string());
    return &tree_.add(
        Statement{StatementKind::Annotate, assignment.span, {attribute, &assignment[0], nullptr}});
  }

  const Expression* generic(const Expression& place, std::string_view outer, Expressions inner) {
    const Expression& items = tree_.add(Expression{ExpressionKind::Tuple, place.span, inner});
    return &tree_.add(
        Expression{ExpressionKind::Subscript, place.span, {name(place, outer), &items}});
  }

  // As awaits.h lays it out.
  const Expression* await_type(const Expression& result) {
    return generic(result, "Tuple",
                   {name(result, "int"), name(result, "Any"), generic(result, "List", &result)});
  }

  // For one of `packed_type`'s, or a part of it.
  const Expression* annotation(const Expression& place, const ir::Type& type) {
    const ir::Type present = ir::without_none(type);
    if (present != type) {
      return generic(place, "Optional", annotation(place, present));
    }
    llvm::SmallVector<const Expression*> items;
    for (const ir::Type& item : type.elements()) {
      items.push_back(annotation(place, item));
    }
    return items.empty() ? name(place, type.is(ir::TypeKind::Int) ? "int" : "Tensor")
                         : generic(place, type.is(ir::TypeKind::List) ? "List" : "Tuple", items);
  }

  // Null if the name stays as it is.
  const Expression* adapt_name(const Expression& written, const std::string& dotted) {
    using Limits = std::numeric_limits<double>;
    if (dotted == "__torch__.torch.classes.profiler._RecordFunction") {
      return name(written, "int");
    }
    if (const std::optional<ir::Type> type = packed_type(dotted)) {
      return annotation(written, *type);
    }
    if (const auto found = names_.definitions.find(dotted); found != names_.definitions.end()) {
      return name(written, *found);
    }
    if (std::optional<std::string> op = operator_spelled(dotted)) {
      return name(written, *names_.operators.insert(std::move(*op)).first);
    }
    if (dotted.ends_with(".__new__")) {
      return name(written, "__new__");
    }
    if (is_autocast_class(dotted)) {
      return name(written, *names_.definitions.insert(dotted).first);
    }
    if (dotted == "inf" || dotted == "nan" || dotted == "infj" || dotted == "nanj") {
      const double number = dotted[0] == 'i' ? Limits::infinity() : Limits::quiet_NaN();
      return literal(written, dotted.back() == 'j' ? Value(std::complex(0.0, number)) : number);
    }
    if (const auto found = aliases_.find(dotted); found != aliases_.end()) {
      return found->second;
    }
    std::uint32_t index = 0;
    if (llvm::StringRef rest = dotted;
        rest.consume_front("CONSTANTS.c") && !rest.getAsInteger(10, index)) {
      return call_to(written, "CONSTANTS", literal(written, index));
    }
    return nullptr;
  }

  const Expression* call_to(const Expression& place, std::string_view callee,
                            Expressions arguments) {
    llvm::SmallVector<const Expression*> operands = {name(place, callee)};
    llvm::append_range(operands, arguments);
    return &tree_.add(Expression{ExpressionKind::Call, place.span, operands});
  }

  const Expression* name(const Expression& place, std::string_view text) {
    return &tree_.add(Expression{.kind = ExpressionKind::Name, .span = place.span, .text = text});
  }

  const Expression* literal(const Expression& place, const Value& value) {
    return &tree_.add(
        Expression{.kind = ExpressionKind::Literal, .span = place.span, .literal = value});
  }

  SyntaxTree& tree_;
  ArchiveNames& names_;
  std::size_t depth_ = 0;
  /// What stands for those of this function's names that hold an `autocast` or a nested function.
  std::map<std::string_view, const Expression*> aliases_;
};

}  // namespace

Statements adapt_syntax(SyntaxTree& tree, Statements file, ArchiveNames& names) {
  return SyntaxAdapter(tree, names).adapt_file(file);
}

const Expression& adapt_syntax(SyntaxTree& tree, const Expression& written, ArchiveNames& names) {
  return *SyntaxAdapter(tree, names).adapt(&written);
}

}  // namespace taper::frontend
