// Trains on a file with a document on each line, saves the model, and finds the topic of a new text.
// Under mpirun each rank keeps a share of the lines.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <lyre/train.hpp>

int main(int argc, char** argv) try {
  if (argc != 5) throw lyre::InputError("usage: topics LINES TOPICS MODEL_FILE NEW_TEXT");
  lyre::Ranks ranks = lyre::Ranks::world();

  std::vector<std::string> texts;
  ranks.agree([&] {
    std::ifstream file(argv[1]);
    if (!file) throw lyre::InputError(std::string(argv[1]) + ": cannot open the file");
    int number = 0;
    for (std::string line; std::getline(file, line);) {
      if (number++ % ranks.size() == ranks.rank()) texts.push_back(line);
    }
  });

  const lyre::TopicModel model =
      lyre::train(ranks, lyre::Documents::from_texts(texts), {{"model.topics", argv[2]}},
                  {.on_note = [](std::string_view line) { std::cerr << line << '\n'; }});
  if (ranks.rank() != 0) return 0;

  model.save(argv[3]);
  const std::vector<std::string> fresh{argv[4]};
  const std::vector<double> shares = model.infer(lyre::Documents::from_texts(fresh));
  const auto largest = std::ranges::max_element(shares) - shares.begin();
  const auto words = model.top_words(8);
  std::cout << "topic " << largest << ":";
  for (const std::string& word : words[largest]) std::cout << ' ' << word;
  std::cout << '\n';
} catch (const lyre::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
