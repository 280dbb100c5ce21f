// The `Library` of `Taper::runtime`, which has no compiler and loads only bundles.

#include "taper/library.h"

#include "core/error.h"
#include "core/exceptions.h"
#include "runtime/bundle/bundled_module.h"

namespace taper {

Library::Library() = default;

// NOLINTBEGIN(readability-convert-member-functions-to-static): the full library has state.
Module Library::compile(std::string_view /*source*/, const Options& /*options*/) const {
  return throwing_only_errors([]() -> Module {
    fail(ErrorKind::Unsupported,
         "Taper's runtime has no compiler: load a bundle, or link the full library");
  });
}

Module Library::load(const std::filesystem::path& path, const Options& options) const {
  return throwing_only_errors(
      [&] { return bundle::load_module(std::make_shared<bundle::File>(path), options); });
}

Module Library::load_from_memory(std::span<const std::byte> bytes, const Options& options) const {
  return throwing_only_errors(
      [&] { return bundle::load_module(std::make_shared<bundle::File>(bytes), options); });
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace taper
