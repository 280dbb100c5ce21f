#include "frontend/exported/program.h"

#include <set>

#include <llvm/ADT/StringExtras.h>

#include "core/error.h"
#include "core/format.h"
#include "frontend/archive/zip_reader.h"
#include "frontend/exported/graphs.h"
#include "frontend/exported/input_checks.h"
#include "frontend/syntax/token.h"

namespace taper::frontend {
namespace {

constexpr std::int64_t schema_major = 8;

void check_schema(const Json& program) {
  const std::int64_t major = program["schema_version"]["major"].integer();
  if (major != schema_major) {
    fail(ErrorKind::Unsupported,
         "its program has schema version {}, and Taper reads version {}; {}", major, schema_major,
         major > schema_major ? "use a newer Taper" : "export it again with a newer PyTorch");
  }
}

// The lines of a method that only hands its arguments on, so that no name of theirs hides a
// builtin.
void add_method(std::vector<std::string>& lines, const std::string& name, const std::string& callee,
                llvm::ArrayRef<std::pair<std::string, const Tree*>> parameters) {
  std::set<std::string> taken = {"self", "inf", "nan", "infj", "nanj"};
  std::vector<std::string> names;
  std::vector<std::string> declared;
  for (const auto& [wanted, tree] : parameters) {
    std::string own = is_identifier(wanted) && !wanted.starts_with("__")
                          ? wanted
                          : fmt::format("input_{}", names.size());
    while (find_keyword(own) || !taken.insert(own).second) {
      own += '_';
    }
    declared.push_back(fmt::format("{}: {}", names.emplace_back(own), tree->annotation));
  }
  lines.push_back(fmt::format("def {}(self, {}):", name, llvm::join(declared, ", ")));
  lines.push_back(fmt::format("  return __torch__.{}(self, {})", callee, llvm::join(names, ", ")));
}

class ProgramWriter {
 public:
  ProgramWriter(const Json& program, const std::string& prefix, Code& code)
      : program_(program), module_(program["graph_module"]), prefix_(prefix), code_(code) {}

  std::vector<std::string> write(const std::string& name, const OperatorRegistry& operators) {
    read_parameters();
    const std::string run = code_.fresh("run");
    std::vector<std::string> declared;
    std::vector<std::pair<std::string, const Tree*>> flat;
    for (const UserInput& input : inputs_) {
      declared.push_back(fmt::format("{}: {}", input.leaf->expression, input.leaf->annotation));
      flat.emplace_back(name_of_argument(input.argument), input.leaf);
    }
    code_.block(header(run, declared), [&] {
      write_input_checks(program_, parameters_, inputs_, code_);
      bind_inputs();
      write_nodes(module_["graph"], values_, operators, code_);
      write_outputs();
    });

    llvm::SmallVector<std::pair<std::string, const Tree*>> nested;
    for (const Tree& parameter : parameters_.children) {
      nested.emplace_back(parameter.label, &parameter);
    }
    const bool is_flat = llvm::all_of(
        parameters_.children, [](const Tree& tree) { return tree.kind == Tree::Kind::Leaf; });
    std::vector<std::string> lines;
    add_method(lines, name, is_flat ? run : write_unpacker(run), nested);
    if (!is_flat) {
      add_method(lines, flat_method(name), run, flat);
    }
    return lines;
  }

 private:
  static std::string header(const std::string& name, llvm::ArrayRef<std::string> parameters) {
    return fmt::format("def {}(self: __torch__.Program, {})", name, llvm::join(parameters, ", "));
  }

  Json call_signature() const {
    const std::vector<Json> entries = module_["module_call_graph"].items();
    if (entries.empty()) {
      fail_damaged("the program has no signature");
    }
    return entries.front()["signature"];
  }

  Tree tree_named(std::string_view key) const {
    return read_tree(call_signature()[key], module_.find("treespec_namedtuple_fields"));
  }

