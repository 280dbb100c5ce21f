// Calls LAPACK, which is loaded on first use.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <vector>

namespace taper::routines::lapack {

template <typename T>
using Real = decltype(std::abs(T{}));
template <typename T>
constexpr bool is_real = std::is_same_v<T, Real<T>>;

/// OpenBLAS without threads has no locks, so its calls take turns.
std::mutex& mutex();

/// Throws if there is no LAPACK.
void* find(char precision, std::string_view name);

/// Throws if LAPACK cannot count that far.
std::int32_t narrowed(std::int64_t number);

/// Fortran takes everything by address, and then the length of each string.
template <typename... Arguments>
void call_by_address(void* function, Arguments... arguments) {
  const auto address = []<typename Given>(Given& given) -> const void* {
    if constexpr (std::is_pointer_v<Given>) {
      return given;
    } else {
      return &given;
    }
  };
  using Function =
      void (*)(decltype(address(arguments))..., std::size_t, std::size_t, std::size_t, std::size_t);
  const std::scoped_lock lock(mutex());
  reinterpret_cast<Function>(function)(address(arguments)..., 1, 1, 1, 1);
}

template <typename Given>
auto fortran(Given given) {
  if constexpr (std::is_same_v<Given, std::int64_t>) {
    return narrowed(given);
  } else {
    return given;
  }
}

/// `name` lacks the letter for the precision. Gives the last argument, `info`.
template <typename T, typename... Arguments>
std::int32_t call(std::string_view name, Arguments... arguments) {
  constexpr char precision =
      is_real<T> ? (sizeof(T) == 4 ? 's' : 'd') : (sizeof(T) == 8 ? 'c' : 'z');
  std::int32_t info = 0;
  call_by_address(find(precision, name), fortran(arguments)..., &info);
  return info;
}

/// Working memory, whose size a first call with a size of -1 leaves in its one element.
template <typename T>
class Workspace {
 public:
  T* data() { return memory_.data(); }
  std::int64_t size() const { return size_; }

  /// A float may have been rounded down.
  void grow() {
    size_ =
        static_cast<std::int64_t>(static_cast<double>(std::real(memory_.front())) * 1.000001) + 1;
    memory_.resize(narrowed(size_));
  }

 private:
  std::vector<T> memory_ = std::vector<T>(1);
  std::int64_t size_ = -1;
};

/// Calls `run` to ask for the sizes, and then to do the work.
template <typename Run, typename... Workspaces>
std::int32_t with_workspaces(Run run, Workspaces&... workspaces) {
  run();
  (workspaces.grow(), ...);
  return run();
}

}  // namespace taper::routines::lapack
