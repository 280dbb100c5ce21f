// A scatter with many indices. They are sorted by the place that they name, and one thread then
// combines each place's run of elements, in order. So the bits depend on no race.
//
// Elements are `Stored`, and `combine` works on `Value`s. An axis of the scatter is one of:
//   along:   indexed, so its elements may collide. These make up a line of `length` keys.
//   batch:   has indices of its own, so each step along it has a line.
//   across:  shares its indices. These make up a `width` that shares a line.

struct Axis { int64 size, target, source, index[indices]; };

enum Phase : int64 { making_keys, combining_chunks, combining_runs };

struct Parameters {
  Phase phase;
  Key* keys;
  const uint32* order;
  Value* chunks;
  Stored* target;
  const Stored* source;
  const int64* index[indices];
  int64 length, width, places;
  struct { int64 size, stride; } indexed[indices];
  Axis batch[batch_rank], along[along_rank], across[across_rank];
};

struct Offsets {
  int64 target = 0, source = 0, index[indices] = {};

  template <int Rank>
  __device__ Offsets moved(const Axis (&axes)[Rank], Index rest) const {
    Offsets to = *this;
#pragma unroll
    for (int axis = Rank - 1; axis >= 0; --axis) {
      const int64 digit = axis > 0 ? take(rest, axes[axis].size) : int64(rest);
      to.target += digit * axes[axis].target;
      to.source += digit * axes[axis].source;
#pragma unroll
      for (int k = 0; k < indices; ++k) to.index[k] += digit * axes[axis].index[k];
    }
    return to;
  }
};

__device__ inline void make_key(Index index, const Parameters& call) {
  Index line = index;
  const Index step = take(line, call.length);
  const Offsets at = Offsets().moved(call.batch, line).moved(call.along, step);
  Key key = 0;
#pragma unroll
  for (int k = 0; k < indices; ++k) key = key * call.indexed[k].size + call.index[k][at.index[k]];
  call.keys[index] = key;
}

// One sorted line, for one step across.
struct Line {
  const Parameters& call;
  const Key* keys;
  const uint32* order;
  Value* chunks;
  Offsets start;

  __device__ Line(const Parameters& call, Index line, Index column)
      : call(call),
        keys(call.keys + line * call.length),
        order(call.order + line * call.length),
        chunks(call.chunks + line * (call.length / chunk) * call.width + column),
        start(Offsets().moved(call.batch, line).moved(call.across, column)) {}

  __device__ Value value(int at) const {
    return to_value(call.source[start.moved(call.along, order[at]).source]);
  }

  __device__ Value combined(Value total, int begin, int end) const {
#pragma unroll 8
    for (int at = begin; at < end; ++at) total = combine(total, value(at));
    return total;
  }

  // The whole chunks within a run have been combined already.
  __device__ Value combined_run(Value total, int begin, int end) const {
    const int first = (begin + chunk - 1) / chunk, last = end / chunk;
    if (first >= last) return combined(total, begin, end);
    total = combined(total, begin, first * chunk);
#pragma unroll 8
    for (int at = first; at < last; ++at) total = combine(total, chunks[at * call.width]);
    return combined(total, last * chunk, end);
  }

  __device__ int first_from(int low, Key key) const {
    for (int high = call.length; low < high;) {
      const int middle = low + (high - low) / 2;
      if (keys[middle] < key) low = middle + 1; else high = middle;
    }
    return low;
  }
};

__device__ inline void combine_chunk(Index index, const Parameters& call) {
  const Index column = take(index, call.width);
  const int which = take(index, call.length / chunk);
  const Line line(call, index, column);
  const int begin = which * chunk, end = begin + chunk;
  if (line.keys[begin] == line.keys[end - 1]) {
    line.chunks[which * call.width] = line.combined(line.value(begin), begin + 1, end);
  }
}

// There is a thread for each place or for each key, whichever are fewer.
__device__ inline void combine_run(Index index, const Parameters& call) {
  const bool is_by_place = call.places < call.length;
  const Index column = take(index, call.width);
  const int which = take(index, is_by_place ? call.places : call.length);
  const Line line(call, index, column);

  Key key = is_by_place ? which : line.keys[which];
  if (!is_by_place && which > 0 && line.keys[which - 1] == key) return;
  const int begin = is_by_place ? line.first_from(0, key) : which;
  if (begin == call.length || line.keys[begin] != key) return;
  const bool is_alone = begin + 1 == call.length || line.keys[begin + 1] != key;
  const int end = is_alone ? begin + 1 : line.first_from(begin, key + 1);

  Stored* target = call.target + line.start.target;
#pragma unroll
  for (int k = indices - 1; k >= 0; --k) {
    target += int64(k > 0 ? key % Key(call.indexed[k].size) : key) * call.indexed[k].stride;
    key /= Key(call.indexed[k].size);
  }
  *target = to_stored(replaces ? line.value(end - 1) : line.combined_run(to_value(*target), begin, end));
}

__device__ inline void element(Index index, const Parameters& call) {
  if (call.phase == making_keys) {
    make_key(index, call);
  } else if (call.phase == combining_chunks) {
    combine_chunk(index, call);
  } else {
    combine_run(index, call);
  }
}
