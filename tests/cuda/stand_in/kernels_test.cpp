// What kernels compute on the stand-in, and the faults that it finds in them.

#include <cmath>
#include <numeric>

#include "tests/cuda/stand_in/fixture.h"

namespace taper::simulated {
namespace {

using testing::ElementsAre;

constexpr Dim3 only_one = {1, 1, 1};
constexpr Dim3 two_warps = {64, 1, 1};

TEST_F(StandIn, ReducesWithShufflesAndSharedMemory) {
  CUfunction sum = kernel(R"((const double* __restrict__ input, double* sums) {
    __shared__ double parts[8];
    const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
    double value = input[(block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
    #pragma unroll
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
    if (threadIdx.x == 0) parts[threadIdx.y] = value;
    __syncthreads();
    value = 0;
    for (double part : parts) value += part;
    if (threadIdx.x == 31 && threadIdx.y == 3) sums[block] = value;
  })");
  std::vector<double> input(1024);
  std::iota(input.begin(), input.end(), 0);
  auto* const sums = allocate<double>(4);
  ASSERT_EQ(launch(sum, {2, 2, 1}, {32, 8, 1}, upload(input), sums), CUDA_SUCCESS);
  EXPECT_THAT(download(sums, 4), ElementsAre(32640, 98176, 163712, 229248));
}

TEST_F(StandIn, ShufflesWithinGroupsOfLanes) {
  CUfunction shuffles = kernel(R"((int* out) {
    const int lane = threadIdx.x;
    int* mine = out + 4 * lane;
    mine[0] = __shfl_sync(~0u, lane, 10, 8);
    mine[1] = __shfl_up_sync(~0u, (float)lane, 2, 8);
    mine[2] = __shfl_down_sync(~0u, (long long)lane << 40, 2, 8) >> 40;
    mine[3] = __shfl_xor_sync(~0u, lane, 8, 8);
  })");
  int* const out = allocate<int>(128);
  launch(shuffles, only_one, {32, 1, 1}, out);
  EXPECT_THAT(download(out + (4L * 9), 4), ElementsAre(10, 9, 11, 1));
  EXPECT_THAT(download(out + (4L * 22), 4), ElementsAre(18, 20, 22, 22));
}

TEST_F(StandIn, ConvertsHalvesAndKeepsArithmeticExact) {
  CUfunction convert = kernel(R"((float* data, char unused, float big) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(data[0]));
    asm("cvt.f32.f16 %0, %1;" : "=f"(data[0]) : "h"(bits));
    data[1] = big * big - 16785408.0f;
    data[2] = sqrtf(data[2]) + exp(0.0f);
    atomicCAS((unsigned*)data + 3, 0u, __float_as_uint(7.0f));
  })");
  float* const data = upload<float>({2051, 0, 9, 0});
  launch(convert, only_one, only_one, data, 'x', 4097.0F);
  EXPECT_THAT(download(data, 4), ElementsAre(2052, 0, 4, 7));
}

TEST_F(StandIn, FreshMemoryHoldsGarbage) {
  CUfunction leak = kernel(R"((float* out) {
    __shared__ float scratch[2];
    out[blockIdx.x] = scratch[threadIdx.x];
    scratch[threadIdx.x] = 1;
  })");
  auto* const out = allocate<float>(3);
  launch(leak, {2, 1, 1}, only_one, out);
  EXPECT_THAT(download(out, 3), testing::Each(testing::IsNan()));
}

TEST_F(StandIn, RejectsAccessesOutsideLiveAllocations) {
  CUfunction copy = kernel("(int* to, const int* from, int at) { to[at] = from[at]; }");
  int* const three = allocate<int>(3);
  int* const four = allocate<int>(4);
  int on_host = 0;

  launch(copy, only_one, only_one, three, four, 3);
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "writes 4 bytes at offset 12 of an allocation of 12");
  launch(copy, only_one, only_one, three, four, -1);
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "reads 4 bytes at offset -4 of an allocation of 16");
  launch(copy, only_one, only_one, three, &on_host, 0);
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "which is not device memory");
  cuMemFree(address_of(four));
  launch(copy, only_one, only_one, three, four, 0);
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "of a freed allocation");
}

