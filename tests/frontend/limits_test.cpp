// Deep code and deep values give their answer or an error, on a stack of any size.
#include <fmt/format.h>
#include <pthread.h>

#include "core/file.h"
#include "core/format.h"
#include "driver/access.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

void run_on_stack(std::size_t kibibytes, std::function<void()> work) {
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kibibytes << 10);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// Copies of the pattern, in which `{0}` counts from 0 and `{1}` from 1.
std::string numbered(int count, std::string_view pattern) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    text += fmt::format(fmt::runtime(pattern), index, index + 1);
  }
  return text;
}

Function function_in(const std::string& text) {
  const bool is_ir = text.starts_with("graph");
  const auto source = std::make_shared<const Source>("deep", is_ir ? text : with_imports(text));
  return Driver::module(Library(), source, is_ir ? SourceFormat::IR : SourceFormat::Python,
                        {.threads = 1})
      .function();
}

// What the function gives for 7, or the message of its error.
std::string outcome_on_stack(std::size_t kibibytes, const std::function<Function()>& function) {
  std::string outcome;
  run_on_stack(kibibytes, [&] {
    try {
      outcome = repr(function()(7));
    } catch (const Error& error) {
      outcome = error.message();
    }
  });
  return outcome;
}

// Each is just inside the limits, and gives 7.
std::vector<std::string> deep_programs() {
  const std::string header = "\ndef forward(n: int):\n";
  return {
      header + " if n < 0: return 0\n" + numbered(980, " elif n == -{1}: return 0\n") + " return n",
      header + numbered(980, " if n == -{1}: return 0\n") + " return n",
      header + " return " + numbered(190, "(") + "n" + numbered(190, " * 1)"),
      header + " return int(torch.tensor(n)" + numbered(300, ".abs()") + ")",
      "\ndef f0(n: int): return n\n" + numbered(150, "def f{1}(n: int): return f{0}(n)\n") +
          "def forward(n: int): return f150(n)",
      "graph(%n : int):\n%c : bool = aten::Bool(%n)\n" +
          numbered(980, "%r : int = prim::If(%c)\nblock0():\n") + "-> (%n)\n" +
          numbered(979, "block1():\n-> (%n)\n-> (%r)\n") + "block1():\n-> (%n)\nreturn (%r)",
  };
}

TEST(Limits, DeepCodeRunsOnALargeStackAndIsRunOrRefusedOnASmallOne) {
  const auto is_answer_or_refusal = testing::AnyOf("7", HasSubstr("for the thread's stack"));
  for (const std::string& program : deep_programs()) {
    SCOPED_TRACE(program.substr(0, 80));
    std::optional<Function> compiled;
    ASSERT_EQ(outcome_on_stack(64 << 10, [&] { return *(compiled = function_in(program)); }), "7");
    EXPECT_THAT(outcome_on_stack(1024, [&] { return function_in(program); }), is_answer_or_refusal);
    EXPECT_THAT(outcome_on_stack(1024, [&] { return *compiled; }), is_answer_or_refusal);
  }
}

std::string outcome_for_nested(std::string_view nest, std::string_view result) {
  const std::string program = fmt::format(
      "\nclass Box:\n def __init__(self, held: Any): self.held = held\n"
      "def forward(n: int):\n a: Any = n\n b: Any = n\n"
      " for _ in range(10000):\n  a, b = [{} for x in (a, b)]\n return {}",
      nest, result);
  return outcome_on_stack(512, [&] { return function_in(program); });
}

TEST(Limits, ValuesOfAnyDepthAreFreed) {
  for (const std::string_view nest : {"[x]", "(x,)", "{0: x}", "Box(x)", "[x, x]"}) {
    EXPECT_EQ(outcome_for_nested(nest, "a is b"), "False") << nest;
  }
}

TEST(Limits, DeepValuesAreNotPrintedComparedOrHashedToTheEnd) {
  EXPECT_THAT(outcome_for_nested("[x]", "a"), HasSubstr("[[...]]"));
  EXPECT_THAT(outcome_for_nested("[x]", "[a] == [b]"), HasSubstr("too deeply"));
  EXPECT_THAT(outcome_for_nested("(x,)", "hash(a)"), HasSubstr("too deeply"));
}

TEST(Limits, AnArgumentThatNestsTooDeeplyIsRefused) {
  Value list = Value::list({});
  for (int depth = 0; depth < 100'000; ++depth) {
    list = Value::list({list});
  }
  run_on_stack(1024, [&] {
    EXPECT_THAT(report_of([&] { function_in("\ndef f(n: int): return n")(list); }),
                HasSubstr("too deeply"));
  });
}

TEST(Limits, NestedOptionalsAreComparedQuickly) {
  const auto nested = [](const char* item) {
    return numbered(40, "Optional[List[") + item + numbered(40, "]]");
  };
  const std::string program =
      "\ndef f(a: " + nested("int") + ") -> " + nested("str") + ": return a";
  EXPECT_THAT(report_of([&] { function_in(program); }), HasSubstr("the result must be"));
}

TEST(Limits, AFileThatNeverEndsIsRefused) {
  EXPECT_THAT(report_of([] { read_file("/dev/zero"); }), HasSubstr("the limit of 64 MiB"));
}

}  // namespace
}  // namespace taper
