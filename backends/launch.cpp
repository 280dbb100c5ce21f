#include "backends/launch.h"

#include <algorithm>
#include <utility>

#include "core/device.h"
#include "core/dtype.h"

namespace taper {
namespace {

class PreparedCode : public Code {
 public:
  explicit PreparedCode(PreparedCall call) : call_(std::move(call)) {}

  void run(std::byte* const* addresses, const std::int64_t* /*parameters*/) const override {
    call_(addresses);
  }

 private:
  PreparedCall call_;
};

class TransferCode : public Code {
 public:
  explicit TransferCode(Device target) : target_(target) {}

  void run(std::byte* const* addresses, const std::int64_t* bytes) const override {
    transfer_bytes(addresses[1], target_, addresses[0], *bytes);
  }

 private:
  Device target_;
};

}  // namespace

std::shared_ptr<const Code> code_of(PreparedCall call) {
  return std::make_shared<PreparedCode>(std::move(call));
}

Launch step_launch(const Trace& trace, StepId id, std::shared_ptr<const Code> code) {
  const Step& step = trace.steps[id];
  Launch launch{.code = std::move(code), .step = id};
  for (const View& operand : step.operands) {
    launch.addresses.push_back({operand.step, operand.offset * element_size(operand.dtype)});
  }
  for (const StepId result : results_of_call(trace, id)) {
    launch.addresses.push_back({result});
  }
  if (step.kind != StepKind::Call && !step.is_write()) {
    launch.addresses.push_back({id});
  }
  return launch;
}

Launch transfer_launch(const Trace& trace, StepId id) {
  const Step& step = trace.steps[id];
  Launch launch = step_launch(trace, id, std::make_shared<TransferCode>(step.device));
  launch.parameters = {step.layout.numel() * element_size(step.layout.dtype)};
  return launch;
}

void add_parameters(std::vector<Size>& parameters, const SizedLayout& layout) {
  llvm::append_range(parameters, layout.sizes);
  llvm::append_range(parameters, layout.strides);
}

void read_parameters(const std::int64_t*& parameters, Layout& layout) {
  for (Shape* part : {&layout.sizes, &layout.strides}) {
    std::copy_n(parameters, part->size(), part->begin());
    parameters += part->size();
  }
}

}  // namespace taper
