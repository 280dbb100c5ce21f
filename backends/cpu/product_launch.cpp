#include "backends/cpu/product_launch.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/launch.h"
#include "backends/products/routine.h"
#include "core/value.h"

namespace taper::cpu {
namespace {

// Runs an epilogue's kernel on boxes of the product's result.
class EpilogueCode : EpilogueData {
 public:
  explicit EpilogueCode(EpilogueData data) : EpilogueData(std::move(data)) {}

  // The kernel takes as many rows at a time as lie along its innermost axis of rows.
  void run(std::byte* const* addresses, const std::int64_t* parameters, Share rows, Share columns,
           products::Matrix box) const {
    llvm::SmallVector<std::byte*, 32> redirected(addresses, addresses + address_count);
    llvm::SmallVector<std::int64_t, 128> own;
    for (std::int64_t row = rows.begin; row < rows.end;) {
      own.assign(parameters, parameters + layout.offset(access_count));
      narrow(own, axes.columns, columns);
      std::int64_t count = 0;
      for (std::int64_t rest = row; const kernel::Axis axis : axes.rows) {
        const std::int64_t extent = own[ParameterLayout::extent(axis)];
        const std::int64_t index = rest < extent ? rest : rest % extent;
        rest = rest < extent ? 0 : rest / extent;
        const std::int64_t length = count == 0 ? std::min(extent - index, rows.end - row) : 1;
        count = std::max(count, length);
        narrow(own, axis, {index, index + length});
        own[layout.stride(axes.access, axis)] = box.row_stride / box.column_stride;
      }
      own[layout.offset(axes.access)] = 0;
      redirected[result_address] = const_cast<std::byte*>(box.from(row - rows.begin, 0).data);
      code.function(redirected.data(), own.data(), nullptr);
      row += std::max<std::int64_t>(count, 1);
    }
  }

 private:
  void narrow(llvm::MutableArrayRef<std::int64_t> parameters, kernel::Axis axis, Share part) const {
    parameters[ParameterLayout::extent(axis)] = part.size();
    for (std::size_t access = 0; access < access_count; ++access) {
      parameters[layout.offset(access)] += part.begin * parameters[layout.stride(access, axis)];
    }
  }
};

// It takes the address, the sizes and the strides of each operand and of the result, and then what
// the epilogue does.
class ProductCode : public Code, public ProductData {
 public:
  ProductCode(ProductData data, const ProductSettings& settings)
      : ProductData(std::move(data)),
        routine_(products::make_routine(
            details->callee->library_call->routine,
            {details->arguments, result, products::instruction_set(settings.vector_bits),
             settings.threads, settings.weights})),
        epilogue_(epilogue) {}

  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    llvm::SmallVector<products::Operand, 6> operands;
    for (const auto& [rank, size] : forms) {
      operands.push_back({*addresses++, {parameters, rank}, {parameters + rank, rank}, size});
      parameters += 2 * rank;
    }
    products::Output output{operands.pop_back_val()};
    const auto finish = [&](Share rows, Share columns, products::Matrix box) {
      epilogue_->run(addresses, parameters, rows, columns, box);
    };
    if (epilogue_) {
      output.is_kept = epilogue->axes.keeps_result;
      output.finish = finish;
    }
    try {
      if (!llvm::is_contained(output.tensor.sizes, 0)) {
        routine_->run(operands, output);
      }
    } catch (const Error& error) {
      throw unwound_through(error, *details);
    }
  }

 private:
  std::unique_ptr<products::Routine> routine_;
  std::optional<EpilogueCode> epilogue_;
};

Routine routine_of(const Step& call) {
  return call.details->callee->library_call->routine;
}

}  // namespace

std::shared_ptr<const Code> code_of(ProductData data, const ProductSettings& settings) {
  return std::make_shared<ProductCode>(std::move(data), settings);
}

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

  ProductData data{step.details, result.example()};
  for (const SizedLayout& operand : step.operands) {
    data.forms.emplace_back(operand.rank(), element_size(operand.dtype));
  }
  data.forms.emplace_back(result.rank(), element_size(result.dtype));
  if (group.epilogue) {
    const Launch own = launch_without_code(group.kernels.front());
    launch.kernel = own.kernel;
    llvm::append_range(launch.addresses, own.addresses);
    llvm::append_range(launch.parameters, own.parameters);
    const auto accesses = llvm::ArrayRef(group.kernels.front().accesses);
    const auto has_memory = [](const kernel::Access& each) {
      return each.step != kernel::Access::no_memory;
    };
    data.epilogue = {*group.epilogue,
                     std::move(epilogue),
                     {group.kernels.front().extents.size()},
                     accesses.size(),
                     own.addresses.size(),
                     static_cast<std::size_t>(
                         llvm::count_if(accesses.take_front(group.epilogue->access), has_memory))};
    // A result that is not kept takes no memory, so some other address stands in its place.
    for (Address& address : launch.addresses) {
      address = address.step == id + 1 && !group.epilogue->keeps_result ? launch.addresses.front()
                                                                        : address;
    }
  }

  launch.code = code_of(std::move(data), settings);
  return launch;
}

}  // namespace taper::cpu
