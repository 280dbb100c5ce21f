// Times each workload through the public API, and sets its memory traffic against a plain copy's.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>
#include <taper/taper.h>

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::int64_t element_bytes(taper::DType dtype) {
  switch (dtype) {
    case taper::DType::Bool:
    case taper::DType::UInt8:
      return 1;
    case taper::DType::Float16:
      return 2;
    case taper::DType::Float32:
      return 4;
    default:
      return 8;
  }
}

std::int64_t bytes_in(const taper::Value& value) {
  std::int64_t bytes = 0;
  if (value.kind() == taper::Value::Kind::Tensor) {
    bytes = value.to_tensor().numel() * element_bytes(value.to_tensor().dtype());
  } else if (value.kind() == taper::Value::Kind::Tuple) {
    for (const taper::Value& item : value.to_tuple()) {
      bytes += bytes_in(item);
    }
  }
  return bytes;
}

// The best time for all threads to read half of these bytes and write the other half. The same
// footprint puts it in the same level of cache as the workload.
double copy_seconds(std::int64_t bytes) {
  const int threads = static_cast<int>(std::thread::hardware_concurrency());
  const std::int64_t share = bytes / 2 / threads;
  const std::vector<char> source(share * threads, 1);
  std::vector<char> target(source.size());

  // The threads spin between rounds, since waking one may take longer than its copy.
  constexpr int rounds = 50;
  std::atomic<int> finished = 0;
  const auto copy = [&](int thread, int round) {
    std::memcpy(&target[thread * share], &source[thread * share], share);
    ++finished;
    while (finished < (round + 1) * threads) {
      std::this_thread::yield();
    }
  };
  std::vector<std::jthread> helpers(threads - 1);
  for (int thread = 1; thread < threads; ++thread) {
    helpers[thread - 1] = std::jthread([&, thread] {
      for (int round = 0; round < rounds; ++round) {
        copy(thread, round);
      }
    });
  }

  double best = 1;
  for (int round = 0; round < rounds; ++round) {
    const Clock::time_point start = Clock::now();
    copy(0, round);
    benchmark::DoNotOptimize(target.data());
    best = std::min(best, seconds_since(start));
  }
  return best;
}

// The inputs with zeros for elements, and another size wherever the first one's first size stands.
std::vector<taper::Value> with_batch_size(const taper::Value& inputs, std::int64_t batch) {
  std::vector<taper::Value> resized = inputs.to_tuple();
  const std::int64_t old_batch = resized.front().to_tensor().sizes()[0];
  for (taper::Value& input : resized) {
    if (input.kind() == taper::Value::Kind::Tensor) {
      const taper::Tensor old = input.to_tensor();
      std::vector<std::int64_t> sizes(old.sizes().begin(), old.sizes().end());
      std::ranges::replace(sizes, old_batch, batch);
      input = taper::Tensor::empty(sizes, old.dtype());
      std::memset(input.to_tensor().raw_data(), 0, bytes_in(input));
    }
  }
  return resized;
}

// How much longer the first call at a new batch size takes than the second: the median of nine.
double planning_seconds(const std::string& name, const taper::Value& inputs) {
  const taper::Function function = taper::Library().load(TAPER_WORKLOADS).function(name);
  std::vector<double> extra;
  for (std::int64_t batch = 20; batch > 11; --batch) {
    const std::vector<taper::Value> arguments = with_batch_size(inputs, batch);
    const auto time_call = [&] {
      const Clock::time_point start = Clock::now();
      function.call(arguments);
      return seconds_since(start);
    };
    const double first = time_call();
    extra.push_back(first - time_call());
  }
  std::ranges::sort(extra);
  return extra[extra.size() / 2];
}

// The same for one function that has met other sizes: the median over new lengths of a text.
void run_new_lengths(benchmark::State& state, const taper::Module& module) {
  const taper::Function encoder = module.function("encoder");
  const taper::Function inputs_for = module.function("encoder_inputs");
  std::vector<double> extra;
  for (std::int64_t length = 2; state.KeepRunning(); ++length) {
    const taper::Value inputs = inputs_for(length);
    const auto time_call = [&] {
      const Clock::time_point start = Clock::now();
      encoder.call(inputs.to_tuple());
      return seconds_since(start);
    };
    const double first = time_call();
    extra.push_back(first - time_call());
  }
  std::ranges::sort(extra);
  state.counters["new_length_us"] = 1e6 * extra[extra.size() / 2];
}

void run_workload(benchmark::State& state, const taper::Module& module, const std::string& name) {
  const taper::Value inputs = module.function(name + "_inputs")();
  const taper::Function function = module.function(name);
  const std::int64_t bytes = bytes_in(inputs) + bytes_in(function.call(inputs.to_tuple()));

  const Clock::time_point start = Clock::now();
  while (state.KeepRunning()) {
    function.call(inputs.to_tuple());
  }
  const double seconds = seconds_since(start) / static_cast<double>(state.iterations());

  // Below a megabyte, memory is not what limits it.
  const bool is_large = bytes >= 1 << 20;
  const bool has_batch = !name.starts_with("small_") && !name.starts_with("scalar_");
  state.counters["GB/s"] = static_cast<double>(bytes) / seconds / 1e9;
  state.counters["of_copy"] = is_large ? copy_seconds(bytes) / seconds : 0;
  state.counters["new_batch_us"] = has_batch ? 1e6 * planning_seconds(name, inputs) : 0;
}

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  try {
    const taper::Module module = taper::Library().load(TAPER_WORKLOADS);
    const taper::Value names = module.function("workload_names")();
    for (const taper::Value& name : names.to_list()) {
      benchmark::RegisterBenchmark(name.to_string().c_str(), run_workload, module, name.to_string())
          ->Unit(benchmark::kMicrosecond)
          ->UseRealTime();
    }
    benchmark::RegisterBenchmark("new_lengths", run_new_lengths, module)->Iterations(60);
    benchmark::RunSpecifiedBenchmarks();
  } catch (const taper::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
