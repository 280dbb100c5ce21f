#include "tests/harness/script_tests.h"

#include <array>
#include <set>

#include <gmock/gmock.h>

#include "core/error.h"
#include "core/file.h"
#include "driver/access.h"
#include "driver/jit.h"
#include "frontend/script.h"
#include "ir/builder.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

namespace taper {
namespace {

struct ScriptConfiguration {
  const char* flags;  // That make taper-run do the same.
  Backend backend;
  bool optimize;
};

constexpr auto script_configurations = std::to_array<ScriptConfiguration>({
    {"--backend reference --no-optimize", Backend::Reference, false},
    {"--backend reference", Backend::Reference, true},
    {"--backend cpu --no-optimize", Backend::CPU, false},
    {"--backend cpu", Backend::CPU, true},
});

// The tests of a file share its modules, and so the kernels that those have compiled.
class ScriptFile {
 public:
  ScriptFile(const Library& library, const std::filesystem::path& path)
      : library_(library), source_(std::make_shared<const Source>(path, read_file(path))) {}

  const std::shared_ptr<const Source>& source() const { return source_; }

  const Module& module(std::size_t configuration) {
    std::optional<Module>& module = modules_[configuration];
    if (!module) {
      const auto& [flags, backend, optimize] = script_configurations[configuration];
      module = Driver::module(library_, source_, SourceFormat::Python,
                              {.backend = backend, .optimize = optimize});
    }
    return *module;
  }

 private:
  Library library_;
  std::shared_ptr<const Source> source_;
  std::array<std::optional<Module>, script_configurations.size()> modules_;
};

void expect_script_outcome(const std::optional<std::string>& raises,
                           const std::function<void()>& run) {
  try {
    run();
    EXPECT_FALSE(raises) << "it returned, but should fail with: " << *raises;
  } catch (const Error& error) {
    if (!raises || error.message().find(*raises) == std::string::npos) {
      ADD_FAILURE() << error.what() << (raises ? "\nIt should fail with: " + *raises : "");
    }
  }
}

// Runs the function from the text of its optimised IR, having verified that after each pass.
void run_through_text(const Module& module, const std::string& name) {
  passes::Options options{Driver::environment(module)};
  options.around_pass = [](const passes::Pass&, llvm::function_ref<const ir::Graph&()> run) {
    ir::verify(run());
  };
  const std::unique_ptr<ir::Graph> graph = ir::clone(Driver::definition(module, name).graph());
  passes::optimize(*graph, options);

  const ir::FindOverloads operators = ir::overloads_in(options.environment.operators);
  const auto text = std::make_shared<const Source>(name + ".ir", ir::print(*graph, operators));
  const auto functions = ir::parse(text, operators).functions;
  EXPECT_EQ(ir::print(functions.front()->graph(), operators), text->text());

  Jit executor(options, {.backend = Backend::Reference});
  executor.run(executor.load(ir::clone(functions.front()->graph())), {}, {.seed = 0});
}

void run_script_test(ScriptFile& file, const std::string& name,
                     const std::optional<std::string>& raises) {
  for (const auto& [index, configuration] : llvm::enumerate(script_configurations)) {
    SCOPED_TRACE(
        fmt::format("taper-run {} --fn {} {}", file.source()->name(), name, configuration.flags));
    expect_script_outcome(raises, [&, index = index] {
      file.module(index).function(name).call({}, {}, {.seed = 0});
    });
    if (testing::Test::HasFailure()) {
      return;
    }
  }
  SCOPED_TRACE("through IR text");
  expect_script_outcome(raises, [&] { run_through_text(file.module(0), name); });
}

std::optional<std::string> expected_failure_of(const frontend::Definition& definition) {
  for (const frontend::Decorator& decorator : definition.decorators) {
    if (decorator.name == "taper.testing.raises") {
      if (decorator.arguments.size() != 1) {
        fail_at(decorator.location, "@raises takes one string");
      }
      return decorator.arguments.front().constant.to_string();
    }
  }
  return std::nullopt;
}

class CallbackTest : public testing::Test {
 public:
  explicit CallbackTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void register_callback(const std::string& suite, const std::string& name, const Location& location,
                       const std::function<void()>& body) {
  testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr,
                        location.source->name().c_str(),
                        location.source->position(location.begin).line,
                        [body] { return std::make_unique<CallbackTest>(body).release(); });
}

void register_script_file(const Library& library, const std::filesystem::path& path,
                          const std::string& suite) {
  const auto file = std::make_shared<ScriptFile>(library, path);
  const std::shared_ptr<const Environment> environment = Driver::environment(library);
  try {
    const frontend::Script script(file->source(), *environment);
    std::set<std::string> names;
    for (const frontend::Definition& definition : script.definitions()) {
      const std::string& name = definition.name;
      if (!name.starts_with("test_")) {
        continue;
      }
      if (!names.insert(name).second) {
        fail_at(definition.location, "this hides another test of the same name");
      }
      register_callback(
          suite, name, definition.location,
          [=, raises = expected_failure_of(definition)] { run_script_test(*file, name, raises); });
    }
    if (names.empty()) {
      fail("{} has no function named test_*", path.string());
    }
  } catch (const Error& error) {
    register_callback(suite, "is_valid", {file->source()}, [error] { FAIL() << error.what(); });
  }
}

}  // namespace

void register_script_tests(const std::filesystem::path& folder) {
  constexpr std::string_view suffix = "_test.py";
  const std::set<std::filesystem::path> paths(std::filesystem::recursive_directory_iterator(folder),
                                              {});
  const Library library;
  for (const std::filesystem::path& path : paths) {
    const std::string name = path.lexically_relative(folder);
    if (name.ends_with(suffix)) {
      register_script_file(library, path, name.substr(0, name.size() - suffix.size()));
    }
  }
}

}  // namespace taper
