// What `loopwright import` starts for C and C++. It is no command for users:
//   loopwright-import-c OUT FILE FUNCTION DATABASE flat|shaped [FLAG...]
// An empty FUNCTION or DATABASE is looked for.

#include <cstdio>
#include <filesystem>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/Version.h>
#include <clang/Driver/Options.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <dlfcn.h>
#include <llvm/Option/ArgList.h>

#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"
#include "reader.hpp"

namespace loopwright::import_c {
namespace {

namespace fs = std::filesystem;
namespace tooling = clang::tooling;
using clang::dyn_cast;
using Functions = std::vector<const clang::FunctionDecl*>;
using Locations = std::vector<clang::SourceLocation>;

/// Holds an empty `omp.h`, which Clang has only with its OpenMP runtime.
constexpr std::string_view spare_headers = "/<spare>";

struct Job {
  std::string file, function, database;
  bool keeps_flat = false;
  std::vector<std::string> flags;

  Locations starts, ends;  ///< of `#pragma scop` and `#pragma endscop`
  std::string text;
  std::exception_ptr failure;  ///< which may not pass through Clang
};

void add_functions(const clang::DeclContext& scope, Functions& functions) {
  const clang::SourceManager& manager = scope.getParentASTContext().getSourceManager();
  const auto add = [&](const clang::FunctionDecl* function) {
    if (function->doesThisDeclarationHaveABody() && function->getIdentifier() != nullptr)
      add_unique(functions, function);
  };
  for (const clang::Decl* declaration : scope.decls()) {
    if (declaration->isImplicit() || manager.isInSystemHeader(declaration->getLocation())) continue;
    if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration)) {
      if (!function->isTemplated()) add(function);
    } else if (const auto* generic = dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
      for (const clang::FunctionDecl* instance : generic->specializations()) add(instance);
      if (generic->specializations().empty()) add(generic->getTemplatedDecl());
    } else if (clang::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(declaration)) {
      add_functions(*clang::cast<clang::DeclContext>(declaration), functions);
    }
  }
}

class Importer : public clang::ASTConsumer {
 public:
  explicit Importer(Job& job) : job_(job) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    try {
      Sources sources(context);
      Functions functions;
      add_functions(*context.getTranslationUnitDecl(), functions);
      const clang::FunctionDecl& function = chosen(functions, sources);
      const imported::Routine routine = Reader(function, region_of(function, sources), sources).read(functions);
      job_.text = imported::to_lpy({routine}, {.recovers_axes = !job_.keeps_flat}).text;
    } catch (...) {
      job_.failure = std::current_exception();
    }
  }

 private:
  static Locations inside(const Locations& pragmas, const clang::FunctionDecl& function, const Sources& sources) {
    return filtered(pragmas,
                    [&](auto pragma) { return sources.lies_in(pragma, function.getBody()->getSourceRange()); });
  }

  clang::SourceRange region_of(const clang::FunctionDecl& function, Sources& sources) const {
    const Locations starts = inside(job_.starts, function, sources), ends = inside(job_.ends, function, sources);
    if (starts.empty() && ends.empty()) return {};
    if (starts.size() > 1) {
      throw error(sources.span(starts[1]), "cannot import a second region of one function")
          .help("join the two, or keep one");
    }
    if (starts.size() == 1 && ends.size() == 1 && sources.lies_in(ends[0], {starts[0], function.getEndLoc()})) {
      return {starts[0], ends[0]};
    }
    throw error(sources.span(ends.empty() ? starts[0] : ends.back()),
                "'#pragma scop' and '#pragma endscop' do not pair up");
  }

  /// Those with a region; or else those of the file itself that have loops and that only `main` calls.
  Functions candidates(const Functions& functions, const Sources& sources) const {
    Functions marked =
        filtered(functions, [&](const auto* each) { return !inside(job_.starts, *each, sources).empty(); });
    if (!marked.empty()) return marked;
    const Functions own = filtered(functions, [](const clang::FunctionDecl* each) {
      return !each->isMain() && each->getASTContext().getSourceManager().isInMainFile(each->getLocation());
    });
    Functions called, looping;
    for (const clang::FunctionDecl* function : own) {
      walk(function->getBody(), [&](const clang::Stmt& node, const clang::Stmt* /*parent*/) {
        if (clang::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(node)) add_unique(looping, function);
        const auto* call = dyn_cast<clang::CallExpr>(&node);
        const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
        if (callee != nullptr && callee->getDefinition() != function) add_unique(called, callee->getDefinition());
      });
    }
    Functions outermost = without(own, called);
    return outermost.size() > 1 && !looping.empty() && !contains_any(called, looping) ? looping : outermost;
  }

  const clang::FunctionDecl& chosen(const Functions& functions, Sources& sources) const {
    const auto name_of = [](const clang::FunctionDecl* each) { return Symbol(each->getNameAsString()); };
    const Functions found =
        job_.function.empty() ? candidates(functions, sources) : filtered(functions, [&](const auto* each) {
          return name_of(each) == job_.function || each->getQualifiedNameAsString() == job_.function;
        });
    if (found.empty() && job_.function.empty()) throw error({}, "'{}' defines no function to import", job_.file);
    if (found.empty()) throw unknown_name({}, "function", job_.function, map_to_vector(functions, name_of));
    const Span first = sources.span(found[0]->getLocation());
    if (found.size() > 1 && name_of(found.front()) == name_of(found.back())) {
      throw error(sources.span(found.back()->getLocation()), "'{}' has several definitions", name_of(found[0]))
          .note(first, "this is the first")
          .help("import a function that calls the one which you mean");
    }
    if (found.size() > 1) {
      throw error({}, "'{}' has several functions to import: {}", job_.file, quote_each(map_to_vector(found, name_of)))
          .help("choose one with --function");
    }
    if (!found[0]->isTemplated()) return *found[0];
    throw error(first, "the template '{}' is not used in this file, so its types are not known", name_of(found[0]))
        .help("instantiate it");
  }

  Job& job_;
};

