#include "passes/relocate.h"

#include <cmath>

#include <gtest/gtest.h>

#include "core/dict.h"

namespace taper {
namespace {

TEST(Relocation, PassesOverAKeyThatIsNan) {
  Value table = Value::dict({{std::nan(""), 1}, {1.0, Device::CPU}});
  passes::Relocation().move(table);
  EXPECT_EQ(dict_of(table).find(1.0)->to_device(), Device::CUDA);
}

}  // namespace
}  // namespace taper