  // The inputs are a tuple of the positional arguments and a dict of the others.
  void read_parameters() {
    Tree both = tree_named("in_spec");
    if (both.children.size() != 2 || both.children[1].kind != Tree::Kind::Dict) {
      call_signature()["in_spec"].refuse("the arguments of a call");
    }
    const std::optional<Json> listed = call_signature().find("forward_arg_names");
    const std::vector<Json> names = listed ? listed->items() : std::vector<Json>();
    parameters_ = {Tree::Kind::Dict, std::move(both.children[0].children)};
    for (std::size_t index = 0; index < parameters_.children.size(); ++index) {
      parameters_.keys.emplace_back(index < names.size() ? std::string(names[index].text())
                                                         : fmt::format("args_{}", index));
    }
    llvm::append_range(parameters_.children, both.children[1].children);
    llvm::append_range(parameters_.keys, both.children[1].keys);

    const std::vector<Tree*> leaves = parameters_.leaves();
    for (const Json& spec : module_["signature"]["input_specs"].items()) {
      const auto [kind, input] = spec.tagged();
      if (kind != "user_input" && kind != "constant_input") {
        continue;
      }
      if (inputs_.size() == leaves.size()) {
        fail_damaged("the graph has more inputs than its signature");
      }
      Tree& leaf = *leaves[inputs_.size()];
      const Json argument = input[kind == "user_input" ? "arg" : "value"];
      leaf.annotation = annotation_of_argument(argument);
      leaf.expression = code_.fresh(name_of_argument(argument));
      inputs_.push_back({&leaf, argument});
    }
    if (inputs_.size() != leaves.size()) {
      fail_damaged("the graph has fewer inputs than its signature");
    }
    for (const auto [parameter, key] : llvm::zip(parameters_.children, parameters_.keys)) {
      describe_tree(parameter, str(key));
    }
  }

  std::string write_unpacker(const std::string& run) {
    std::vector<std::string> wholes;
    llvm::SmallVector<std::string> declared;
    for (const Tree& parameter : parameters_.children) {
      declared.push_back(fmt::format("{}: {}", wholes.emplace_back(code_.fresh("argument")),
                                     parameter.annotation));
    }
    std::string name = code_.fresh("unpack");
    code_.block(header(name, declared), [&] {
      for (const auto [parameter, whole] : llvm::zip(parameters_.children, wholes)) {
        write_unpacking(parameter, whole, code_);
      }
      const auto flat =
          llvm::map_range(inputs_, [](const UserInput& input) { return input.leaf->expression; });
      code_.line("return __torch__.{}(self, {})", run, llvm::join(llvm::to_vector(flat), ", "));
    });
    return name;
  }

  std::string attribute(const Json& name) const {
    return fmt::format("getattr(self, {})", quote(prefix_ + std::string(name.text())));
  }

  void bind_inputs() {
    for (const UserInput& input : inputs_) {
      values_.bind(name_of_argument(input.argument), input.leaf->expression);
    }
    for (const Json& spec : module_["signature"]["input_specs"].items()) {
      const auto [kind, input] = spec.tagged();
      if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
        const std::string_view name = input["arg"]["name"].text();
        const std::string variable = code_.fresh(name);
        code_.line("{} = {}", variable, attribute(input[fmt::format("{}_name", kind)]));
        values_.bind(name, variable);
      } else if (kind == "token") {
        values_.bind(input["arg"]["name"].text(), "None");
      } else if (kind != "user_input" && kind != "constant_input") {
        fail(ErrorKind::Unsupported, "the program has a '{}' for an input, which is not supported",
             kind);
      }
    }
  }

  // After `run_decompositions`, what the program would have written is among its outputs.
  void write_outputs() {
    Tree result = tree_named("out_spec");
    const std::vector<Tree*> leaves = result.leaves();
    std::size_t count = 0;
    for (const Json& spec : module_["signature"]["output_specs"].items()) {
      const auto [kind, output] = spec.tagged();
      if (kind == "user_output" && ++count <= leaves.size()) {
        leaves[count - 1]->annotation = annotation_of_argument(output["arg"]);
        leaves[count - 1]->expression = values_.spell(output["arg"]);
      } else if (kind.ends_with("_mutation")) {
        const Json name = output[fmt::format("{}_name", kind.substr(0, kind.rfind('_')))];
        code_.line("{}.copy_({})",
                   kind == "user_input_mutation" ? values_.lookup(name) : attribute(name),
                   values_.lookup(output["arg"]["name"]));
      } else if (kind != "user_output" && kind != "token") {
        fail(ErrorKind::Unsupported, "the program has a '{}' for an output, which is not supported",
             kind);
      }
    }
    if (count != leaves.size()) {
      fail_damaged("the graph has other outputs than its signature");
    }
    describe_tree(result, "");
    code_.line("return {}", spell_tree(result));
  }

  Json program_;
  Json module_;
  const std::string& prefix_;
  Code& code_;
  Tree parameters_;
  std::vector<UserInput> inputs_;
  GraphValues values_;
};

}  // namespace

std::vector<std::string> write_program(const Json& program, const std::string& name,
                                       const std::string& prefix, const OperatorRegistry& operators,
                                       Code& code) {
  check_schema(program);
  return ProgramWriter(program, prefix, code).write(name, operators);
}

}  // namespace taper::frontend
