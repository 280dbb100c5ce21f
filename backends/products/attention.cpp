// Attention, a block of queries at a time, so that the scores never leave a thread's scratch.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include <llvm/Support/MathExtras.h>

#include "backends/products/blocks.h"
#include "core/budget.h"
#include "core/value.h"

namespace taper::products {
namespace {

constexpr std::int64_t max_unpacked_queries = 4;
constexpr std::int64_t queries_per_block = 4 * tile_rows;

// Matrices by batch and head.
struct Heads {
  Matrix first;
  std::int64_t batch_step;
  std::int64_t head_step;

  static Heads of(const Operand& tensor) {
    return {tensor.item(0), tensor.step(0), tensor.step(1)};
  }

  Matrix at(std::int64_t batch, std::int64_t head) const {
    return {first.data + (batch * batch_step) + (head * head_step), first.row_stride,
            first.column_stride};
  }

  // For matrices of one row: each run of `count` heads becomes the rows of one.
  void gather_rows(std::int64_t count) {
    first.row_stride = head_step;
    head_step *= count;
  }
};

class AttentionCall {
 public:
  AttentionCall(const Tiles& tiles, llvm::ArrayRef<Operand> operands, const Operand& result,
                bool is_causal)
      : tiles_(tiles),
        is_causal_(is_causal),
        scale_(*reinterpret_cast<const double*>(operands[3].data)),
        query_(Heads::of(operands[0])),
        key_(Heads::of(operands[1])),
        value_(Heads::of(operands[2])),
        mask_(operands.size() > 4 ? Heads::of(operands[4]) : Heads()),
        result_(Heads::of(result)),
        result_data_(result.data),
        heads_(result.sizes[1]),
        group_(heads_ / operands[1].sizes[1]),
        queries_(result.sizes[2]),
        keys_{&tiles, operands[1].sizes[3], operands[1].sizes[2]},
        values_{&tiles, keys_.columns, result.sizes[3]} {
    if (queries_ == 1 && !is_causal) {
      for (Heads* heads : {&query_, &mask_, &result_}) {
        heads->gather_rows(group_);
      }
      heads_ /= group_;
      queries_ = std::exchange(group_, 1);
    }
    bands_ = llvm::divideCeilSigned(queries_, queries_per_block);
    units_ = result.sizes[0] * heads_ * bands_;
  }

  void run(int threads) const {
    const std::int64_t heads = units_ / bands_;
    const double cycles = static_cast<double>(heads * (queries_ + 3)) *
                          static_cast<double>(keys_.columns + 16) *
                          static_cast<double>(keys_.depth + values_.columns + 32) /
                          static_cast<double>(2 * tiles_.lanes);
    // A thread takes whole heads if there are plenty, so that each is packed once.
    const std::int64_t grain = heads >= 4 * std::int64_t{threads} || heads % threads == 0
                                   ? bands_
                                   : std::min<std::int64_t>(bands_, 8);
    share_out(llvm::divideCeilSigned(units_, grain), cycles, threads, [&](Share share) {
      run_units({share.begin * grain, std::min(share.end * grain, units_)});
    });
  }

 private:
  void run_units(Share units) const {
    const bool packs = queries_ > max_unpacked_queries;
    const std::int64_t stride = tiles_.padded(keys_.columns) * tiles_.size;
    const std::int64_t score_bytes = std::min(queries_, queries_per_block) * stride;
    const routines::Scratch scratch(score_bytes + (packs ? keys_.bytes() + values_.bytes() : 0));
    std::byte* const scores = scratch.as<std::byte>();
    Block scoring{
        .length = keys_.depth, .panels = keys_, .result = scores, .result_stride = stride};
    Block mixing{.columns = {0, values_.columns},
                 .left = {scores, stride, tiles_.size},
                 .panels = values_,
                 .result_stride = result_.first.row_stride};
    if (packs) {
      scoring.panels.data = scores + score_bytes;
      mixing.panels.data = scoring.panels.data + keys_.bytes();
    }

    std::optional<bool> are_keys_tame;
    for (std::int64_t unit = units.begin; unit < units.end; ++unit) {
      check_budget();
      const auto [batch, head] = std::div(unit / bands_, heads_);
      const Matrix keys = key_.at(batch, head / group_).transposed();
      const Matrix values = value_.at(batch, head / group_);
      if (packs && (keys.data != scoring.right.data || values.data != mixing.right.data)) {
        scoring.panels.pack(keys);
        mixing.panels.pack(values);
        are_keys_tame.reset();
      }
      scoring.right = keys;
      mixing.right = values;

      const Share rows = share_of(unit % bands_, bands_, queries_, tile_rows);
      const Matrix mask =
          mask_.first.data != nullptr ? mask_.at(batch, head).from(rows.begin, 0) : Matrix();
      scoring.rows = mixing.rows = rows.size();
      scoring.left = query_.at(batch, head).from(rows.begin, 0);
      mixing.result =
          result_data_ + (result_.at(batch, head).from(rows.begin, 0).data - result_data_);

      // Keys that the mask hides from a whole block add nothing to it, unless they give a NaN.
      std::int64_t length = is_causal_ ? std::min(rows.end, keys_.columns) : keys_.columns;
      const std::int64_t shown =
          packs && mask.data != nullptr ? keys_shown(mask, rows.size(), length) : length;
      if (shown + tiles_.panel <= length && std::abs(scale_) <= 1) {
        are_keys_tame = are_keys_tame ? *are_keys_tame
                                      : is_tame({scoring.panels.data, 0, tiles_.size}, 1,
                                                (keys_.bytes() + values_.bytes()) / tiles_.size);
        length = *are_keys_tame && is_tame(scoring.left, rows.size(), keys_.depth) ? shown : length;
      }
      scoring.columns.end = mixing.length = length;
      attend(scoring, mixing, mask, is_causal_ ? rows.begin + 1 : length);
    }
  }

