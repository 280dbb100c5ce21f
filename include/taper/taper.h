// Taper's whole public API. Include this header: how the others divide it may change.
//
// A function here throws nothing but `Error`. One that is not `noexcept` may throw it when memory
// runs out. A handle that has been moved from may only be assigned to or destroyed.
#pragma once

#include "taper/bundle.h"
#include "taper/dlpack.h"
#include "taper/dtype.h"
#include "taper/error.h"
#include "taper/graph.h"
#include "taper/kernel.h"
#include "taper/library.h"
#include "taper/module.h"
#include "taper/operator.h"
#include "taper/options.h"
#include "taper/profiles.h"
#include "taper/registration.h"
#include "taper/tensor.h"
#include "taper/value.h"
