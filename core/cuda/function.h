// Binds the functions of NVIDIA's libraries, which are opened at run time.
#pragma once

#include "core/shared_library.h"

#define TAPER_CUDA_QUOTE(symbol) #symbol

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
/// Declares a member that points to a function of the `SharedLibrary` member `library`. NVIDIA's
/// headers rename many functions by macro, as `cuMemAlloc` to `cuMemAlloc_v2`, and this follows.
#define TAPER_CUDA_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.find(TAPER_CUDA_QUOTE(name)))
// NOLINTEND(bugprone-macro-parentheses)
