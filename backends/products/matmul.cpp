// Batches of matrix products.

#include <functional>
#include <numeric>

#include "backends/products/blocks.h"
#include "core/value.h"

namespace taper::products {
namespace {

// A block that packs as it goes is wide, so that its rows of the left operand serve many panels.
constexpr std::int64_t unpacked_block_elements = 96 << 10;

// One row times a large weight only waits for memory, so that weight needs no packed copy.
constexpr std::int64_t min_streamed_length = 256;
constexpr std::int64_t min_streamed_elements = 96 << 10;

class Matmul : public Routine {
 public:
  explicit Matmul(const Request& request)
      : tiles_(request.tiles_for(tensor_of(request.arguments[1]).dtype)),
        threads_(request.threads) {
    const Tensor right = request.arguments[1].to_tensor();
    const bool streams = right->rank() == 2 && request.result.sizes[0] == 1 &&
                         right->strides[0] == 1 && right->sizes[0] >= min_streamed_length &&
                         right.numel() >= min_streamed_elements;
    if (!right->storage || right->rank() != 2 || streams) {
      return;
    }
    panels_ = {&tiles_, right->sizes[0], right->sizes[1]};
    packed_ =
        request.weights.find_or_pack(right, "panels", panels_.bytes(), [&](std::byte* target) {
          panels_.data = target;
          share_out(panels_.count(), static_cast<double>(right.numel()), threads_,
                    [&](Share share) {
                      for (std::int64_t panel = share.begin; panel < share.end; ++panel) {
                        const std::int64_t column = panel * tiles_.panel;
                        panels_.pack(operand_of(tensor_of(right)).item(0).from(0, column),
                                     {0, panels_.depth}, column);
                      }
                    });
        });
    panels_.data = packed_->data;
  }

  void run(llvm::ArrayRef<Operand> operands, const Output& output) const override {
    const Operand& left = operands[0];
    const Operand& right = operands[1];
    const DenseVector bias(operands.size() > 2 ? &operands[2] : nullptr);
    const ShapeRef batch = left.sizes.drop_back(2);
    Grid grid{tiles_,
              std::accumulate(batch.begin(), batch.end(), std::int64_t{1}, std::multiplies()),
              left.sizes[batch.size()], right.sizes.back(), left.sizes.back()};
    if (!packed_ || left.strides.back() != 1) {
      grid.block_elements = unpacked_block_elements;
    } else {
      grid.prefer_whole_rows();
    }

    if (!packed_ && grid.rows == 1 && right.strides[batch.size()] == 1) {
      grid.panel = tiles_.lanes;
    }

    for_each_share(grid, threads_, output, [&](Blocks& blocks) {
      Block& block = blocks.block;
      block.length = grid.depth;
      block.panels = panels_;
      block.bias = bias.at(0);
      while (blocks.next()) {
        block.left = left.item(blocks.item).from(blocks.rows.begin, 0);
        block.right = right.item(blocks.item);
        multiply(tiles_, block);
      }
    });
  }

 private:
  const Tiles& tiles_;
  int threads_;
  Panels panels_;
  std::shared_ptr<Storage> packed_;
};

}  // namespace

std::unique_ptr<Routine> make_matmul(const Request& request) {
  return std::make_unique<Matmul>(request);
}

}  // namespace taper::products
