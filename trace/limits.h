// Bounds on the partial evaluator's work. Past one, the code in question stays as it is.
#pragma once

#include <cstddef>
#include <cstdint>

namespace taper {

// In a plan. What does not fit is left to the interpreter.
inline constexpr std::int64_t max_planned_nodes = 5'000'000;
inline constexpr std::int64_t max_planned_primitives = 50'000;
inline constexpr std::int64_t max_planned_trips = 256;  ///< Of one loop over tensors.
inline constexpr std::size_t max_nesting = 256;
inline constexpr std::size_t max_walked_items = 10'000'000;
/// Nothing fuses across a library call, so a longer loop around one gains nothing by unrolling.
inline constexpr std::int64_t max_trips_with_library_calls = 4;

// In a pass, which also sees lines that no call may ever reach.
inline constexpr std::size_t max_known_length = 512;
inline constexpr std::size_t max_pass_nesting = 128;
inline constexpr std::ptrdiff_t max_repeats = 6;  ///< Of one operator within its own expansion.
inline constexpr std::int64_t max_inference_nodes = 500'000;
inline constexpr std::int64_t max_library_trips = 256;
inline constexpr std::int64_t max_user_trips = 128;
inline constexpr std::int64_t max_unrolled_user_nodes = 512;
/// Each of these loops may be walked more than once, to see whether its tensors keep their layouts.
inline constexpr int max_hopeful_loop_depth = 3;

}  // namespace taper
