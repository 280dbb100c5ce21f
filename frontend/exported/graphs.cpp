#include "frontend/exported/graphs.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/format.h"
#include "frontend/archive/zip_reader.h"
#include "frontend/exported/operator_calls.h"
#include "frontend/scope/dialect.h"

namespace taper::frontend {
namespace {

using Names = std::vector<std::string>;

Names joined(Names first, const Names& second) {
  llvm::append_range(first, second);
  return first;
}

class GraphWriter : GraphContext {
 public:
  explicit GraphWriter(const GraphContext& context) : GraphContext(context) {}

  void write() {
    for (const Json& node : graph["nodes"].items()) {
      const auto metadata = [&](std::string_view key) {
        const std::optional<Json> found = node["metadata"].find(key);
        return found ? found->text() : "";
      };
      code.set_origin(metadata("stack_trace"), metadata("nn_module_stack"));
      try {
        write_node(node);
      } catch (const FailsWhenReached& failure) {
        code.line("__unsupported__({})", quote(failure.message));
        for (const Json& output : node["outputs"].items()) {
          values.declare(output, code);
        }
      }
    }
    code.set_origin("", "");
  }

 private:
  struct HigherOrder {
    std::string_view name;
    std::size_t fewest_arguments;
    Names (GraphWriter::*write)(llvm::ArrayRef<Json>);
  };

  void write_node(const Json& node) {
    static constexpr auto higher_order = std::to_array<HigherOrder>({
        {"cond", 4, &GraphWriter::write_cond},
        {"while_loop", 4, &GraphWriter::write_while},
        {"map_impl", 3, &GraphWriter::write_map},
        {"scan", 4, &GraphWriter::write_scan},
        {"wrap_with_set_grad_enabled", 2, &GraphWriter::write_grad_mode},
        {"wrap_with_autocast", 5, &GraphWriter::write_autocast},
    });
    llvm::StringRef target = node["target"].text();
    const auto* row =
        target.consume_front("torch.ops.higher_order.")
            ? std::ranges::find(higher_order, std::string_view(target), &HigherOrder::name)
            : higher_order.end();
    if (row == higher_order.end()) {
      return write_call(*this, node);
    }

    std::vector<Json> arguments;
    for (const Json& input : node["inputs"].items()) {
      arguments.push_back(input["arg"]);
    }
    if (arguments.size() < row->fewest_arguments) {
      fail_damaged(fmt::format("{} has too few arguments", row->name));
    }
    const Names results = (this->*row->write)(arguments);
    Names targets;
    for (const Json& output : node["outputs"].items()) {
      const std::string target_name = values.declare(output, code);
      const bool is_none = output.tagged().first == "as_none";
      llvm::append_range(targets, is_none ? Names{target_name} : values.spell_each(output));
    }
    assign(targets, results);
  }

  // Each of these gives the expressions of its results.

  Names write_cond(llvm::ArrayRef<Json> arguments) {
    const Names operands = values.spell_each(arguments[3]);
    Names results;
    code.block(fmt::format("if bool({})", values.spell(arguments[0])),
               [&] { results = copies_of(write_subgraph(arguments[1], operands)); });
    code.block("else", [&] { assign(results, write_subgraph(arguments[2], operands)); });
    return results;
  }

  Names write_while(llvm::ArrayRef<Json> arguments) {
    const Names carried = copies_of(values.spell_each(arguments[2]));
    const Names operands = joined(carried, values.spell_each(arguments[3]));
    code.block("while True", [&] {
      const Names condition = write_subgraph(arguments[0], operands);
      code.block(fmt::format("if not bool({})", llvm::join(condition, ", ")),
                 [&] { code.line("break"); });
      assign(carried, write_subgraph(arguments[1], operands));
    });
    return carried;
  }

  Names write_map(llvm::ArrayRef<Json> arguments) {
    return write_row_loop(arguments[0], {}, arguments[1], arguments[2]);
  }

