// Integrates the motion of four atoms, with forces from a script that knows only their energy.

#include <array>
#include <cstddef>
#include <cstdio>
#include <numeric>

#include <taper/taper.h>

constexpr const char* source = R"(
import torch
from torch import Tensor

def lennard_jones(positions: Tensor) -> Tensor:
    distances = torch.pdist(positions)
    return 4 * (distances**-12 - distances**-6).sum()
)";

int main() {
  try {
    const taper::Function evaluate =
        taper::Library().compile(source).function().with_gradients({"positions"});

    std::array<double, 12> positions = {0, 0, 0, 1.3, 0, 0, 0.5, 1.1, 0, 0.6, 0.4, 1.0};
    std::array<double, 12> velocities{};
    const taper::Tensor x =
        taper::Tensor::from_blob(positions.data(), {4, 3}, taper::DType::Float64);

    // Velocity Verlet, for atoms of mass 1.
    constexpr double step = 0.001;
    for (int count = 0; count <= 300; ++count) {
      const std::vector<taper::Value> results = evaluate(x).to_tuple();
      const taper::Tensor gradient = results[1].to_tensor().contiguous();
      const auto kick = [&] {
        for (std::size_t index = 0; index < velocities.size(); ++index) {
          velocities[index] -= step / 2 * gradient.data<double>()[index];
        }
      };

      if (count > 0) {
        kick();
      }
      if (count % 100 == 0) {
        const double potential = *results[0].to_tensor().data<double>();
        const double kinetic =
            std::inner_product(velocities.begin(), velocities.end(), velocities.begin(), 0.0) / 2;
        std::printf("step %3d: potential %.3f, total %.3f\n", count, potential,
                    potential + kinetic);
      }
      kick();
      for (std::size_t index = 0; index < positions.size(); ++index) {
        positions[index] += step * velocities[index];
      }
    }
  } catch (const taper::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
