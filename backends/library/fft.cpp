// Discrete Fourier transforms of a tensor's vectors, real or complex, at any length.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <optional>
#include <vector>

#include "backends/library/batch.h"
#include "backends/library/lane_transform.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "core/budget.h"

namespace taper::routines {
namespace {

/// A vector of longer signals would not stay in the cache.
constexpr std::int64_t longest_whole = 4096;

template <typename Real>
Signals<Real> evenly_spaced(Real* first, std::int64_t count, std::int64_t apart, std::int64_t step,
                            std::int64_t length) {
  Signals<Real> signals{{}, step, length};
  for (std::int64_t index = 0; index < count; ++index) {
    signals.starts.push_back(first + (index * apart));
  }
  return signals;
}

template <typename Real>
std::complex<Real> sample_at(const Signals<Real>& signals, std::size_t line, std::int64_t k) {
  const Real* const sample = signals.starts[line] + (k * signals.step);
  const Real second = signals.is_real ? 0 : sample[1];
  return signals.is_exchanged ? std::complex(second, *sample) : std::complex(*sample, second);
}

template <typename Real>
void set_sample(const Signals<Real>& signals, std::size_t line, std::int64_t k,
                std::complex<Real> value) {
  Real* const sample = signals.starts[line] + (k * signals.step);
  sample[signals.is_exchanged ? 1 : 0] = value.real();
  sample[signals.is_exchanged ? 0 : 1] = value.imag();
}

/// For a smooth length. A long signal is read as a matrix: its columns are transformed, twisted,
/// and then its rows are.
template <typename Real>
class SmoothTransform {
 public:
  explicit SmoothTransform(std::int64_t length)
      : height_(height_for(length)), width_(length / height_), columns_(height_), rows_(width_) {
    for (std::int64_t k = 0; height_ > 1 && k < height_; ++k) {
      by_lane_.resize(by_lane_.size() + (2 * lanes_));
      for (std::int64_t lane = 0; lane < lanes_; ++lane) {
        const std::complex<Real> factor(turn(k * lane, length));
        by_lane_[(2 * k * lanes_) + lane] = factor.real();
        by_lane_[(((2 * k) + 1) * lanes_) + lane] = factor.imag();
      }
      coarse_.push_back(turn(k, height_));
    }
    for (std::int64_t k = 0; height_ > 1 && k < width_; ++k) {
      fine_.push_back(turn(k, length));
    }
  }

  static std::size_t table_bytes(std::int64_t length) {
    const std::int64_t height = height_for(length);
    return sizeof(std::complex<double>) * ((height * lane_count<Real>()) + (2 * length / height));
  }

  /// How many signals `run` should be given at once.
  std::int64_t group() const { return height_ > 1 ? 1 : lanes_; }

  void run(const Signals<Real>& from, const Signals<Real>& to, int threads) const {
    if (height_ == 1) {
      return rows_.run(from, to);
    }
    // The second step works in place: in the result, if that has room.
    const std::int64_t length = height_ * width_;
    const bool is_cut = to.length < length;
    const Scratch scratch(is_cut ? 2 * length * sizeof(Real) : 0);
    Real* const middle = is_cut ? scratch.as<Real>() : to.starts[0];
    in_groups(width_, threads, [&](std::int64_t first, std::int64_t count) {
      Signals<Real> columns = evenly_spaced(from.starts[0] + (first * from.step), count, from.step,
                                            width_ * from.step, height_);
      columns.is_real = from.is_real;
      columns.is_exchanged = from.is_exchanged;
      columns_.run(columns,
                   evenly_spaced(middle + (2 * first * height_), count, 2 * height_, 2, height_),
                   {powers(first).data(), by_lane_.data()});
    });
    in_groups(height_, threads, [&](std::int64_t first, std::int64_t count) {
      const Signals<Real> rows = evenly_spaced(middle + (2 * first), count, 2, 2 * height_, width_);
      Signals<Real> bins = rows;
      bins.is_exchanged = to.is_exchanged;
      rows_.run(rows, bins);
    });
    std::copy_n(middle, is_cut ? 2 * to.length : 0, to.starts[0]);
  }

 private:
  static std::int64_t height_for(std::int64_t length) {
    if (length <= longest_whole) {
      return 1;
    }
    auto height = static_cast<std::int64_t>(std::sqrt(length));
    while (length % height != 0) {
      --height;
    }
    return height;
  }

  void in_groups(std::int64_t count, int threads, const auto& work) const {
    split_among_threads(
        (count + lanes_ - 1) / lanes_, threads, [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t first = begin * lanes_; first < end * lanes_; first += lanes_) {
            check_budget();
            work(first, std::min(lanes_, count - first));
          }
        });
  }

  // `turn(k * column, length)` for each `k`.
  std::vector<std::complex<Real>> powers(std::int64_t column) const {
    std::vector<std::complex<Real>> all(height_);
    for (std::int64_t k = 0, high = 0, low = 0; k < height_; ++k) {
      all[k] = std::complex<Real>(coarse_[high] * fine_[low]);
      low += column;
      high += low >= width_ ? 1 : 0;
      low -= low >= width_ ? width_ : 0;
    }
    return all;
  }

