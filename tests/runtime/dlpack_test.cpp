// Tensors in and out through DLPack.

#include <dlpack/dlpack.h>

#include "tests/harness/embedding.h"

namespace taper {
namespace {

// Another library's tensor: the transpose of the last six of seven floats.
struct Foreign {
  std::vector<float> memory = {-1, 0, 1, 2, 3, 4, 5};
  std::vector<std::int64_t> shape = {3, 2};
  std::vector<std::int64_t> strides = {1, 3};
  int deletions = 0;
  DLManagedTensor managed = {
      {memory.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), strides.data(), 4},
      this,
      [](DLManagedTensor* self) { ++static_cast<Foreign*>(self->manager_ctx)->deletions; }};
};

TEST(DLPack, ImportSharesMemoryUntilTheLastViewIsGone) {
  Foreign foreign;
  const Function bump = module_of("\ndef f(x):\n    return x[2].add_(10)").function();
  Value row = bump(from_dlpack(&foreign.managed));
  EXPECT_THAT(foreign.memory, ElementsAre(-1, 0, 1, 12, 3, 4, 15));
  EXPECT_EQ(row.to_tensor().raw_data(), &foreign.memory[3]);
  EXPECT_EQ(foreign.deletions, 0);
  row = {};
  EXPECT_EQ(foreign.deletions, 1);
}

TEST(DLPack, ImportTakesWhatTheStandardLeavesOptional) {
  Foreign foreign;
  DLTensor& tensor = foreign.managed.dl_tensor;
  foreign.managed.deleter = nullptr;
  foreign.shape[0] = 1;
  foreign.strides[0] = -1;
  EXPECT_THAT(floats_of(from_dlpack(&foreign.managed)), ElementsAre(0, 3));
  tensor.strides = nullptr;
  EXPECT_THAT(floats_of(from_dlpack(&foreign.managed)), ElementsAre(0, 1));

  foreign.shape[0] = 0;
  void* const data = std::exchange(tensor.data, nullptr);
  EXPECT_THAT(from_dlpack(&foreign.managed).sizes(), ElementsAre(0, 2));

  tensor = {data, {kDLCUDAHost, 0}, 0, tensor.dtype, nullptr, nullptr, 0};
  EXPECT_THAT(floats_of(from_dlpack(&foreign.managed)), ElementsAre(-1));
}

TEST(DLPack, RefusalLeavesTheTensorWithItsOwner) {
  const std::vector<std::pair<void (*)(DLTensor&), std::string>> faults = {
      {[](DLTensor& tensor) { tensor.dtype = {kDLUInt, 32, 1}; }, "type code 1 with 32 bits"},
      {[](DLTensor& tensor) { tensor.dtype.lanes = 4; }, "4 lanes"},
      {[](DLTensor& tensor) { tensor.device = {kDLMetal, 0}; }, "of type 8"},
      {[](DLTensor& tensor) { tensor.device = {kDLCUDA, 1}; }, "device 1 of type 2"},
      {[](DLTensor& tensor) { tensor.ndim = -1; }, "but has -1"},
      {[](DLTensor& tensor) { tensor.shape = nullptr; }, "but has none"},
      {[](DLTensor& tensor) { tensor.shape[0] = -3; }, "negative size"},
      {[](DLTensor& tensor) { tensor.strides[0] = -1; }, "none negative"},
      {[](DLTensor& tensor) { tensor.strides[0] = 1L << 62; }, "too far"},
      {[](DLTensor& tensor) { tensor.data = nullptr; }, "null pointer"},
  };
  for (const auto& [spoil, message] : faults) {
    Foreign foreign;
    spoil(foreign.managed.dl_tensor);
    EXPECT_THAT(report_of([&] { from_dlpack(&foreign.managed); }), HasSubstr(message));
    EXPECT_EQ(foreign.deletions, 0);
  }
  EXPECT_THROW(from_dlpack(static_cast<DLManagedTensor*>(nullptr)), Error);
}

TEST(DLPack, ExportKeepsItsMemoryAndItsLayout) {
  Foreign foreign;
  DLManagedTensor* exported = nullptr;
  {
    const Module module =
        module_of("\ndef tail(x): return x[1:]\ndef turn(x): x.t_().unsqueeze_(0)");
    const Tensor tail = module.function("tail")(from_dlpack(&foreign.managed)).to_tensor();
    exported = to_dlpack(tail);
    module.function("turn")(tail);
  }
  const DLTensor& tensor = exported->dl_tensor;
  EXPECT_EQ(static_cast<char*>(tensor.data) + tensor.byte_offset,
            static_cast<void*>(&foreign.memory[2]));
  EXPECT_EQ(tensor.device.device_type, kDLCPU);
  EXPECT_THAT(std::span(tensor.shape, tensor.ndim), ElementsAre(2, 2));
  EXPECT_THAT(std::span(tensor.strides, tensor.ndim), ElementsAre(1, 3));

  EXPECT_EQ(foreign.deletions, 0);
  exported->deleter(exported);
  EXPECT_EQ(foreign.deletions, 1);
}

TEST(DLPack, NamesEachDtypeAsTheStandardDoes) {
  using enum DType;
  const std::vector<std::tuple<DType, int, int>> rows = {
      {Int8, 0, 8},      {Int16, 0, 16},     {Int32, 0, 32},       {Int64, 0, 64},
      {UInt8, 1, 8},     {Float16, 2, 16},   {Float32, 2, 32},     {Float64, 2, 64},
      {BFloat16, 4, 16}, {Complex64, 5, 64}, {Complex128, 5, 128}, {Bool, 6, 8}};
  for (const auto& [dtype, code, bits] : rows) {
    DLManagedTensor* exported = to_dlpack(Tensor::empty({2}, dtype));
    EXPECT_THAT(exported->dl_tensor.dtype, testing::FieldsAre(code, bits, 1));
    EXPECT_EQ(from_dlpack(exported).dtype(), dtype);
  }
}

TEST(DLPack, PassesGpuMemoryWithoutReadingIt) {
  Foreign foreign;
  foreign.managed.dl_tensor.device = {kDLCUDA, 0};
  const Tensor tensor = from_dlpack(&foreign.managed);
  EXPECT_EQ(tensor.device(), Device::CUDA);

  DLManagedTensor* exported = to_dlpack(tensor);
  EXPECT_THAT(exported->dl_tensor.device, testing::FieldsAre(kDLCUDA, 0));
  EXPECT_EQ(exported->dl_tensor.data, &foreign.memory[1]);
  exported->deleter(exported);
}

}  // namespace
}  // namespace taper
