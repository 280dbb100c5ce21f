#include "backends/cpu/product_launch.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/launch.h"
#include "backends/products/routine.h"
#include "core/value.h"

namespace taper::cpu {
namespace {

// Runs an epilogue's kernel on boxes of the product's result.
class EpilogueCode {
 public:
  EpilogueCode(const kernel::Kernel& kernel, Epilogue epilogue, LoadedCode code)
      : epilogue_(std::move(epilogue)),
        code_(std::move(code)),
        layout_{kernel.extents.size()},
        access_count_(kernel.accesses.size()) {
    for (const auto [index, access] : llvm::enumerate(kernel.accesses)) {
      result_address_ = index == epilogue_.access ? address_count_ : result_address_;
      address_count_ += access.step != kernel::Access::no_memory ? 1 : 0;
    }
  }

  bool keeps_result() const { return epilogue_.keeps_result; }

  // The kernel takes as many rows at a time as lie along its innermost axis of rows.
  void run(std::byte* const* addresses, const std::int64_t* parameters, Share rows, Share columns,
           products::Matrix box) const {
    llvm::SmallVector<std::byte*, 32> redirected(addresses, addresses + address_count_);
    llvm::SmallVector<std::int64_t, 128> own;
    for (std::int64_t row = rows.begin; row < rows.end;) {
      own.assign(parameters, parameters + layout_.offset(access_count_));
      narrow(own, epilogue_.columns, columns);
      std::int64_t count = 0;
      for (std::int64_t rest = row; const kernel::Axis axis : epilogue_.rows) {
        const std::int64_t extent = own[ParameterLayout::extent(axis)];
        const std::int64_t index = rest < extent ? rest : rest % extent;
        rest = rest < extent ? 0 : rest / extent;
        const std::int64_t length = count == 0 ? std::min(extent - index, rows.end - row) : 1;
        count = std::max(count, length);
        narrow(own, axis, {index, index + length});
        own[layout_.stride(epilogue_.access, axis)] = box.row_stride / box.column_stride;
      }
      own[layout_.offset(epilogue_.access)] = 0;
      redirected[result_address_] = const_cast<std::byte*>(box.from(row - rows.begin, 0).data);
      code_.function(redirected.data(), own.data(), nullptr);
      row += std::max<std::int64_t>(count, 1);
    }
  }

 private:
  void narrow(llvm::MutableArrayRef<std::int64_t> parameters, kernel::Axis axis, Share part) const {
    parameters[ParameterLayout::extent(axis)] = part.size();
    for (std::size_t access = 0; access < access_count_; ++access) {
      parameters[layout_.offset(access)] += part.begin * parameters[layout_.stride(access, axis)];
    }
  }

  Epilogue epilogue_;
  LoadedCode code_;
  ParameterLayout layout_;
  std::size_t access_count_;
  std::size_t address_count_ = 0;
  std::size_t result_address_ = 0;
};

// It takes the address, the sizes and the strides of each operand and of the result, and then what
// the epilogue does.
class ProductCode : public Code {
 public:
  ProductCode(const Step& step, const SizedLayout& result,
              std::unique_ptr<products::Routine> routine, std::optional<EpilogueCode> epilogue)
      : details_(step.details), routine_(std::move(routine)), epilogue_(std::move(epilogue)) {
    for (const SizedLayout& operand : step.operands) {
      forms_.emplace_back(operand.rank(), element_size(operand.dtype));
    }
    forms_.emplace_back(result.rank(), element_size(result.dtype));
  }

  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    llvm::SmallVector<products::Operand, 6> operands;
    for (const auto& [rank, size] : forms_) {
      operands.push_back({*addresses++, {parameters, rank}, {parameters + rank, rank}, size});
      parameters += 2 * rank;
    }
    products::Output output{operands.pop_back_val()};
    const auto finish = [&](Share rows, Share columns, products::Matrix box) {
      epilogue_->run(addresses, parameters, rows, columns, box);
    };
    if (epilogue_) {
      output.is_kept = epilogue_->keeps_result();
      output.finish = finish;
    }
    try {
      if (!llvm::is_contained(output.tensor.sizes, 0)) {
        routine_->run(operands, output);
      }
    } catch (const Error& error) {
      throw unwound_through(error, *details_);
    }
  }

 private:
  std::shared_ptr<const StepDetails> details_;
  std::unique_ptr<products::Routine> routine_;
  std::optional<EpilogueCode> epilogue_;
  llvm::SmallVector<std::pair<std::size_t, std::int64_t>, 6>
      forms_;  // Ranks and sizes of elements.
};

Routine routine_of(const Step& call) {
  return call.details->callee->library_call->routine;
}

}  // namespace

bool is_tiled_product(const Step& step) {
  if (step.kind != StepKind::Call || step.operands.empty() ||
      !llvm::is_contained({DType::Int32, DType::Float32, DType::Float64}, step.operands[0].dtype)) {
    return false;
  }
  return routine_of(step) == Routine::Matmul || routine_of(step) == Routine::Attention ||
         (routine_of(step) == Routine::Convolution &&
          !ConvolutionArguments(step.details->arguments).transposed);
}

Launch product_launch(const Trace& trace, const Group& group, LoadedCode epilogue,
                      const ProductSettings& settings) {
  const StepId id = group.roots.front();
  const Step& step = trace.steps[id];
  const SizedLayout& result = trace.steps[id + 1].layout;
  Launch launch = step_launch(trace, id, nullptr);
  for (const View& operand : step.operands) {
    add_parameters(launch.parameters, operand);
  }
  add_parameters(launch.parameters, result);

  std::optional<EpilogueCode> code;
  if (group.epilogue) {
    const Launch own = launch_without_code(group.kernels.front());
    launch.kernel = own.kernel;
    llvm::append_range(launch.addresses, own.addresses);
    llvm::append_range(launch.parameters, own.parameters);
    code.emplace(group.kernels.front(), *group.epilogue, std::move(epilogue));
    // A result that is not kept takes no memory, so some other address stands in its place.
    for (Address& address : launch.addresses) {
      address = address.step == id + 1 && !group.epilogue->keeps_result ? launch.addresses.front()
                                                                        : address;
    }
  }

  const products::Request request{step.details->arguments, result.example(),
                                  products::instruction_set(settings.vector_bits), settings.threads,
                                  settings.weights};
  launch.code = std::make_shared<ProductCode>(step, result, make_routine(routine_of(step), request),
                                              std::move(code));
  return launch;
}

}  // namespace taper::cpu
