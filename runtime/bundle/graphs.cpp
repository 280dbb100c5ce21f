// Transfers functions as the interpreter runs them: with their places in the source, and with types
// that say nothing of their tensors.

#include "core/error.h"
#include "core/stack.h"
#include "ir/builder.h"
#include "ir/overloads.h"
#include "runtime/bundle/stream.h"

namespace taper::bundle {

void transfer(Stream& stream, ir::Type& type) {
  using enum ir::TypeKind;
  const ir::TypeKind kind = stream.pass(type.kind());
  ir::Type read = kind <= Tensor ? kind : Any;
  if (kind > Tensor) {
    const std::vector<ir::Type> elements = stream.pass(type.elements().vec());
    const std::string name = stream.pass(type.name());
    const std::vector<std::string> fields = stream.pass(type.fields().vec());
    read = kind == List       ? ir::Type::list(elements[0])
           : kind == Dict     ? ir::Type::dict(elements[0], elements[1])
           : kind == Union    ? ir::Type::union_of(elements)
           : kind == Class    ? ir::Type::class_named(name)
           : kind == Variable ? ir::Type::variable(name)
           : fields.empty()   ? ir::Type::tuple(elements)
                              : ir::Type::named_tuple(name, fields, elements);
  }
  if (stream.is_reading()) {
    type = read;
  }
}

void transfer(Stream& stream, ir::Alias& alias) {
  stream(alias.set, alias.is_written, alias.escapes);
}

void transfer(Stream& stream, ir::Parameter& parameter) {
  stream(parameter.name, parameter.type, parameter.default_value, parameter.is_keyword_only,
         parameter.list_size, parameter.alias, parameter.element_alias);
}

void transfer(Stream& stream, ir::Schema& schema) {
  stream(schema.name, schema.overload, schema.parameters, schema.results, schema.is_variadic);
}

// A user's operator that a script defines is only its schema here.
void transfer(Stream& stream, const Operator*& op) {
  const Operator* pointer = op;
  stream.borrowed(pointer, [&](std::shared_ptr<const Operator>& own) {
    const std::string name = stream.pass(own != nullptr ? own->qualified_name() : "");
    const Operator* listed = stream.operators->find(name);
    if (stream.pass(listed != nullptr && own != nullptr && own->symbol == listed->symbol)) {
      if (listed == nullptr) {
        fail(ErrorKind::Unsupported, "the bundle needs {}, which this release lacks", name);
      }
      own = {std::shared_ptr<void>(), listed};
    } else if (own != nullptr && (own->host || own->library_call != nullptr)) {
      fail(ErrorKind::Unsupported,
           "a bundle cannot hold {}, whose kernel is in C++ or depends on the device", name);
    } else {
      own = std::make_shared<const Operator>(
          Operator{stream.pass(own != nullptr ? ir::Schema(*own) : ir::Schema())});
    }
  });
  if (stream.is_reading()) {
    op = pointer;
  }
}

namespace {

void write_block(Stream& stream, const ir::Block& block, std::vector<std::uint32_t>& numbers,
                 std::uint32_t& next) {
  check_stack();
  const auto define = [&](llvm::ArrayRef<ir::Value*> values) {
    for (const ir::Value* value : values) {
      numbers[value->id()] = next++;
    }
    stream(ir::types_of(values));
  };
  const auto use = [&](llvm::ArrayRef<ir::Value*> values) {
    stream(llvm::to_vector(
        llvm::map_range(values, [&](const ir::Value* value) { return numbers[value->id()]; })));
  };

  define(block.inputs());
  for (const ir::Node& node : block) {
    stream(node.kind, static_cast<const Operator*>(node.schema), node.callee, node.constant,
           node.attribute, node.types, node.location);
    stream.node_numbers.emplace(&node, stream.node_numbers.size());
    use(node.inputs());
    define(node.outputs());
    stream(static_cast<std::uint8_t>(node.blocks().size()));
    for (const ir::Block* inner : node.blocks()) {
      write_block(stream, *inner, numbers, next);
    }
  }
  stream(ir::NodeKind::Return);
  use(block.outputs());
}

void read_block(Stream& stream, ir::Block& block, std::vector<ir::Value*>& values) {
  check_stack();
  const auto uses = [&] {
    const auto numbers = stream.pass(llvm::SmallVector<std::uint32_t>());
    return llvm::to_vector(
        llvm::map_range(numbers, [&](std::uint32_t number) { return values[number]; }));
  };
  for (const ir::Type& type : stream.pass(std::vector<ir::Type>())) {
    values.push_back(block.add_input(type));
  }
  ir::Builder builder(block);
  for (ir::Operation operation{stream.pass(ir::NodeKind())}; operation.kind != ir::NodeKind::Return;
       operation = {stream.pass(ir::NodeKind())}) {
    operation.schema = stream.pass<const Operator*>(nullptr);
    builder.location = {};
    stream(operation.callee, operation.constant, operation.attribute, operation.types,
           builder.location);
    const auto inputs = uses();
    ir::Node& node = builder.insert(operation, inputs, stream.pass(std::vector<ir::Type>()));
    stream.nodes.push_back(&node);
    llvm::append_range(values, node.outputs());
    for (int count = stream.pass(std::uint8_t{}); count > 0; --count) {
      read_block(stream, node.add_block(), values);
    }
  }
  llvm::for_each(uses(), [&](ir::Value* output) { block.add_output(output); });
}

}  // namespace

void transfer(Stream& stream, const ir::Graph*& graph) {
  const ir::Graph* pointer = graph;
  stream.borrowed(pointer, [&](std::shared_ptr<const ir::Graph>& own) {
    if (own == nullptr) {
      const auto read = std::make_shared<ir::Graph>();
      std::vector<ir::Value*> values;
      read_block(stream, read->body(), values);
      own = read;
      return;
    }
    std::uint32_t next = 0;
    write_block(stream, own->body(),
                stream.value_numbers[own.get()] = std::vector<std::uint32_t>(own->value_count()),
                next);
  });
  graph = pointer;
}

void transfer(Stream& stream, const ir::Function*& function) {
  const ir::Function* pointer = function;
  stream.borrowed(pointer, [&](std::shared_ptr<const ir::Function>& own) {
    if (own != nullptr) {
      std::uint32_t next = 0;
      stream(own->signature(), own->location());
      write_block(stream, own->graph().body(),
                  stream.value_numbers[&own->graph()] =
                      std::vector<std::uint32_t>(own->graph().value_count()),
                  next);
      return;
    }
    const ir::Schema signature = stream.pass(ir::Schema());
    const Location location = stream.pass(Location());
    auto graph = std::make_unique<ir::Graph>();
    std::vector<ir::Value*> values;
    read_block(stream, graph->body(), values);
    own = std::make_shared<const ir::Function>(signature, location, std::move(graph));
  });
  if (stream.is_reading()) {
    function = pointer;
  }
}

void transfer(Stream& stream, const ir::Node*& node) {
  const std::uint32_t number = stream.pass(stream.is_reading() ? 0 : stream.node_numbers.at(node));
  if (stream.is_reading()) {
    node = stream.nodes.at(number);
  }
}

}  // namespace taper::bundle