class PragmaFinder : public clang::PragmaHandler {
 public:
  PragmaFinder(llvm::StringRef name, Locations& found) : PragmaHandler(name), found_(found) {}

  void HandlePragma(clang::Preprocessor& /*preprocessor*/, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    found_.push_back(introducer.Loc);
  }

 private:
  Locations& found_;
};

class Action : public clang::ASTFrontendAction {
 public:
  explicit Action(Job& job) : job_(job) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    // The preprocessor owns them.
    compiler.getPreprocessor().AddPragmaHandler(new PragmaFinder("scop", job_.starts));
    compiler.getPreprocessor().AddPragmaHandler(new PragmaFinder("endscop", job_.ends));
    return std::make_unique<Importer>(job_);
  }

 private:
  Job& job_;
};

/// Where `stddef.h` and the like are. Clang would look beside this program, but they come with its library.
std::string resource_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&clang::getClangFullVersion), &library);
  std::error_code ignored;
  const fs::path folder =
      fs::weakly_canonical(library.dli_fname != nullptr ? library.dli_fname : "", ignored).parent_path();
  for (const fs::path& each : {folder, fs::path(LOOPWRIGHT_LLVM_LIBRARIES)}) {
    const fs::path resources = each / "clang" / CLANG_VERSION_MAJOR_STRING;
    if (fs::exists(resources / "include/stddef.h", ignored)) return resources;
  }
  throw error({}, "cannot find the headers that come with Clang {}", CLANG_VERSION_MAJOR)
      .help(fmt::format("install them; on Debian they are in libclang-common-{}-dev", CLANG_VERSION_MAJOR));
}

/// The nearest `compile_commands.json`: beside the file or above it, or in a `build` folder there. Flags that are
/// given take its place.
fs::path database_for(const Job& job) {
  constexpr std::string_view name = "compile_commands.json";
  std::error_code ignored;
  if (!job.database.empty()) {
    return fs::is_directory(job.database, ignored) ? fs::path(job.database) / name : fs::path(job.database);
  }
  for (fs::path folder = fs::absolute(job.file).lexically_normal(); job.flags.empty() && folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const fs::path& path : {folder / name, folder / "build" / name}) {
      if (fs::exists(path, ignored)) return path;
    }
  }
  return {};
}

