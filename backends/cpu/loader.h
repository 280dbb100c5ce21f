// Links a compiled kernel into this process.
#pragma once

#include <string_view>

#include "backends/cpu/image.h"

namespace taper::cpu {

/// The object file must define `kernel`. It may call SLEEF and the C library.
LoadedCode load_object(std::string_view object);
Image image_of(std::string_view object);

}  // namespace taper::cpu