TEST_F(StandIn, ChecksAllOfAVectorAndItsAlignment) {
  CUfunction copy = kernel(R"((float* to, const float* from) {
    struct __align__(16) Pack { float lanes[4]; };
    *reinterpret_cast<Pack*>(to) = *reinterpret_cast<const Pack*>(from);
  })");
  auto* const data = allocate<float>(11);
  launch(copy, only_one, only_one, data, data + 4);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);

  launch(copy, only_one, only_one, data, data + 6);
  expect_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned access on line 3");
  launch(copy, only_one, only_one, data + 1, data + 4);
  expect_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned access on line 3");
  launch(copy, only_one, only_one, data, data + 8);
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "reads 16 bytes at offset 32");
}

TEST_F(StandIn, RejectsDivergentBarriersAndShuffles) {
  CUfunction diverge = kernel(R"((int how) {
    if (how == 0 && threadIdx.x < 32) __syncthreads();
    if (how == 1 && threadIdx.x < 5) __syncthreads();
    if (how == 1 && threadIdx.x >= 5) __syncthreads();
    if (how == 2 && threadIdx.x != 40) __shfl_sync(~0u, how, 0);
  })");
  launch(diverge, only_one, two_warps, 0);
  expect_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "returned, but another waits at the barrier");
  launch(diverge, only_one, two_warps, 1);
  expect_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "on line 4, but another waits at the barrier");
  launch(diverge, only_one, two_warps, 2);
  expect_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "thread (40, 0, 0) of block (0, 0, 0) has returned");
  launch(diverge, only_one, {20, 1, 1}, 2);
  expect_fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "in a warp of only 20");
}

TEST_F(StandIn, RejectsRacesInSharedMemory) {
  CUfunction rotate = kernel(R"((int* out, int barriers) {
    __shared__ int ring[64];
    for (int turn = 0; turn < 2; ++turn) {
      ring[threadIdx.x] = turn;
      if (barriers > 0) __syncthreads();
      out[threadIdx.x] = ring[(threadIdx.x + 1) % 64];
      if (barriers > 1) __syncthreads();
    }
  })");
  int* const out = allocate<int>(64);
  for (const int barriers : {0, 1}) {
    launch(rotate, only_one, two_warps, out, barriers);
    expect_fault(CUDA_ERROR_LAUNCH_FAILED, "with no barrier between");
  }
  launch(rotate, only_one, two_warps, out, 2);
  EXPECT_THAT(download(out, 64), testing::Each(1));
}

TEST_F(StandIn, RejectsRacesInGlobalMemory) {
  CUfunction shift = kernel(R"((int* data, bool waits) {
    const int next = data[(threadIdx.x + 1) % 64];
    if (waits) __syncthreads();
    data[threadIdx.x] = next;
  })");
  int* const data = allocate<int>(64);
  launch(shift, only_one, two_warps, data, true);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
  launch(shift, only_one, two_warps, data, false);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "writes global memory that another thread read");
  launch(shift, {2, 1, 1}, two_warps, data, true);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "reads global memory that another thread wrote");
}

TEST_F(StandIn, MathIsAsInexactAsItMayBe) {
  CUfunction powers = kernel("(float* data) { data[0] = powf(data[0], 3); data[1] = expf(0); }");
  float* const data = upload<float>({3, 0});
  launch(powers, only_one, only_one, data);
  const std::vector<float> results = download(data, 2);
  EXPECT_EQ(std::abs(results[0] - 27), 8 * 0x1p-19F);
  EXPECT_EQ(results[1], 1);
}

TEST_F(StandIn, RejectsUndefinedBehaviour) {
  CUfunction compute = kernel(R"((int* out, int index, int factor, int divisor, int count) {
    __shared__ int table[4];
    *out = (table[index] & 2) * factor / divisor << count;
  })");
  int* const out = allocate<int>(1);
  launch(compute, only_one, only_one, out, 4, 1, 1, 1);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "index is out of range");
  launch(compute, only_one, only_one, out, 0, 1 << 30, 1, 1);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "product overflows");
  launch(compute, only_one, only_one, out, 0, 1, 0, 1);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "division is by zero");
  launch(compute, only_one, only_one, out, 0, 1, 1, 32);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, "count is out of range");
}

}  // namespace
}  // namespace taper::simulated