tooling::CompileCommand command_for(const Job& job) {
  if (const fs::path path = database_for(job); !path.empty()) {
    std::string complaint;
    const auto database = tooling::JSONCompilationDatabase::loadFromFile(path.string(), complaint,
                                                                         tooling::JSONCommandLineSyntax::AutoDetect);
    if (database == nullptr) throw error({}, "cannot read '{}': {}", path.string(), complaint);
    const auto commands = database->getCompileCommands(fs::absolute(job.file).lexically_normal().string());
    if (!commands.empty() && !commands[0].CommandLine.empty()) return commands[0];
    if (!job.database.empty()) throw error({}, "'{}' has no command for '{}'", path.string(), job.file);
  }
  return {".", job.file, {"clang", job.file.starts_with('-') ? "./" + job.file : job.file}, ""};
}

std::vector<std::string> unknown_flags(const std::vector<std::string>& words) {
  unsigned position = 0, missing = 0;
  const auto texts = map_to_vector(words, [](const std::string& word) { return word.c_str(); });
  const llvm::opt::InputArgList flags = clang::driver::getDriverOptTable().ParseArgs(
      texts, position, missing, llvm::opt::Visibility(clang::driver::options::ClangOption));
  return flags.getAllArgValues(clang::driver::options::OPT_UNKNOWN);
}

/// Of the command for a whole build, parsing is all that is left.
std::vector<std::string> words_for(const tooling::CompileCommand& command, const Job& job) {
  if (const std::vector<std::string> unknown = unknown_flags(job.flags); !unknown.empty()) {
    throw error({}, "Clang does not know the flag '{}'", unknown[0]);
  }
  // A database may be GCC's, with flags of its own.
  std::vector<std::string> words = without(command.CommandLine, unknown_flags(command.CommandLine));
  append(words, job.flags);
  for (const auto& adjust : {tooling::getClangStripOutputAdjuster(), tooling::getClangStripDependencyFileAdjuster(),
                             tooling::getClangSyntaxOnlyAdjuster(), tooling::getStripPluginsAdjuster()}) {
    words = adjust(words, command.Filename);
  }
  // GCC takes old C, and an undeclared function matters only where it is imported.
  append(words, std::vector<std::string>{"-w", "-Wno-implicit-function-declaration", "-Wno-implicit-int"});
  // Neither assertions nor OpenMP's pragmas change a result.
  append(words, std::vector<std::string>{"-fno-openmp", "-idirafter", std::string(spare_headers)});
  words.insert(words.begin() + 1, {"-DNDEBUG", "-resource-dir=" + resource_folder()});
  return words;
}

bool run(Job& job) {
  const tooling::CompileCommand command = command_for(job);
  const auto spare = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto system = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::createPhysicalFileSystem());
  system->pushOverlay(spare);
  spare->addFile(fmt::format("{}/omp.h", spare_headers), 0, llvm::MemoryBuffer::getMemBuffer(""));
  if (system->setCurrentWorkingDirectory(fs::absolute(command.Directory).string())) {
    throw error({}, "cannot enter '{}', where the file is compiled", command.Directory);
  }
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), system);
  const bool is_parsed =
      tooling::ToolInvocation(words_for(command, job), std::make_unique<Action>(job), files.get()).run();
  if (job.failure) std::rethrow_exception(job.failure);
  return is_parsed && !job.text.empty();
}

}  // namespace
}  // namespace loopwright::import_c

int main(int argc, char** argv) {
  using namespace loopwright;
  constexpr int first_flag = 6;
  constexpr std::size_t stack_bytes = std::size_t{1} << 30U;
  try {
    if (argc < first_flag) throw error({}, "this program is started by `loopwright import`");
    import_c::Job job{argv[2], argv[3], argv[4], argv[5] == std::string_view("flat"), {argv + first_flag, argv + argc}};
    bool has_succeeded = false;
    on_new_stack([&] { has_succeeded = import_c::run(job); }, stack_bytes);
    if (!has_succeeded) {
      throw error({}, "Clang cannot compile '{}'", job.file)
          .help("give its flags after --, as in: -- -Iinclude -DN=100");
    }
    write_file(argv[1], {job.text});
    return 0;
  } catch (const Error& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "%s\n", internal_error(fault.what()).what());
  }
  return 1;
}
