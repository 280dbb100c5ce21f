#include "runtime/program.h"

#include <llvm/ADT/DenseMap.h>

#include "builtins/effects.h"
#include "core/stack.h"
#include "ir/kept_types.h"
#include "runtime/last_use.h"
#include "runtime/shortcut.h"

namespace taper {
namespace {

bool may_hold_object(const ir::Type& type) {
  using enum ir::TypeKind;
  return !llvm::is_contained({None, Bool, Int, Float, Device}, type.kind());
}

bool may_lead_anywhere(const ir::Type& type) {
  return ir::mentions(type, ir::TypeKind::Any) || ir::mentions(type, ir::TypeKind::Class);
}

// A string that only one register holds can grow in place.
bool gives_up_text(const ir::Node& node, std::size_t index) {
  return node.input(index)->type.is(ir::TypeKind::String) && is_last_use(node, index);
}

// Frees each object right after its last use, so that memory does not grow with a graph's length.
// Returns the registers that are needed until the block's outputs have been read.
Registers mark_dead_registers(const ir::Block& block, llvm::MutableArrayRef<Site> sites) {
  llvm::DenseMap<const ir::Node*, std::size_t> positions;
  for (const auto& [position, site] : llvm::enumerate(sites)) {
    positions[site.node] = position;
  }
  positions[&block.return_node()] = sites.size();

  Registers dead_at_end;
  const auto mark = [&](const ir::Value* value, std::size_t last) {
    if (!may_hold_object(value->type)) {
      return;
    }
    for (const ir::Use& use : value->uses()) {
      const ir::Node* user = use.user;
      while (user->parent() != &block) {
        user = user->parent()->owner();
      }
      last = std::max(last, positions.lookup(user));
    }
    if (last < sites.size()) {
      sites[last].dead.push_back(value->id());
    } else {
      dead_at_end.push_back(value->id());
    }
  };

  for (const ir::Value* input : block.inputs()) {
    mark(input, 0);
  }
  for (const auto& [position, site] : llvm::enumerate(sites)) {
    for (const ir::Value* output : site.node->outputs()) {
      mark(output, position);
    }
  }
  return dead_at_end;
}

class Assembler {
 public:
  Program assemble(const ir::Graph& graph, bool is_fused) && {
    const ir::Block& body = graph.body();
    program_.graph = &graph;
    program_.initial_registers.resize(graph.value_count());
    program_.inputs = registers_of(body.inputs());
    program_.dead = add_block(body, is_fused);
    add({.operation = Return, .left = body.output()->id()});
    return std::move(program_);
  }

 private:
  using enum Instruction::Operation;
  using Values = llvm::ArrayRef<ir::Value*>;

  std::uint32_t position() const {
    return static_cast<std::uint32_t>(program_.instructions.size());
  }

  std::uint32_t add(const Instruction& instruction) {
    program_.instructions.push_back(instruction);
    return position() - 1;
  }

  // Makes an earlier jump lead to the next instruction.
  void land(std::uint32_t jump) { program_.instructions[jump].target = position(); }

  Register register_of(const ir::Value* value) const {
    const auto found = forwarded_.find(value);
    return found == forwarded_.end() ? value->id() : found->second;
  }

  Registers registers_of(Values values) const {
    return Registers(llvm::map_range(values, [&](auto* value) { return register_of(value); }));
  }

  // A number that a block computes only to hand it on goes straight to its target. No region may
  // compute it, since a region knows each value by its id.
  void forward(const ir::Block& block, Values targets, Values sources) {
    for (const auto& [target, source] : llvm::zip_equal(targets, sources)) {
      const ir::Node* node = source->node();
      if (node != nullptr && node->parent() == &block && source->uses().size() == 1 &&
          !may_hold_object(target->type) && (host_operator_of(*node) || !node->blocks().empty())) {
        const Register place = register_of(target);
        forwarded_[source] = place;
      }
    }
  }

  void copy(Values targets, Values sources) {
    for (const auto& [target, source] : llvm::zip_equal(targets, sources)) {
      if (register_of(source) != register_of(target)) {
        add({.operation = Copy, .left = register_of(source), .result = register_of(target)});
      }
    }
  }

  void release(llvm::ArrayRef<Register> dead) {
    for (const Register each : dead) {
      add({.operation = Release, .result = each});
    }
  }

  llvm::MutableArrayRef<Site> add_sites(const ir::Block& block, bool is_fused) {
    std::vector<Site>& sites = program_.sites.emplace_back();
    for (const ir::Node& node : block) {
      if (node.kind == ir::NodeKind::Constant) {
        program_.initial_registers[node.output()->id()] = node.constant;
      } else {
        const bool appends = symbol_of(node) == "aten::add"_symbol && gives_up_text(node, 0);
        sites.push_back({&node, appends ? append_to_dying_text : host_operator_of(node).run,
                         registers_of(node.inputs()), registers_of(node.outputs())});
      }
    }
    for (const auto& [index, site] : llvm::enumerate(sites)) {
      const bool leads_group = index == 0 && block.owner() != nullptr &&
                               block.owner()->kind == ir::NodeKind::FusionGroup;
      if (is_tensor_operator(*site.node) || leads_group ||
          (is_fused && site.node->kind == ir::NodeKind::Call)) {
        site.start = std::make_unique<Site::LazyRegion>(is_fused ? sites.size() - index : 1);
      }
    }
    return sites;
  }