  void attend(const Block& scoring, const Block& mixing, Matrix mask,
              std::int64_t first_length) const {
    std::array<double, queries_per_block> factors;
    multiply(tiles_, scoring);
    tiles_.softmax({scoring.result, scoring.result_stride, scoring.rows, mixing.length,
                    first_length, scale_, mask.data, mask.row_stride, factors.data()});
    multiply(tiles_, mixing);
    tiles_.scale_rows(
        {mixing.result, mixing.result_stride, mixing.rows, values_.columns, factors.data()});
  }

  // How many keys there are, but at least one, up to the last that is not -inf in every row.
  std::int64_t keys_shown(Matrix mask, std::int64_t rows, std::int64_t length) const {
    const auto is_hidden = [&](const std::byte* entry) {
      return (tiles_.size == sizeof(float) ? *reinterpret_cast<const float*>(entry)
                                           : *reinterpret_cast<const double*>(entry)) ==
             -std::numeric_limits<double>::infinity();
    };
    std::int64_t shown = 1;
    for (std::int64_t row = mask.row_stride == 0 ? 1 : rows; row-- > 0 && shown < length;) {
      const std::byte* first = mask.from(row, shown).data;
      // Each entry is like the next if the row is like itself one entry on.
      if (!is_hidden(first) ||
          std::memcmp(first, first + tiles_.size, (length - shown - 1) * tiles_.size) != 0) {
        for (shown = length; is_hidden(mask.from(row, shown - 1).data);) {
          --shown;
        }
      }
    }
    return shown;
  }

  // Whether each row's squares have a finite sum, as then has the product of two such rows.
  bool is_tame(Matrix matrix, std::int64_t rows, std::int64_t length) const {
    bool is_finite = matrix.column_stride == tiles_.size;
    for (std::int64_t row = 0; row < rows && is_finite; ++row) {
      float narrow = 0;
      double wide = 0;
      const std::byte* data = matrix.from(row, 0).data;
      tiles_.dots({data, data, 0, length, nullptr,
                   tiles_.size == sizeof(float) ? reinterpret_cast<std::byte*>(&narrow)
                                                : reinterpret_cast<std::byte*>(&wide),
                   1});
      is_finite = std::isfinite((narrow * 2) + (wide * 2));
    }
    return is_finite;
  }

  const Tiles& tiles_;
  bool is_causal_;
  double scale_;
  Heads query_;
  Heads key_;
  Heads value_;
  Heads mask_;
  Heads result_;
  std::byte* result_data_;
  std::int64_t heads_;
  std::int64_t group_;  // How many heads share their keys and values.
  std::int64_t queries_;
  Panels keys_;  // These two have no data.
  Panels values_;
  std::int64_t bands_ = 0;
  std::int64_t units_ = 0;
};

class Attention : public Routine {
 public:
  explicit Attention(const Request& request)
      : tiles_(request.tiles_for(tensor_of(request.arguments[0]).dtype)),
        threads_(request.threads),
        is_causal_(request.arguments[5].to_bool()) {}

  void run(llvm::ArrayRef<Operand> operands, const Output& output) const override {
    AttentionCall(tiles_, operands, output.tensor, is_causal_).run(threads_);
  }

 private:
  const Tiles& tiles_;
  int threads_;
  bool is_causal_;
};

}  // namespace

std::unique_ptr<Routine> make_attention(const Request& request) {
  return std::make_unique<Attention>(request);
}

}  // namespace taper::products
