// Files as people save them, output that survives a failure, and text that stays text.

#include "loopwright/support/files.hpp"

#include <csignal>
#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing/catch.hpp"
#include "tool.hpp"

namespace loopwright::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

const std::string lpy_file = R"lpy(# Two outputs, of which the second is the larger.
kernel ramps
    domain <[i]: 0<=i<n>
    first[0] = n  # one element
    second[i] = 2*i + \
        1
end
schedule grid
    split_iname("i", 4,
                outer_tag="g.0", inner_tag="l.0")
end
)lpy";

const std::string script_file = R"py(# A string that goes into the source.
twice = lp.CFunction("twice", [np.int32], [np.int32], preamble="""#define ONE 1
#define twice(x) (2*(x))""")
lp_knl = lp.make_kernel("{[i]: 0<=i<n}", """
    out[i] = twice(i)  # doubled
    """, functions=[twice])
)py";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

void check_refused(const Outcome& outcome, std::initializer_list<std::string_view> phrases) {
  CHECK(outcome.status > 0);
  check_contains(outcome.err, phrases);
}

std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

/// Runs the tool as if the disk were full once a file has that many bytes.
Outcome with_file_size_limit(rlim_t bytes, const Tool& tool, const std::vector<std::string>& words) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit during{bytes, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &during);
  Outcome outcome = tool(words);
  setrlimit(RLIMIT_FSIZE, &before);
  return outcome;
}

TEST_CASE("a file gives the same source however it was saved") {
  const Tool tool;
  for (const auto& [name, clean] : {std::pair("my kernel.lpy", lpy_file), std::pair("my kernel.LOOPY", script_file)}) {
    tool.write(name, clean);
    const Outcome expected = tool({"compile", name});
    REQUIRE(expected.status == 0);
    for (const std::string& saved :
         {"\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
          replaced(clean, "    ", "\t"), replaced(replaced(clean, ")\n", ") \t\n"), "\\\n", "\\ \n"),
          clean.substr(0, clean.size() - 1), replaced(clean, "# ", "# “größe” − 大小 "),
          replaced(clean, "# ", "# \xE9 ")}) {
      tool.write(name, saved);
      INFO(saved);
      CHECK(tool({"compile", name}).out == expected.out);
    }
  }
}

TEST_CASE("a file that cannot be read is refused with the reason") {
  const Tool tool;
  for (const std::string& start : {"\xFF\xFE#\0"s, "\xFE\xFF\0#"s, "#\0 \0"s}) {
    tool.write("wide.lpy", start);
    check_refused(tool({"compile", "wide.lpy"}), {"wide.lpy", "UTF-16", "as UTF-8"});
  }
  check_refused(tool({"compile", "/dev/zero", "--lang", "lpy"}), {"larger than 16 MiB"});
  check_refused(tool({"compile", ".", "--lang", "lpy"}), {"directory"});
}

TEST_CASE("a pasted character is named wherever it stands") {
  const Tool tool;
  const auto compile = [&](std::string_view from, std::string_view to) {
    return tool({"compile", "-", "--lang", "lpy"}, replaced(lpy_file, from, to));
  };
  check_refused(compile("2*i +", "2*i \u2212"), {"<stdin>:5:21", "minus sign", "U+2212"});
  check_refused(compile("2*i +", "2*i\u202F+"), {"no-break space", "U+202F"});
  check_refused(compile("first", "\uFB01rst"), {"ligature", "U+FB01"});
  check_refused(compile("first", "f\xE0\x81\xA9rst"), {"not UTF-8"});
  check_refused(compile("\"i\", 4,\n", "\"i\u201D, 4,"), {"typographic quote", "U+201D"});
  check_refused(compile("\"i\"", "\"i\u00A0\""), {"no iname", "no-break space", "U+00A0"});
  check_refused(tool({"run", "-", "--lang", "lpy", "--target", "c", "n=\u22123"}, lpy_file), {"minus sign"});
}

