#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>
#include <sstream>
#include <unordered_set>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/loopwright.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/stable_hash.hpp"
#include "loopwright/support/text.hpp"
#include "testing/load.hpp"
#include "testing/paths.hpp"
#include "testing/run.hpp"

using namespace loopwright;
using namespace loopwright::testing;

namespace {

const std::string folder = testing::source_path("tests/text/");

Kernel doubling() { return make_kernel("{[i]: 0<=i<n}", "out[i] = 2*a[i]"); }

std::string bare_text(const Kernel& kernel) { return to_text(kernel, {.positions = false}); }

/// The source, or the refusal with its quoted lines.
std::string outcome_of(const Kernel& kernel) {
  try {
    return generate_code(kernel, Target::cuda).device_code;
  } catch (const Error& fault) {
    return fault.what();
  }
}

std::string body_of(const std::string& text) { return std::string(trim(text.substr(text.find('\n')))); }

/// A text whose checksum is right, whatever its body.
std::string sealed(const std::string& body) {
  return fmt::format("loopwright kernel 1 {:016x}\n{}", stable_hash(trim(body)), body);
}

std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

Kernel with_value(const ir::Expr& value) {
  ir::KernelData data = *doubling();
  data.statements.edit(data.statements[0].name, [&](ir::Statement& statement) { statement.value = value; });
  return data;
}

}  // namespace

TEST_CASE("every conformance kernel and example reads back with the same source or the same refusal") {
  std::size_t count = 0;
  for (const char* place : {"tests/conformance/cases", "examples"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::source_path(place))) {
      const std::string path = entry.path();
      if ((!path.ends_with(".loopy") && !path.ends_with(".lpy")) || path.find("/errors/") != std::string::npos)
        continue;
      INFO(path);
      std::optional<Kernel> kernel;
      try {
        kernel = load_kernel(path, Target::cuda);
      } catch (const Error&) {
        continue;  // some cases are there to be refused
      }
      const std::string text = to_text(*kernel);
      const Kernel again = kernel_from_text(text);
      CHECK(to_text(again) == text);
      CHECK(outcome_of(again) == outcome_of(*kernel));
      CHECK(kernel_from_text(bare_text(*kernel)) == *kernel);
      ++count;
    }
  }
  CHECK(count > 200);
}

// Never write this file again: it stands for the kernels that users have stored.
TEST_CASE("text of version 1 still opens, and computes what it did") {
  const Kernel kernel = kernel_from_text(read_file(folder + "version1.txt"));
  struct Pair {
    std::int32_t low;
    double high;
  };
  const std::vector<Pair> pairs{{1, 1.5}, {1, 9}, {-1, 9}};
  const DType pair = kernel->variables.at(Symbol("pairs")).dtype;
  const Outputs outputs =
      run_on_c(kernel, {{"a", host<double>({0, 2, 4, 6, 2, 2, 2, 2, 8, 0, 0, 0}, {3, 4})},
                        {"pairs", to_device(Device::host(), std::as_bytes(std::span(pairs)), pair, 3)}});
  CHECK(outputs.at("total").get<double>() == std::vector<double>{30, 22, 18});
  CHECK(outputs.at("flipped").get<double>() == std::vector<double>{6, 4, 2, 0, 2, 2, 2, 2, 0, 0, 0, 8});
  CHECK(outputs.at("turned").get<std::complex<double>>() == std::vector<std::complex<double>>{{0, 3}, 0, 0});
  CHECK(outputs.at("hits").get<int>() == std::vector{2});
  check_contains(kernel->statements.at(Symbol("main")).span.text(), {"total[i] ="});
}

// Nor this one. It is no kernel to run, but has each field and each word that can be written.
TEST_CASE("every name of version 1 is still read and written") {
  const std::string stored = read_file(folder + "version1_names.txt");
  const auto sorted_strings_in = [](const std::string& text) {
    std::vector<std::string> strings;
    std::istringstream stream(text);
    for (std::string each; std::getline(stream, each, '"') && std::getline(stream, each, '"');) strings.push_back(each);
    std::ranges::sort(strings);
    return strings;
  };
  CHECK(sorted_strings_in(to_text(kernel_from_text(stored))) == sorted_strings_in(stored));
}

TEST_CASE("equality and the hash ignore positions and history, and nothing else") {
  const Kernel kernel = split_iname(doubling(), "i", 4, {.outer_tag = "g.0"});
  const Kernel same =
      tag_inames(split_iname(make_kernel("{ [i] : 0 <= i < n }", "out[i]=2 * a[i]"), "i", 4), "i_outer:g.0");
  CHECK(kernel == same);
  CHECK(bare_text(kernel) == bare_text(same));
  CHECK(to_text(kernel) != to_text(same));

  const std::unordered_set<Kernel> kernels{kernel,
                                           same,
                                           doubling(),
                                           split_iname(doubling(), "i", 4),
                                           split_iname(doubling(), "i", 5),
                                           add_dtypes(doubling(), {{"a", "float32"}}),
                                           make_kernel("{[i]: 0<=i<n}", "out[i] = 2.0*a[i]")};
  CHECK(kernels.size() == 6);
  CHECK(with_value(ir::decimal(0.0)) != with_value(ir::decimal(-0.0)));
  CHECK(stable_hash(doubling()) == stable_hash(body_of(bare_text(doubling()))));  // so no address goes into it
}

