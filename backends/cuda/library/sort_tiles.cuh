// Sorts `tile` keys a block, in shared memory: a piece of a long line, or several short lines.

extern "C" __global__ void __launch_bounds__(threads) kernel(Key* keys, uint32* order, int64 lines,
                                                             uint32 length) {
  __shared__ Key held[2][tile];
  __shared__ unsigned short origin[2][tile];

  const uint32 pieces = (length + tile - 1) / tile;
  const uint32 lines_held = pieces > 1 ? 1 : tile / length;
  const int64 line = int64(blockIdx.x / pieces) * lines_held;
  const uint32 start = blockIdx.x % pieces * tile;
  const uint32 span = minimum<uint32>(length - start, tile);
  const uint32 count = span * uint32(minimum<int64>(lines - line, lines_held));
  const int64 first = line * length + start;

  uint32 places[tile / threads];
#pragma unroll
  for (int k = 0; k < tile / threads; ++k) {
    const uint32 slot = k * threads + threadIdx.x;
    places[k] = slot % span;
    if (slot < count) {
      held[0][slot] = keys[first + slot];
      origin[0][slot] = places[k];
    }
  }
  __syncthreads();

  int side = 0;
  for (uint32 width = 1; width < span; width *= 2, side ^= 1) {
#pragma unroll
    for (int k = 0; k < tile / threads; ++k) {
      if (const uint32 slot = k * threads + threadIdx.x; slot < count) {
        const uint32 base = slot - places[k];
        const uint32 to = base + merged_place(held[side] + base, span, places[k], width);
        held[side ^ 1][to] = held[side][slot];
        origin[side ^ 1][to] = origin[side][slot];
      }
    }
    __syncthreads();
  }

  for (uint32 slot = threadIdx.x; slot < count; slot += threads) {
    keys[first + slot] = held[side][slot];
    order[first + slot] = start + origin[side][slot];
  }
}