TEST_CASE("files that belong together change together or not at all") {
  const Tool tool;
  tool.write("k.lpy", lpy_file);
  fs::create_directory(tool.path("out"));
  const std::set<std::string> names{"first.npy", "k.c", "k.json", "second.npy"};
  for (const std::string& name : names) tool.write("out/" + name, "earlier");

  check_refused(tool({"compile", "k.lpy", "-o", "/dev/full", "--manifest", "out/k.json"}), {"No space left"});
  check_refused(tool({"compile", "k.lpy", "-o", "out/k.c", "--manifest", "none/k.json"}), {"'none/k.json'"});
  check_refused(with_file_size_limit(100, tool, {"compile", "k.lpy", "-o", "out/k.c"}), {"'out/k.c'", "too large"});
  check_refused(with_file_size_limit(1 << 20, tool, {"run", "k.lpy", "--target", "c", "--save", "out", "n=1000000"}),
                {"'out/second.npy'", "too large"});
  CHECK(files_in(tool.path("out")) == names);
  for (const std::string& name : names) CHECK(tool.read("out/" + name) == "earlier");
}

TEST_CASE("a process that is killed while it writes leaves the earlier file") {
  const Tool tool;
  tool.write("out", "earlier");
  const pid_t child = fork();
  if (child == 0) {
    FileBatch batch;
    batch.add(tool.path("out"), {"later"});
    raise(SIGKILL);
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK(tool.read("out") == "earlier");
}

TEST_CASE("an output keeps its permissions and its links, and never replaces an input") {
  const Tool tool;
  tool.write("k.lpy", lpy_file);
  tool.write("steps.py", "");
  fs::create_symlink("real.c", tool.path("link.c"));
  REQUIRE(tool({"compile", "k.lpy", "-o", "link.c"}).status == 0);
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(tool.path("real.c"), own);
  REQUIRE(tool({"compile", "k.lpy", "-o", "link.c"}).status == 0);
  CHECK(fs::is_symlink(tool.path("link.c")));
  CHECK(fs::status(tool.path("real.c")).permissions() == own);
  CHECK(tool({"compile", "k.lpy", "--target", "c", "-o", "/dev/stdout"}).out == tool.read("real.c"));

  check_refused(tool({"compile", "k.lpy", "-o", "new.c", "--manifest", "./new.c"}), {"a file each"});
  check_refused(tool({"compile", "k.lpy", "--transform", "steps.py", "-o", "steps.py"}), {"overwrite the input"});
  check_refused(tool({"stats", "k.lpy", "--roofline", "./k.lpy"}), {"overwrite the input"});
  CHECK(tool.read("k.lpy") == lpy_file);
}

TEST_CASE("a batch may have more files than can be open") {
  const Tool tool;
  FileBatch batch;
  constexpr std::size_t count = 1100;
  for (std::size_t number = 0; number < count; ++number) batch.add(tool.path(std::to_string(number)), {"a", "b"});
  batch.commit();
  CHECK(files_in(tool.path(".")).size() == count);
  CHECK(tool.read("1099") == "ab");
}

TEST_CASE("paths reach no shell, and names stay text") {
  const Tool tool;
  const std::string odd = "a b;$(touch made)`touch made`'\"";
  fs::create_directory(tool.path(odd));
  tool.write(odd + "/k.loopy", R"py(
copy = lp.Assignment("größe[i]", "2*i", id='a"];b[x="\\')
lp_knl = lp.make_kernel("{[i]: 0<=i<3}", [copy], name="π")
)py");
  const Outcome run = tool({"TMPDIR=" + tool.path(odd), "LOOPWRIGHT_CACHE_DIR=" + tool.path(odd + "/cache"), "run",
                            odd + "/k.loopy", "--target", "c", "--save", odd});
  INFO(run.err);
  CHECK(tool.has(odd + "/größe.npy"));
  CHECK_FALSE(tool.has("made"));

  const Outcome manifest = tool({"compile", odd + "/k.loopy", "-o", "k.cl", "--manifest", "-"});
  CHECK(nlohmann::json::parse(manifest.out)["arguments"][0]["name"] == "größe");
  check_contains(tool({"show", odd + "/k.loopy", "--deps"}).out, {R"(  "a\"];b[x=\"\\" [label=)"});
  check_refused(tool({"compile", "-"}, "lp_knl = lp.make_kernel('{[i]: 0<=i<3}', 'a[i] = 1', name='k(); /*')"),
                {"cannot be the name"});
}

}  // namespace
}  // namespace loopwright::testing