  std::int64_t lanes_ = lane_count<Real>();
  std::int64_t height_;
  std::int64_t width_;
  LaneTransform<Real> columns_;
  LaneTransform<Real> rows_;
  std::vector<Real> by_lane_;
  std::vector<std::complex<double>> coarse_;
  std::vector<std::complex<double>> fine_;
};

/// Other lengths use Bluestein's identity, jk = (j^2 + k^2 - (k - j)^2) / 2, which makes the
/// transform a convolution with a chirp.
template <typename Real>
class AnyTransform {
 public:
  explicit AnyTransform(std::int64_t length) : room_(room_for(length)), smooth_(room_) {
    if (room_ == length) {
      return;
    }
    chirp_.reserve(length);
    response_.resize(room_);
    std::vector<std::complex<Real>> filter(room_);
    for (std::int64_t k = 0, square = 0; k < length; ++k) {
      chirp_.emplace_back(turn(square, 2 * length));
      filter[k] = filter[(room_ - k) % room_] = std::conj(chirp_[k]) / static_cast<Real>(room_);
      square = (square + (2 * k) + 1) % (2 * length);
    }
    smooth_.run(rows_at(filter.data(), 1), rows_at(response_.data(), 1), 1);
  }

  static std::size_t table_bytes(std::int64_t length) {
    const std::int64_t room = room_for(length);
    return SmoothTransform<Real>::table_bytes(room) +
           (room == length ? 0 : sizeof(std::complex<Real>) * (room + length));
  }

  std::int64_t group() const { return smooth_.group(); }

  void run(const Signals<Real>& from, const Signals<Real>& to, int threads) const {
    if (chirp_.empty()) {
      return smooth_.run(from, to, threads);
    }
    const std::int64_t count = std::ssize(from.starts);
    const Scratch scratch(2 * count * room_ * sizeof(std::complex<Real>));
    auto* const samples = scratch.as<std::complex<Real>>();
    std::complex<Real>* const bins = samples + (count * room_);
    for (std::int64_t line = 0; line < count; ++line) {
      for (std::int64_t k = 0; k < room_; ++k) {
        samples[(line * room_) + k] = k < from.length ? sample_at(from, line, k) * chirp_[k] : 0;
      }
    }
    smooth_.run(rows_at(samples, count), rows_at(bins, count), threads);
    // Conjugating before and after a forward transform also inverts it.
    for (std::int64_t line = 0; line < count; ++line) {
      for (std::int64_t k = 0; k < room_; ++k) {
        bins[(line * room_) + k] = std::conj(bins[(line * room_) + k] * response_[k]);
      }
    }
    smooth_.run(rows_at(bins, count), rows_at(samples, count), threads);
    for (std::int64_t line = 0; line < count; ++line) {
      for (std::int64_t k = 0; k < to.length; ++k) {
        set_sample(to, line, k, std::conj(samples[(line * room_) + k]) * chirp_[k]);
      }
    }
  }

 private:
  static std::int64_t room_for(std::int64_t length) {
    const auto power = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>((2 * length) - 1));
    const std::int64_t eighth = std::max<std::int64_t>(power / 8, 1);
    return is_smooth(length) ? length : ((2 * length) - 2 + eighth) / eighth * eighth;
  }

  Signals<Real> rows_at(std::complex<Real>* first, std::int64_t count) const {
    return evenly_spaced(reinterpret_cast<Real*>(first), count, 2 * room_, 2, room_);
  }

  std::int64_t room_;
  SmoothTransform<Real> smooth_;
  std::vector<std::complex<Real>> chirp_;     // Empty if the length is smooth.
  std::vector<std::complex<Real>> response_;  // Of the filter that goes with the chirp.
};

template <typename Real>
PreparedCall prepare_fft_of(const Request& request) {
  const Layout& result = request.results[0];
  const Batch signals = Batch::of_vectors(request.layout(0), result.rank() - 1);
  const std::int64_t count = signals.count();
  const std::size_t table_bytes = AnyTransform<Real>::table_bytes(signals.columns);
  check_budget(table_bytes);
  request.holdings.bytes += table_bytes;
  const auto transform = std::make_shared<const AnyTransform<Real>>(signals.columns);

  const bool is_real = !is_complex(request.layout(0).dtype);
  const bool inverse = request.arguments[1].to_bool();
  const std::int64_t bins = result.sizes.back();
  const std::int64_t group = transform->group();
  const std::int64_t groups = (count + group - 1) / group;
  const int threads = threads_for(4.0 * result.numel(), request.threads);

  const auto run_group = [=](std::byte* const* tensors, std::int64_t first) {
    Signals<Real> from{
        {}, signals.column_stride * (is_real ? 1 : 2), signals.columns, is_real, inverse};
    for (std::int64_t index = first; index < std::min(first + group, count); ++index) {
      from.starts.push_back(
          is_real
              ? signals.item<Real>(tensors[0], index).data
              : reinterpret_cast<Real*>(signals.item<std::complex<Real>>(tensors[0], index).data));
    }
    Signals<Real> to = evenly_spaced(reinterpret_cast<Real*>(tensors[1]) + (2 * first * bins),
                                     std::ssize(from.starts), 2 * bins, 2, bins);
    to.is_exchanged = inverse;
    transform->run(from, to, groups < threads ? threads : 1);
    // A real signal's first bin is real, and so is the middle one.
    for (Real* const start : llvm::ArrayRef(to.starts).take_front(is_real ? group : 0)) {
      start[1] = start[signals.columns % 2 == 0 ? (2 * bins) - 1 : 1] = 0;
    }
  };
  return [=](std::byte* const* tensors) {
    split_among_threads(groups, groups < threads && group == 1 ? 1 : threads,
                        [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t index = begin; index < end; ++index) {
                            check_budget();
                            run_group(tensors, index * group);
                          }
                        });
  };
}

}  // namespace

PreparedCall prepare_fft(const Request& request) {
  return request.results[0].dtype == DType::Complex64 ? prepare_fft_of<float>(request)
                                                      : prepare_fft_of<double>(request);
}

}  // namespace taper::routines