  // Returns the registers to release once the block's outputs have been read.
  Registers add_block(const ir::Block& block, bool is_fused) {
    check_stack();
    const llvm::MutableArrayRef<Site> sites = add_sites(block, is_fused);
    Registers dead_at_end = mark_dead_registers(block, sites);
    for (Site& site : sites) {
      add_node(site, is_fused);
      site.end = position();
      release(site.dead);
    }
    return dead_at_end;
  }

  void add_node(const Site& site, bool is_fused) {
    const ir::Node& node = *site.node;
    if (site.start && !is_planned(node)) {
      add({.operation = TensorWork, .site = &site});
    }
    switch (node.kind) {
      case ir::NodeKind::FusionGroup:
        return add_inner_block(node.block(), node.block().outputs(), /*is_fused=*/true);
      case ir::NodeKind::If:
        return add_branches(node, is_fused);
      case ir::NodeKind::Loop:
        return add_loop(site, is_fused);
      default:
        add(site.host != nullptr ? host_instruction(site)
                                 : Instruction{.operation = TensorWork, .site = &site});
        watch_what_is_stored(site);
    }
  }

  // Only through an `Any` or an object can a value lead back to its holder.
  void watch_what_is_stored(const Site& site) {
    const ir::Node& node = *site.node;
    const auto* parameters =
        node.kind == ir::NodeKind::Operator ? &node.schema->parameters : nullptr;
    const bool stores = node.kind == ir::NodeKind::SetAttr ||
                        (site.host != nullptr && parameters != nullptr && parameters->size() > 1 &&
                         parameters->front().is_written());
    if (!stores || !may_lead_anywhere(node.input(0)->type)) {
      return;
    }
    for (std::size_t index = 1; index < node.inputs().size(); ++index) {
      const bool gives_items = parameters != nullptr && index < parameters->size() &&
                               ir::has_items((*parameters)[index].type);
      if (may_lead_anywhere(node.input(index)->type)) {
        add({.operation = gives_items ? WatchParts : Watch, .left = site.arguments[index]});
      }
    }
  }

  // Leaves `results` in the outputs of the node that owns the block.
  void add_inner_block(const ir::Block& block, Values results, bool is_fused) {
    if (!is_fused) {
      forward(block, block.owner()->outputs(), results);
    }
    const Registers dead = add_block(block, is_fused);
    copy(block.owner()->outputs(), results);
    release(dead);
  }

  void add_branches(const ir::Node& node, bool is_fused) {
    const std::uint32_t to_second = add({.operation = JumpUnless, .left = node.input(0)->id()});
    add_inner_block(node.block(0), node.block(0).outputs(), is_fused);
    const std::uint32_t to_end = add({Jump});
    land(to_second);
    add_inner_block(node.block(1), node.block(1).outputs(), is_fused);
    land(to_end);
  }

  // What is carried waits in the loop's own outputs, so a body may permute it freely.
  void add_loop(const Site& site, bool is_fused) {
    const ir::Node& node = *site.node;
    const ir::Block& body = node.block();
    const Register count = body.input(0)->id();
    copy(node.outputs(), node.inputs().drop_front(2));
    for (std::size_t index = 2; index < node.inputs().size(); ++index) {
      if (gives_up_text(node, index)) {
        release(site.arguments[index]);
      }
    }
    std::vector exits = {add({.operation = JumpUnless, .left = node.input(1)->id()})};
    add({.operation = StartCount, .left = count});
    const std::uint32_t to_test = add({Jump});

    const std::uint32_t top = position();
    copy(body.inputs().drop_front(), node.outputs());
    for (const ir::Value* carried : node.outputs()) {
      if (carried->type.is(ir::TypeKind::String)) {
        release(register_of(carried));
      }
    }
    add_inner_block(body, body.outputs().drop_front(), is_fused);
    const ir::Value* goes_on = body.outputs().front();
    if (const Value* known = ir::constant_of(goes_on); known == nullptr || !known->to_bool()) {
      exits.push_back(add({.operation = JumpUnless, .left = goes_on->id()}));
    }
    land(to_test);
    add({Repeat, count, node.input(0)->id(), 0, top, &site});
    for (const std::uint32_t exit : exits) {
      land(exit);
    }
  }

  Program program_;
  llvm::DenseMap<const ir::Value*, Register> forwarded_;
};

}  // namespace

const Region& region_at(const Site& site) {
  Site::LazyRegion& start = *site.start;
  std::call_once(start.once, [&] {
    std::vector<const ir::Node*> nodes;
    for (const Site& member : llvm::ArrayRef(&site, start.length)) {
      nodes.push_back(member.node);
    }
    start.region = std::make_unique<const Region>(nodes);
  });
  return *start.region;
}

Program lay_out(const ir::Graph& graph, bool is_fused) {
  return Assembler().assemble(graph, is_fused);
}

}  // namespace taper
