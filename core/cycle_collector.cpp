#include "core/cycle_collector.h"

#include <unordered_map>
#include <utility>

#include <llvm/ADT/STLExtras.h>

#include "core/container.h"
#include "core/value.h"

namespace taper {
namespace {

/// The containers that some values lead to, and which of them hold which.
class HoldingGraph {
 public:
  std::size_t size() const { return nodes_.size(); }
  /// How many items it has looked at.
  std::size_t work() const { return work_; }

  std::size_t add(const Value& container) {
    const auto [entry, is_new] = indices_.try_emplace(identity_of(container), nodes_.size());
    if (is_new) {
      nodes_.push_back({container});
    }
    return entry->second;
  }

  void add_all_parts() {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {  // NOLINT(modernize-loop-convert)
      const Value holder = nodes_[index].container;
      for_each_part(holder, [&](const Value& part) {
        ++work_;
        if (is_container(part)) {
          const std::size_t held = add(part);
          nodes_[index].parts.push_back(held);
          ++nodes_[held].holders;
        }
      });
    }
  }

  /// A container is in use if it has a handle that the graph cannot account for, or is held by one
  /// that is in use.
  void empty_the_unused() {
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (ValueAccess::use_count(nodes_[index].container) > nodes_[index].holders + 1) {
        pending.push_back(index);
      }
    }
    while (!pending.empty()) {
      Node& node = nodes_[pending.back()];
      pending.pop_back();
      if (!std::exchange(node.is_used, true)) {
        llvm::append_range(pending, node.parts);
      }
    }
    for (Node& node : nodes_) {
      if (!node.is_used) {
        clear_container(node.container);
        let_go_of_parts(node);
      }
    }
  }

  /// Peels off the containers that nothing left holds. Whatever remains lies on a cycle or under
  /// one.
  bool has_cycle() {
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (nodes_[index].holders == 0) {
        pending.push_back(index);
      }
    }
    for (std::size_t next = 0; next < pending.size(); ++next) {
      llvm::append_range(pending, let_go_of_parts(nodes_[pending[next]]));
    }
    return pending.size() < nodes_.size();
  }

 private:
  struct Node {
    Value container;
    std::vector<std::size_t> parts{};
    long holders = 0;
    bool is_used = false;
  };

  // Returns those that it was the last to hold.
  std::vector<std::size_t> let_go_of_parts(Node& node) {
    std::vector<std::size_t> parts = std::exchange(node.parts, {});
    std::erase_if(parts, [&](std::size_t part) { return --nodes_[part].holders > 0; });
    return parts;
  }

  std::vector<Node> nodes_;
  std::unordered_map<const void*, std::size_t> indices_;
  std::size_t work_ = 0;
};

}  // namespace

void CycleCollector::watch(const Value& stored) {
  constexpr std::size_t least_between_collections = 32;
  if (!is_container(stored)) {
    return;
  }
  if (watched_.empty()) {
    next_collection_ = 0;
  }
  watched_.push_back({stored.kind(), ValueAccess::watch(stored)});
  if (watched_.size() > next_collection_ + least_between_collections) {
    collect();
  }
}

bool CycleCollector::collect() {
  bool is_any_left = false;
  std::size_t work = 0;
  {
    HoldingGraph graph;
    std::erase_if(watched_, [&](const Watched& each) {
      std::shared_ptr<void> object = each.object.lock();
      const std::size_t known = graph.size();
      return !object || graph.add(ValueAccess::make(each.kind, std::move(object))) < known;
    });
    graph.add_all_parts();
    graph.empty_the_unused();
    is_any_left = graph.has_cycle();
    work = graph.work() + graph.size();
  }
  std::erase_if(watched_, [](const Watched& each) { return each.object.expired(); });
  // So that the writes between two collections pay for the second.
  next_collection_ = watched_.size() + (work / 4);
  return is_any_left;
}

}  // namespace taper
