// The keys of dicts.
#pragma once

#include "taper/value.h"

namespace taper::host {

/// Throws on a list or a dict, and throws `NotKnownYet` on a stand-in, which would not find the
/// entry that the real key does.
void check_key(const Value& key);

}  // namespace taper::host
