// Every script that is built into the program, which would otherwise be compiled only on first use.

#include <algorithm>

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

#include "decompositions/registration_checks.h"
#include "decompositions/scope.h"
#include "decompositions/signature_fit.h"
#include "ir/verifier.h"
#include "taper/error.h"

namespace taper {
namespace {

// Reports an error and goes on, so that one run shows them all.
void reporting_errors(llvm::function_ref<void()> check) {
  try {
    check();
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

void check_registrations(const Scope& scope, const frontend::Definition& definition,
                         const ir::Schema& signature) {
  for (const Target& target : targets_of(definition, "register_derivative")) {
    const Operator& op = *require_overloads(target, scope.environment().operators).front();
    EXPECT_EQ(file_and_line(scope.derivative(op)->function->location()),
              file_and_line(definition.location))
        << op.qualified_name() << " has two derivatives";
  }
  for (const Target& target : targets_of(definition, "register_lowering")) {
    EXPECT_NE(scope.lowering(*require_overloads(target, scope.environment().operators).front()),
              nullptr);
  }
  for (const Target& target : targets_of(definition, "register_decomposition")) {
    bool defines_one = false;
    for (const Operator* op : require_overloads(target, scope.environment().operators)) {
      if (!target.overload.empty() || (!op->host && has_signature_of(signature, *op))) {
        defines_one = true;
        EXPECT_EQ(scope.provenance(*op), file_and_line(definition.location))
            << op->qualified_name() << " is a host operator, or is defined twice";
      }
    }
    EXPECT_TRUE(defines_one) << file_and_line(definition.location) << ": " << definition.name
                             << " fits no overload of " << target.name;
  }
}

void check_script_file(const Scope& scope, const EmbeddedFile& file) {
  const frontend::Script script(
      std::make_shared<const Source>(std::string(file.path), std::string(file.text),
                                     Source::Origin::BuiltIn),
      scope.environment());
  for (const frontend::Definition& definition : script.definitions()) {
    reporting_errors([&] {
      require_annotations(definition);
      const ir::Function& function = script.function(definition);
      ir::verify(function.graph());
      check_registrations(scope, definition, function.signature());
    });
  }
}

TEST(BuiltInScripts, CompileAndFitTheirSchemas) {
  const Scope scope;
  for (const EmbeddedFile& file : script_files()) {
    if (file.path.ends_with(".py")) {
      reporting_errors([&] { check_script_file(scope, file); });
    }
  }
}

TEST(BuiltInScripts, GiveValidDerivedForms) {
  const Scope scope;
  const OperatorRegistry& operators = scope.environment().operators;
  for (const std::string& name : operators.names()) {
    for (const Operator* op : operators.overloads(name)) {
      SCOPED_TRACE(op->qualified_name());
      reporting_errors([&] {
        if (const ir::Function* form = scope.decomposition(*op); form && !form->location()) {
          ir::verify(form->graph());
        }
      });
    }
  }
}

TEST(BuiltInScripts, AliasOnlyOperatorsThatExist) {
  const Scope scope;
  const Environment& environment = scope.environment();
  const auto table =
      std::ranges::find(script_files(), "decompositions/aten/aliases.txt", &EmbeddedFile::path);
  for (const llvm::StringRef line : llvm::split(table->text, '\n')) {
    const std::string alias = line.split('#').first.split(' ').first.str();
    const auto is_derived = [&](const Operator* op) {
      return scope.provenance(*op).starts_with("an alias");
    };
    EXPECT_TRUE(alias.empty() ||
                llvm::any_of(environment.operators.overloads("aten::" + alias), is_derived))
        << "no overload comes from the row '" << line.str() << "'";
  }
}

}  // namespace
}  // namespace taper