  Names write_scan(llvm::ArrayRef<Json> arguments) {
    return write_row_loop(arguments[0], copies_of(values.spell_each(arguments[1])), arguments[2],
                          arguments[3]);
  }

  // The body takes what is carried, a row of each sequence and the rest. It gives what is carried,
  // and then rows to stack.
  Names write_row_loop(const Json& body, const Names& carried, const Json& sequences,
                       const Json& rest) {
    const std::size_t count = body["as_graph"]["graph"]["outputs"].items().size();
    const Names tensors = values.spell_each(sequences);
    if (tensors.empty() || count < carried.size()) {
      fail_damaged("a loop has no sequence, or gives less than it carries");
    }
    const Names lists = copies_of(Names(count - carried.size(), "annotate(List[Tensor], [])"));
    const std::string index = code.fresh("row");
    Names operands = carried;
    for (const std::string& tensor : tensors) {
      operands.push_back(fmt::format("{}[{}]", tensor, index));
    }
    llvm::append_range(operands, values.spell_each(rest));

    code.block(fmt::format("for {} in range({}.size(0))", index, tensors.front()), [&] {
      Names given = write_subgraph(body, operands);
      for (const auto [list, row] : llvm::zip(lists, llvm::drop_begin(given, carried.size()))) {
        code.line("{}.append({})", list, row);
      }
      given.resize(carried.size());
      assign(carried, given);
    });
    Names results = carried;
    for (const std::string& list : lists) {
      results.push_back(fmt::format("torch.stack({})", list));
    }
    return results;
  }

  Names write_grad_mode(llvm::ArrayRef<Json> arguments) {
    const std::string before = code.fresh("mode");
    code.line("{} = ops.prim.EnterGradMode({})", before,
              arguments[0]["as_bool"].flag() ? "True" : "False");
    Names results = write_subgraph(arguments[1], spell_all(arguments.drop_front(2)));
    code.line("ops.prim.ExitGradMode({})", before);
    return results;
  }

  Names write_autocast(llvm::ArrayRef<Json> arguments) {
    const llvm::SaveAndRestore inside(is_autocast, is_autocast || arguments[2]["as_bool"].flag());
    return write_subgraph(arguments[4], spell_all(arguments.drop_front(5)));
  }

  Names write_subgraph(const Json& argument, const Names& operands) {
    const Json subgraph = argument["as_graph"]["graph"];
    const std::vector<Json> inputs = subgraph["inputs"].items();
    if (inputs.size() != operands.size()) {
      fail_damaged(
          fmt::format("a subgraph takes {} values, but gets {}", inputs.size(), operands.size()));
    }
    GraphValues inner;
    for (const auto [input, operand] : llvm::zip(inputs, copies_of(operands))) {
      inner.bind(name_of_argument(input), operand);
    }
    GraphWriter({subgraph, inner, operators, code, is_autocast}).write();
    Names results;
    for (const Json& output : subgraph["outputs"].items()) {
      llvm::append_range(results, inner.spell_each(output));
    }
    return results;
  }

  Names spell_all(llvm::ArrayRef<Json> arguments) const {
    Names result;
    for (const Json& argument : arguments) {
      result.push_back(values.spell(argument));
    }
    return result;
  }

  Names copies_of(const Names& expressions) {
    Names variables;
    for (const std::string& expression : expressions) {
      code.line("{} = {}", variables.emplace_back(code.fresh("")), expression);
    }
    return variables;
  }

  // All at once, since a loop may swap what it carries.
  void assign(const Names& targets, const Names& expressions) {
    if (targets.size() != expressions.size()) {
      fail_damaged(
          fmt::format("a subgraph gives {} values, not {}", expressions.size(), targets.size()));
    }
    for (const auto [target, value] : llvm::zip(targets, copies_of(expressions))) {
      code.line("{} = {}", target, value);
    }
  }
};

}  // namespace

void write_nodes(const Json& graph, GraphValues& values, const OperatorRegistry& operators,
                 Code& code) {
  GraphWriter({graph, values, operators, code}).write();
}

}  // namespace taper::frontend
