// The public `Profiles`.

#include <istream>
#include <iterator>
#include <ostream>

#include "core/file.h"
#include "driver/handles.h"

namespace taper {

ProfileSet Profiles::Impl::snapshot() {
  const std::scoped_lock lock(mutex);
  return profiles;
}

void Profiles::Impl::record(const std::string& name, CallProfile call) {
  const std::scoped_lock lock(mutex);
  std::vector<CallProfile>& calls = profiles[name];
  if (!llvm::is_contained(calls, call)) {
    calls.push_back(std::move(call));
  }
}

Profiles::Profiles() : impl_(throwing_only_errors([] { return std::make_shared<Impl>(); })) {}

Profiles Profiles::load(const std::filesystem::path& path) {
  return throwing_only_errors([&] {
    Profiles loaded;
    loaded.impl_->profiles = parse_profiles(read_file(path), path.string());
    return loaded;
  });
}

Profiles Profiles::load(std::istream& stream) {
  return throwing_only_errors([&] {
    if (!stream) {
      fail(ErrorKind::Input, "cannot read profiles from the stream");
    }
    Profiles loaded;
    loaded.impl_->profiles = parse_profiles({std::istreambuf_iterator(stream), {}}, "<stream>");
    return loaded;
  });
}

void Profiles::save(const std::filesystem::path& path, std::string_view torch_version) const {
  throwing_only_errors(
      [&] { write_file(path, format_profiles(impl_->snapshot(), torch_version)); });
}

void Profiles::save(std::ostream& stream, std::string_view torch_version) const {
  throwing_only_errors([&] {
    if (!(stream << format_profiles(impl_->snapshot(), torch_version) << std::flush)) {
      fail(ErrorKind::Input, "cannot write profiles to the stream");
    }
  });
}

}  // namespace taper