TEST_CASE("odd numbers and odd bytes read back") {
  for (const double number : {0.1, -0.0, 5e-324, 1.7976931348623157e308, -HUGE_VAL, std::nan("")}) {
    const ir::Expr literal = ir::literal(std::complex(1.0, number), "complex128");
    CHECK(kernel_from_text(to_text(with_value(literal)))->statements[0].value == literal);
  }
  const auto as_on_windows = [](char each) { return each == '\n' ? "\r\n" : std::string(1, each); };
  ir::KernelData data = *doubling();
  data.preambles = {std::string("\"\\\r\n\0 é", 8), "\xff\xfe"};
  CHECK(kernel_from_text(join(to_text(data), "", as_on_windows))->preambles == data.preambles);
}

TEST_CASE("an expression may be of any depth, and is not unfolded where it is shared") {
  ir::Expr value = ir::name(Symbol("i"));
  for (int depth = 0; depth < 29'994; ++depth) value = ir::operation(ir::Op::negate, {value});
  const std::size_t unshared = to_text(with_value(value)).size();
  for (int depth = 0; depth < 6; ++depth) value = ir::operation(ir::Op::add, {value, value});
  const Kernel kernel = with_value(value);
  const Kernel again = kernel_from_text(to_text(kernel));
  CHECK(to_text(kernel).size() < 2 * unshared);
  CHECK(again->statements[0].value->height == 30'000);
  CHECK(again == kernel);
}

TEST_CASE("text that is damaged or too new is refused") {
  const std::string text = bare_text(doubling());
  const std::string body = body_of(text);
  CHECK_REFUSED(kernel_from_text(""), "not the text of a kernel");
  CHECK_REFUSED(kernel_from_text("loopwright kernel "), "damaged", "version");
  CHECK_REFUSED(kernel_from_text(replaced(text, "kernel 1", "kernel 2")), "version 2", "newer release");
  CHECK_REFUSED(kernel_from_text(text.substr(0, text.size() / 2)), "damaged", "checksum");
  CHECK_REFUSED(kernel_from_text(replaced(text, "\"value\":2", "\"value\":3")), "damaged", "checksum");

  const auto read_with = [&](std::string_view old, std::string_view replacement) {
    return kernel_from_text(sealed(replaced(body, old, replacement)));
  };
  CHECK_REFUSED(read_with("\"role\"", "\"colour\""), "kernel.variables.0", "field 'colour'", "newer release");
  CHECK_REFUSED(read_with("multiply", "rotate"), "word 'rotate'", "newer release");
  CHECK_REFUSED(read_with("multiply", "select"), "damaged", "operands");
  CHECK_REFUSED(read_with("\"operands\":[", "\"operands\":[99,"), "damaged", "earlier part");
  CHECK_REFUSED(read_with("\"name\":\"out\"", "\"name\":\"a\""), "damaged", "name of its own");
  CHECK_REFUSED(kernel_from_text(sealed(std::string(100'000, '[') + std::string(100'000, ']'))), "damaged");

  std::string opening;
  std::string closing;
  for (int depth = 0; depth < 2000; ++depth) {
    opening += R"({"callees":[{"name":"f","kernel":)";
    closing += "}]}";
  }
  CHECK_REFUSED(kernel_from_text(sealed(R"({"kernel":)" + opening + "{}" + closing + "}")), "nested too deeply");
}

TEST_CASE("any change to a value in the text gives a kernel or a refusal") {
  const std::string body = body_of(read_file(folder + "version1.txt"));
  const std::vector<std::string> values{"null",
                                        "true",
                                        "-1",
                                        "0",
                                        "3",
                                        "1.5",
                                        "[]",
                                        "{}",
                                        "[null]",
                                        "\"\"",
                                        "\"sum\"",
                                        "-9223372036854775808",
                                        "9223372036854775807",
                                        "18446744073709551615"};
  std::mt19937 engine(1);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    const std::size_t end = body.find_first_of(",]}", engine() % body.size());
    const std::size_t start = body.find_last_of(":,[", end - 1) + 1;
    try {
      to_text(
          kernel_from_text(sealed(std::string(body).replace(start, end - start, values[engine() % values.size()]))));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 50);
  CHECK(refused < 200);
}
