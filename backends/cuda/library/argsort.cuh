// What comes before and after the sort of an argsort. `Bits` is unsigned, and holds one element.

enum Kind : int64 { boolean, natural, integer, floating };

struct Parameters {
  int64 is_sorted;
  const Bits* source;
  int64* result;
  Key* keys;
  const uint32* order;
  Kind kind;
  int64 infinity, is_descending;
  struct { int64 size, source, result; } axes[rank];  // The last is the one to sort along.
};

// Keys compare as their elements do. The two zeros are equal, and NaN is the largest.
__device__ inline Key key_of(Key bits, const Parameters& call) {
  constexpr Key sign = Key(1) << (8 * sizeof(Bits) - 1);
  if (call.kind != floating) {
    return call.kind == boolean ? bits != 0 : call.kind == integer ? bits ^ sign : bits;
  }
  const Key size = bits & ~sign;
  return size > Key(call.infinity) ? ~Key(0) : size == bits ? sign + size : sign - size;
}

__device__ inline void element(Index index, const Parameters& call) {
  Index rest = index;
  int64 source = 0, result = 0;
#pragma unroll
  for (int axis = rank - 1; axis >= 0; --axis) {
    const int64 digit = axis > 0 ? take(rest, call.axes[axis].size) : int64(rest);
    source += digit * call.axes[axis].source;
    result += digit * call.axes[axis].result;
  }
  if (call.is_sorted) {
    call.result[result] = call.order[index];
  } else {
    const Key key = key_of(call.source[source], call);
    call.keys[index] = call.is_descending ? ~key : key;
  }
}
