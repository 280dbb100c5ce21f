// Keeps what lies between convolutions in the layout that they want.
#pragma once

#include "backends/trace.h"

namespace taper {

/// A step has PyTorch's strides, but only those that escape, are written to or go to a library call
/// need them. This gives the others that follow from a convolution the channels-last order of its
/// result, and drops the copies that are then redundant.
void follow_convolution_layouts(Trace& trace);

}  // namespace taper
