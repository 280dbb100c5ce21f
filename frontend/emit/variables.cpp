#include "frontend/emit/variables.h"

namespace taper::frontend {

ir::Value* Variable::value() const {
  ir::Value* const* held = std::get_if<ir::Value*>(&meaning);
  return held != nullptr ? *held : nullptr;
}

const Variable* Variables::find(std::string_view name) const {
  for (const Frame& frame : llvm::reverse(frames_)) {
    if (const auto* entry = frame.find(name); entry != frame.end()) {
      return &entry->second;
    }
  }
  return nullptr;
}

std::vector<std::string> Variables::names() const {
  std::vector<std::string> result;
  for (const Frame& frame : frames_) {
    for (const auto& entry : frame) {
      result.push_back(entry.first.str());
    }
  }
  return result;
}

void Variables::set(std::string_view name, Variable variable) {
  frames_.back()[name] = std::move(variable);
}

void Variables::set_problem(std::string_view name, std::string problem) {
  set(name, {.problem = std::move(problem)});
}

void Variables::refine(const Refinements& refinements) {
  for (const auto& [name, type] : refinements) {
    Variable refined = *find(name);
    refined.type = type;
    set(name, std::move(refined));
  }
}

void Variables::retype(ir::Value* value, const ir::Type& type) {
  value->type = type;
  for (Frame& frame : frames_) {
    for (auto& [name, variable] : frame) {
      if (variable.value() == value) {
        variable = {value, type};
      }
    }
  }
}

Variables::Frame Variables::pop() {
  Frame frame = std::move(frames_.back());
  frames_.pop_back();
  return frame;
}

}  // namespace taper::frontend
