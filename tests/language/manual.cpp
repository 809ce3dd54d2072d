// Runs the examples of docs/language.md, each of which says in comments how it is called and what it gives.

#include <sstream>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/files.hpp"
#include "testing/load.hpp"
#include "testing/paths.hpp"
#include "testing/run.hpp"

namespace loopwright {
namespace {

using namespace testing;
using frontend::Token;
using frontend::Tokens;

struct Integers {
  Shape shape;
  std::vector<int> values;
};

void read_integers(Tokens& tokens, std::size_t axis, Integers& array) {
  if (!tokens.accept("[")) {
    const int sign = tokens.accept("-") ? -1 : 1;
    array.values.push_back(sign * std::stoi(std::string(tokens.expect(Token::Kind::number, "an integer").text)));
    return;
  }
  std::int64_t length = 0;
  for (; !tokens.accept("]"); tokens.accept(",")) {
    read_integers(tokens, axis + 1, array);
    ++length;
  }
  array.shape.resize(std::max(array.shape.size(), axis + 1));
  array.shape[axis] = length;
}

/// `a=[[1, 2], [3, 4]], n=2`
std::map<std::string, Integers> named_integers(const std::string& text) {
  std::map<std::string, Integers> all;
  for (Tokens tokens(text); tokens.peek().is(Token::Kind::name); tokens.accept(",")) {
    Integers& array = all[std::string(tokens.next().text)];
    tokens.expect("=");
    read_integers(tokens, 0, array);
  }
  return all;
}

/// The rest of the line that starts with `label`, or nothing.
std::string comment(const std::string& example, const std::string& label) {
  const std::size_t start = example.find("\n# " + label + ": ");
  if (start == std::string::npos) return "";
  const std::size_t first = start + label.size() + 5;
  return example.substr(first, example.find('\n', first) - first);
}

std::vector<std::string> examples() {
  std::istringstream page(read_file(testing::source_path("docs/language.md")));
  std::vector<std::string> found;
  for (std::string line; std::getline(page, line);) {
    if (line != "```lpy") continue;
    found.emplace_back();
    while (std::getline(page, line) && line != "```") found.back() += line + "\n";
  }
  return found;
}

TEST_CASE("the examples of the language's manual do what they say") {
  REQUIRE(examples().size() > 10);
  for (const std::string& example : examples()) {
    INFO(example);
    if (const std::string words = comment(example, "refused"); !words.empty()) {
      CHECK_REFUSED(load_lpy(example), words);
      continue;
    }
    Arguments arguments;
    for (const auto& [name, array] : named_integers(comment(example, "call"))) {
      arguments.emplace(name, host(array.values, array.shape));
    }
    const Outputs outputs = run_everywhere(load_lpy(example).kernel, arguments);
    const std::map<std::string, Integers> expected = named_integers(comment(example, "gives"));
    CHECK(outputs.size() == expected.size());
    for (const auto& [name, array] : expected) {
      CHECK(outputs.at(name).shape() == array.shape);
      CHECK(outputs.at(name).get<int>() == array.values);
    }
  }
}

}  // namespace
}  // namespace loopwright
