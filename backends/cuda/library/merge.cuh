// One round of a stable merge sort, in which each key finds its own place. `Key` is unsigned.

// Where `keys[at]` goes when sorted runs of `width`, a power of 2, merge in pairs.
__device__ inline uint32 merged_place(const Key* keys, uint32 length, uint32 at, uint32 width) {
  const uint32 pair = at & ~(2 * width - 1);
  const bool is_first = (at & width) == 0;
  const uint32 other = is_first ? pair + width : pair;
  const Key key = keys[at];

  uint32 before = 0;
  for (uint32 step = width; step > 0; step /= 2) {
    const uint32 more = before + step;
    if (more <= width && other + more <= length) {
      const Key rival = keys[other + more - 1];
      if (rival < key || (rival == key && !is_first)) before = more;
    }
  }
  return pair + (at & (width - 1)) + before;
}
