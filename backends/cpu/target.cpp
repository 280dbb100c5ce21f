#include "backends/cpu/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

namespace taper::cpu {

Target host_target(int max_vector_bits) {
  const llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  const auto allows = [&](int bits) { return max_vector_bits == 0 || max_vector_bits >= bits; };
  const bool has_256 =
      allows(256) && present.lookup("avx2") && present.lookup("fma") && present.lookup("f16c");
  const bool has_512 = allows(512) && has_256 && present.lookup("avx512bw") &&
                       present.lookup("avx512dq") && present.lookup("avx512vl");

  // Turning a feature off also turns off those that need it, so those come last.
  llvm::SubtargetFeatures features;
  for (const bool is_on : {true, false}) {
    for (const auto& feature : present) {
      const llvm::StringRef name = feature.getKey();
      const bool is_too_wide =
          (!has_512 && name.starts_with("avx512")) || (!has_256 && name == "avx2");
      if ((feature.getValue() && !is_too_wide) == is_on) {
        features.AddFeature(name, is_on);
      }
    }
  }
  return {llvm::sys::getHostCPUName().str(), features.getString(),
          has_512 ? 512 : (has_256 ? 256 : 128)};
}

Target bundle_target(int vector_bits) {
  return {vector_bits == 512 ? "x86-64-v4" : "x86-64-v3", "", vector_bits, true};
}

}  // namespace taper::cpu
