// Lets attention read keys and values where they lie, when a model repeats them for each head.
#pragma once

#include "backends/trace.h"

namespace taper {

void share_repeated_heads(Trace& trace);

}  // namespace taper
