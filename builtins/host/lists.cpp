// Lists. An item of a container may alias anything, so what goes in is marked `-> *`, and what
// comes out `*`.

#include <algorithm>
#include <numeric>

#include "builtins/host/comparison.h"
#include "builtins/host/conversion.h"
#include "builtins/host/sequence.h"
#include "builtins/host/thunk.h"
#include "core/container.h"
#include "core/error.h"
#include "core/format.h"

namespace taper::host {
namespace {

Int list_length(Sequence& list) {
  return std::ssize(list.after_gap());
}

void list_item(const HostCall& call) {
  const llvm::ArrayRef<Value> list = sequence_of(call[0]).after_gap();
  call.result() = list[position_of(unbox<Int>(call[1]), list.size(), "list")];
}

void set_list_item(Sequence& list, Int index, const Value& item) {
  list.after_gap()[position_of(index, list_length(list), "list")] = item;
}

void append_item(Sequence& list, const Value& item) {
  make_room(list, list.size() + 1);
  list.push_back(item);
}

void insert_item(Items& list, Int index, const Value& item) {
  make_room(list, list.size() + 1);
  list.insert(list.begin() + clamped_position(index, list.size()), item);
}

Value take_item(const HostCall& call) {
  constexpr std::size_t max_items_to_shift = 64;
  constexpr std::size_t queues_per_sweep = 1024;
  Sequence& list = sequence_of(call[0]);
  const std::size_t size = list.after_gap().size();
  if (size == 0) {
    fail("IndexError: cannot remove an item from an empty list");
  }
  const std::size_t index = position_of(unbox<Int>(call[1]), size, "list");
  const bool leaves_gap = index == 0 && size > max_items_to_shift && call.console != nullptr;
  if (leaves_gap && list.gap == 0) {
    auto& queues = call.console->queues;
    if (queues.insert(ValueAccess::watch(call[0])).second &&
        queues.size() % queues_per_sweep == 0) {
      std::erase_if(queues, [](const auto& queue) { return queue.expired(); });
    }
  }

  Value item = std::exchange(list.after_gap()[index], {});
  if (!leaves_gap) {
    list.erase(list.begin() + list.gap + index);
  } else if (++list.gap > size) {
    list.close_gap();
  }
  return item;
}

void pop_item(const HostCall& call) {
  call.result() = take_item(call);
}

void delete_item(const HostCall& call) {
  take_item(call);
}

/// `other` is a copy, since it may be the list itself.
void extend_list(Sequence& list, Items other) {
  make_room(list, list.size() + other.size());
  list.insert(list.end(), std::make_move_iterator(other.begin()),
              std::make_move_iterator(other.end()));
}

void clear_list(Items& list) {
  list.clear();
}

void reverse_list(Items& list) {
  std::ranges::reverse(list);
}

Items copy_of_list(const Items& list) {
  return list;
}

Items reversed_list(const Items& list) {
  return {list.rbegin(), list.rend()};
}

Items joined_lists(Items left, const Items& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Items repeated_list(const Items& list, Int times) {
  const std::size_t count = repeat_count(list.size(), times, sizeof(Value));
  Items result;
  result.reserve(count * list.size());
  for (std::size_t copy = 0; copy < count; ++copy) {
    result.insert(result.end(), list.begin(), list.end());
  }
  return result;
}

Items list_repeated(Int times, const Items& list) {
  return repeated_list(list, times);
}

void repeat_list(Items& list, Int times) {
  const Items repeated = repeated_list(list, times);
  make_room(list, repeated.size());
  list = repeated;
}

Items sliced_list(const Items& list, OptionalInt start, OptionalInt end, Int step) {
  const Slice slice = slice_of(list.size(), start, end, step);
  Items result(slice.count);
  for (std::size_t index = 0; index < slice.count; ++index) {
    result[index] = list[slice[index]];
  }
  return result;
}

void set_slice(Items& list, OptionalInt start, OptionalInt end, Int step, Items items) {
  const Slice slice = slice_of(list.size(), start, end, step);
  if (step == 1) {
    make_room(list, list.size() - slice.count + items.size());
    const auto first = list.begin() + slice.first;
    list.insert(list.erase(first, first + slice.count), items.begin(), items.end());
    return;
  }
  if (items.size() != slice.count) {
    fail("ValueError: cannot assign {} items to a slice of {}", items.size(), slice.count);
  }
  for (std::size_t index = 0; index < slice.count; ++index) {
    list[slice[index]] = std::move(items[index]);
  }
}

void delete_slice(Items& list, OptionalInt start, OptionalInt end, Int step) {
  const Slice slice = slice_of(list.size(), start, end, step);
  std::vector<bool> is_deleted(list.size());
  for (std::size_t index = 0; index < slice.count; ++index) {
    is_deleted[slice[index]] = true;
  }
  std::erase_if(list, [&](const Value& item) { return is_deleted[&item - list.data()]; });
}

auto equal_to_item(const Value& wanted) {
  return [&wanted](const Value& item) { return are_equal(item, wanted); };
}

bool has_item(const Items& list, const Value& item) {
  return std::ranges::any_of(list, equal_to_item(item));
}

Int count_items(const Items& list, const Value& item) {
  return std::ranges::count_if(list, equal_to_item(item));
}

Int index_within(const Items& list, const Value& item, OptionalInt start, OptionalInt end) {
  const Slice slice = slice_of(list.size(), start, end, 1);
  const auto last = list.begin() + slice.first + slice.count;
  const auto found = std::find_if(list.begin() + slice.first, last, equal_to_item(item));
  if (found == last) {
    fail("ValueError: {} is not in the list", repr(item));
  }
  return found - list.begin();
}

Int index_of_item(const Items& list, const Value& item) {
  return index_within(list, item, std::nullopt, std::nullopt);
}

void remove_item(Items& list, const Value& item) {
  list.erase(list.begin() + index_of_item(list, item));
}

Items sorted_list(Items list, bool is_reversed) {
  std::stable_sort(list.begin(), list.end(), [&](const Value& a, const Value& b) {
    return std::is_lt(is_reversed ? order_of(b, a) : order_of(a, b));
  });
  return list;
}

Items ascending_list(const Items& list) {
  return sorted_list(list, false);
}

/// Sorts a copy, so that a failed comparison leaves the list whole.
void sort_list(Items& list, bool is_reversed) {
  std::ranges::move(sorted_list(list, is_reversed), list.begin());
}

bool all_true(const Items& list) {
  return std::ranges::all_of(list, is_true);
}

bool any_true(const Items& list) {
  return std::ranges::any_of(list, is_true);
}

/// Ints add as unsigned ones, which wrap.
template <typename Number, typename Total = Number>
void sum_of_list(const HostCall& call) {
  Total total = call.arguments.size() > 1 ? unbox<Number>(call[1]) : Number();
  for (const Value& item : items_of(call[0])) {
    total += unbox<Number>(item);
  }
  give(call, static_cast<Number>(total));
}

Items counting_list(Int count) {
  Items list(repeat_count(1, count, sizeof(Value)));
  std::iota(list.begin(), list.end(), Int{0});
  return list;
}

Items list_with_default(Items sizes, const Items& defaults) {
  if (defaults.size() <= sizes.size()) {
    fail("ValueError: the input must have at least {} dimensions", sizes.size() + 1);
  }
  for (const auto [size, fallback] : llvm::zip(llvm::reverse(sizes), llvm::reverse(defaults))) {
    size = size.is_none() ? fallback : size;
  }
  return sizes;
}

constexpr auto list_rows = std::to_array<Row>({
    {"aten::len.t(t[] a) -> int", thunk<list_length>, moves},
    {"aten::__getitem__.t(t[](a) list, int idx) -> t(*)", list_item, moves},
    {"aten::select.t(t[](a) list, int idx) -> t(*)", list_item, moves},
    {"aten::slice.t(t[] l, int? start=None, int? end=None, int step=1) -> t[]", thunk<sliced_list>,
     moves},
    {"aten::list.t(t[] l) -> t[]", thunk<copy_of_list>, moves},
    {"aten::copy.t(t[] self) -> t[]", thunk<copy_of_list>, moves},
    {"aten::reversed.t(t[] l) -> t[]", thunk<reversed_list>, moves},
    {"aten::add.t(t[] a, t[] b) -> t[]", thunk<joined_lists>, moves},
    {"aten::mul.left_t(t[] l, int n) -> t[]", thunk<repeated_list>, moves},
    {"aten::mul.right_(int n, t[] l) -> t[]", thunk<list_repeated>, moves},

    {"aten::_set_item.t(t[](a!) l, int idx, t(b -> *) el) -> t[](a!)", in_place<set_list_item>,
     moves},
    {"aten::_set_item.slice(t[](a!) l, int? start, int? end, int step, t[] items) -> ()",
     thunk<set_slice>, moves},
    {"aten::append.t(t[](a!) self, t(c -> *) el) -> t[](a!)", in_place<append_item>, moves},
    {"aten::insert.t(t[](a!) self, int idx, t(b -> *) el) -> ()", thunk<insert_item>, moves},
    {"aten::extend.t(t[](a!) self, t[] other) -> ()", thunk<extend_list>, moves},
    {"aten::add_.t(t[](a!) self, t[] b) -> t[](a!)", in_place<extend_list>, moves},
    {"aten::mul_.t(t[](a!) l, int n) -> t[](a!)", in_place<repeat_list>, moves},
    {"aten::pop.t(t[](a!) self, int idx=-1) -> t(*)", pop_item, moves},
    {"aten::Delete.t(t[](a!) self, int idx) -> ()", delete_item, moves},
    {"aten::Delete.slice(t[](a!) self, int? start, int? end, int step) -> ()", thunk<delete_slice>,
     moves},
    {"aten::clear.t(t[](a!) self) -> ()", thunk<clear_list>, moves},
    {"aten::reverse.t(t[](a!) self) -> ()", thunk<reverse_list>, moves},

    {"aten::__contains__.list(t[] l, t item) -> bool", thunk<has_item>, reads},
    {"aten::count.list(t[] self, t el) -> int", thunk<count_items>, reads},
    {"aten::index.list(t[] self, t el) -> int", thunk<index_of_item>, reads},
    {"aten::index.slice(t[] self, t el, int start, int? end=None) -> int", thunk<index_within>,
     reads},
    {"aten::remove.list(t[](a!) self, t el) -> ()", thunk<remove_item>, reads},
    {"aten::sort.any(t[](a!) self, bool reverse=False) -> ()", thunk<sort_list>, reads},
    {"aten::sorted.any(t[] self) -> t[]", thunk<ascending_list>, reads},
    {"aten::sorted.reverse(t[] self, *, bool reverse) -> t[]", thunk<sorted_list>, reads},
    {"aten::all.list(t[] self) -> bool", thunk<all_true>, reads},
    {"aten::any.list(t[] self) -> bool", thunk<any_true>, reads},

    {"aten::sum.int(int[] self) -> int", sum_of_list<Int, std::uint64_t>},
    {"aten::sum.bool(bool[] self) -> int", sum_of_list<Int, std::uint64_t>},
    {"aten::sum.float(float[] self) -> float", sum_of_list<double>},
    {"aten::sum.complex(complex[] self) -> complex", sum_of_list<Complex>},
    {"aten::sum.int_start(int[] self, int start) -> int", sum_of_list<Int, std::uint64_t>},
    {"aten::sum.float_start(float[] self, float start) -> float", sum_of_list<double>},

    {"prim::rangelist(int n) -> int[]", thunk<counting_list>},
    {"aten::Size(int[] sizes) -> int[]", thunk<copy_of_list>, moves},
    {"aten::_single(int[1] x) -> int[]", thunk<copy_of_list>, moves},
    {"aten::_pair(int[2] x) -> int[]", thunk<copy_of_list>, moves},
    {"aten::_triple(int[3] x) -> int[]", thunk<copy_of_list>, moves},
    {"aten::_quadruple(int[4] x) -> int[]", thunk<copy_of_list>, moves},
    {"aten::list_with_default(int?[] list, int[] defaults) -> int[]", thunk<list_with_default>},
});

}  // namespace

llvm::ArrayRef<Row> list_operators() {
  return list_rows;
}

}  // namespace taper::host
