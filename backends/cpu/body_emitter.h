// Emits what one iteration of a kernel does: its loads, its arithmetic and its stores.
#pragma once

#include <optional>
#include <vector>

#include <llvm/IR/IRBuilder.h>

#include "backends/cpu/memory_access.h"
#include "backends/cpu/schedule.h"

namespace taper::cpu {

/// What is known at a point in the loop nest.
struct Scope {
  kernel::AxisSet bound = 0;
  std::optional<kernel::Axis> vector_axis{};
  llvm::Value* mask = nullptr;   ///< Set in a vector loop's tail.
  llvm::Value* count = nullptr;  ///< Of the lanes in that mask.
  llvm::Value* index = nullptr;  ///< Of the innermost loop.

  std::vector<llvm::Value*> values{};    ///< By expression.
  std::vector<llvm::Value*> pointers{};  ///< By access: an address, or an index's position.
};

/// The emitter of the loops derives from it, and keeps its scope up to date.
class BodyEmitter {
 public:
  /// Starts the function by loading its parameters.
  BodyEmitter(llvm::Function& function, const kernel::Kernel& kernel, const Schedule& schedule,
              const Target& target);

 protected:
  using Body = llvm::function_ref<void()>;

  llvm::Type* type_of(DType dtype, bool is_vector);
  bool is_vector(kernel::AxisSet axes) const;
  llvm::Value* widened(llvm::Value* value, bool to_vector);
  llvm::Value* constant(DType dtype, std::int64_t bits);
  llvm::Value* variable(llvm::Type* type, std::int64_t count = 1);

  /// An access's pointer, `count` elements further on.
  llvm::Value* advance(std::size_t access, llvm::Value* pointer, llvm::Value* count);

  llvm::BasicBlock* new_block(const char* name);
  void emit_if(llvm::Value* condition, Body body, llvm::MDNode* weights = nullptr);

  /// Emits the expression and its operands, unless the scope has them.
  llvm::Value* value_of(kernel::ExprId id);
  void emit_stores(llvm::ArrayRef<kernel::Store> stores);

  llvm::Function& function_;
  const kernel::Kernel& kernel_;
  const Schedule& schedule_;
  const Target& target_;
  llvm::IRBuilder<> builder_;

  std::vector<llvm::Value*> extents_;
  std::vector<llvm::SmallVector<llvm::Value*>> strides_;  // By access, then by axis.
  Scope scope_;

  // Rows on the stack: those that earlier stages filled, and those that this one is filling.
  bool uses_cache_ = false;
  llvm::DenseMap<kernel::ExprId, llvm::Value*> caches_;
  llvm::DenseMap<kernel::ExprId, llvm::Value*> new_caches_;

 private:
  void load_parameters();
  llvm::Type* memory_type(DType dtype, bool is_vector);
  Elements elements_of(std::size_t access, kernel::ExprId offset, bool as_vector);
  llvm::Value* as_stored(llvm::Value* value);
  llvm::Value* through_cache(kernel::ExprId id);
  llvm::Value* compute(kernel::ExprId id);
  llvm::Value* index_vector(std::size_t access);
  llvm::Value* check(kernel::ExprId id, llvm::Value* condition, llvm::Value* value);
};

}  // namespace taper::cpu
