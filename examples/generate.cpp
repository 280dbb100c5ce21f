// Continues a prompt with the language model that export_gpt2.py saves.

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include <taper/taper.h>

constexpr int new_tokens = 12;

std::vector<std::string> read_vocabulary(const taper::Module& module) {
  std::istringstream file(module.extra_files().at("vocabulary"));
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) {
    words.push_back(word);
  }
  return words;
}

// Feeds the model the tokens that the cache does not hold yet, and replaces the cache.
std::int64_t likeliest_next(const taper::Function& model, std::span<std::int64_t> fresh,
                            taper::Value& cache) {
  const taper::Tensor batch =
      taper::Tensor::from_blob(fresh.data(), {1, std::ssize(fresh)}, taper::DType::Int64);
  const std::vector<taper::Value> results = model(batch, cache).to_tuple();
  cache = results[1];
  const taper::Tensor scores = results[0].to_tensor().contiguous();
  const float* first = scores.data<float>();
  return std::max_element(first, first + scores.numel()) - first;
}

int main(int count, char** words) {
  if (count < 3) {
    std::cerr << "usage: generate MODEL.pt2 TOKEN...\n";
    return 2;
  }
  try {
    const taper::Module module = taper::Library().load(words[1]);
    const taper::Function model = module.function("forward");
    const std::vector<std::string> vocabulary = read_vocabulary(module);

    std::vector<std::int64_t> tokens;
    for (int index = 2; index < count; ++index) {
      tokens.push_back(std::stoll(words[index]));
    }
    taper::Value cache = module.attribute("empty_cache");
    for (int step = 0; step < new_tokens; ++step) {
      const std::size_t fresh = step == 0 ? tokens.size() : 1;
      tokens.push_back(likeliest_next(model, std::span(tokens).last(fresh), cache));
    }
    for (const std::int64_t token : tokens) {
      std::cout << vocabulary.at(token);
    }
    std::cout << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
