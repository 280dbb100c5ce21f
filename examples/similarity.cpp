// Says how close some sentences are to the first, with the model that export_minilm.py saves.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include <taper/taper.h>

using Tokens = std::vector<std::int64_t>;
using Vocabulary = std::map<std::string, std::int64_t>;

Vocabulary read_vocabulary(const taper::Module& module) {
  std::istringstream file(module.extra_files().at("vocabulary"));
  Vocabulary numbers;
  std::int64_t count = 0;
  for (std::string piece; std::getline(file, piece);) {
    numbers[piece] = count++;
  }
  return numbers;
}

// The longest piece that fits comes first. All but the first are marked with `##`.
Tokens split_word(const std::string& word, const Vocabulary& numbers) {
  Tokens pieces;
  for (std::size_t start = 0, end = word.size(); start < word.size();) {
    const auto found = numbers.find((start > 0 ? "##" : "") + word.substr(start, end - start));
    if (found != numbers.end()) {
      pieces.push_back(found->second);
      start = end;
      end = word.size();
    } else if (--end == start) {
      return {numbers.at("[UNK]")};
    }
  }
  return pieces;
}

// BERT's tokeniser, for ASCII text.
Tokens tokenize(std::string text, const Vocabulary& numbers) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::regex word("[a-z0-9]+|\\S");
  Tokens tokens = {numbers.at("[CLS]")};
  for (std::sregex_iterator next(text.begin(), text.end(), word), end; next != end; ++next) {
    const Tokens pieces = split_word(next->str(), numbers);
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }
  tokens.push_back(numbers.at("[SEP]"));
  return tokens;
}

taper::Tensor padded_batch(const std::vector<Tokens>& rows) {
  const std::int64_t width = std::ssize(*std::ranges::max_element(rows, {}, &Tokens::size));
  taper::Tensor batch = taper::Tensor::empty({std::ssize(rows), width}, taper::DType::Int64);
  auto* next = batch.data<std::int64_t>();
  for (Tokens row : rows) {
    row.resize(width);
    next = std::ranges::copy(row, next).out;
  }
  return batch;
}

int main(int count, char** words) {
  if (count < 4) {
    std::cerr << "usage: similarity MODEL.pt2 SENTENCE SENTENCE...\n";
    return 2;
  }
  try {
    const taper::Module module = taper::Library().load(words[1]);
    const Vocabulary numbers = read_vocabulary(module);
    std::vector<Tokens> rows;
    for (int index = 2; index < count; ++index) {
      rows.push_back(tokenize(words[index], numbers));
    }

    const taper::Tensor vectors = module.function()(padded_batch(rows)).to_tensor().contiguous();
    const float* first = vectors.data<float>();
    const std::int64_t width = vectors.sizes()[1];
    for (std::int64_t row = 1; row < std::ssize(rows); ++row) {
      const double cosine = std::inner_product(first, first + width, first + (row * width), 0.0);
      std::cout << std::fixed << std::setprecision(4) << cosine << ' ' << words[row + 2] << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
