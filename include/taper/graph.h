// Graphs in Taper's IR: reading, building and rewriting them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "taper/export.h"
#include "taper/value.h"

namespace taper {

class Library;

namespace ir {
class Node;
class Value;
}  // namespace ir

/// Copies of a handle name the same graph, which one thread at a time may use. Its nodes and values
/// keep it alive. Using one that has been erased or is of another graph throws, and so does using
/// the graph of a pass after that has returned.
///
/// Types and operators are spelled as in IR text: `Tensor`, `int[]`, `aten::mul`.
class TAPER_API Graph {
  struct Impl;

 public:
  class Node;

  /// An output of a node, or an input of the graph or of a loop's body.
  class TAPER_API Value {
   public:
    std::string type() const;
    /// Empty for an input.
    std::optional<Node> node() const;
    /// Empty unless a `prim::Constant` gives it.
    std::optional<taper::Value> constant() const;
    /// One for each use. A block's outputs are used by a `prim::Return`.
    std::vector<Node> users() const;
    /// Whether anything in the graph may write to it, or to memory that it shares.
    bool may_change() const;

    /// Gives `other` each use, but for any in the node that makes `other`.
    void replace_with(const Value& other) const;

    bool operator==(const Value&) const = default;

   private:
    friend class Graph;
    Value(std::shared_ptr<Impl> graph, ir::Value* value)
        : graph_(std::move(graph)), value_(value) {}

    std::shared_ptr<Impl> graph_;
    ir::Value* value_;
  };

  class TAPER_API Node {
   public:
    /// `aten::mul` or `prim::If`.
    std::string name() const;
    /// `Tensor` for `aten::mul.Tensor`. Empty for a default overload.
    std::string overload() const;
    /// An operator has one for each parameter of its schema.
    std::vector<Value> inputs() const;
    std::vector<Value> outputs() const;
    /// The branch or the loop that it is in.
    std::optional<Node> owner() const;

    /// Throws if an output is still used.
    void erase() const;

    bool operator==(const Node&) const = default;

   private:
    friend class Graph;
    Node(std::shared_ptr<Impl> graph, ir::Node* node) : graph_(std::move(graph)), node_(node) {}

    std::shared_ptr<Impl> graph_;
    ir::Node* node_;
  };

  /// It takes nothing and returns None. It knows the operators that the library has now.
  explicit Graph(const Library& library);

  /// Reads IR text. Throws if that is not valid.
  static Graph parse(const Library& library, std::string_view text);

  std::vector<Value> inputs() const;
  Value output() const;
  /// In order, each followed by those in its blocks.
  std::vector<Node> nodes() const;

  Value add_input(std::string_view name, std::string_view type) const;
  void set_output(const Value& value) const;

  /// New nodes go before `node`, and take its place in the source. With none, they go at the end.
  void insert_before(const std::optional<Node>& node) const;
  Value constant(const taper::Value& value) const;
  /// Applies the overload that fits, with its defaults, as a script would. Several results come as
  /// a tuple. It also takes `prim::ListConstruct` and `prim::TupleConstruct`.
  Value apply(std::string_view name, const std::vector<Value>& operands,
              const std::map<std::string, Value>& keywords = {}) const;

  /// Runs a pass that `taper-opt --list-passes` lists, such as `dce`.
  void run_pass(std::string_view name) const;

  /// Throws if the graph is not valid.
  void verify() const;
  /// As IR text.
  std::string to_string() const;

 private:
  friend struct RuntimeAccess;
  friend struct GraphAccess;
  explicit Graph(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

}  // namespace taper

/// A plugin defines this, to register its passes and anything else, and releases their handles.
extern "C" TAPER_API void taper_plugin(taper::Library& library);
