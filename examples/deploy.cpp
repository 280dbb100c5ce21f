// Runs a bundle on Taper's runtime, which has no compiler. Make one first:
//
//   taper-opt standardize.py --emit bundle -o standardize.taper --size rows=1..64 --
//       'torch.randn(rows, 3)' 1e-5

#include <array>
#include <iostream>

#include <taper/taper.h>

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "usage: deploy BUNDLE\n";
    return 2;
  }
  try {
    const taper::Function standardize = taper::Library().load(words[1]).function();
    const std::array<float, 6> rows = {1, 2, 3, 10, 30, 20};
    const auto x = taper::Tensor::from_blob(rows.data(), {2, 3}, taper::DType::Float32);
    std::cout << standardize(x, 0.0) << '\n';
  } catch (const taper::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
