// A library that is opened when it is first needed, so that programs which never need it run
// without.
#pragma once

#include <string>
#include <string_view>

namespace taper {

/// It stays loaded for the life of the process.
class SharedLibrary {
 public:
  /// Throws an error that starts with `need`, and names the file.
  SharedLibrary(std::string file, std::string_view need);

  /// Throws if the library lacks the symbol.
  void* find(const char* symbol) const;

 private:
  std::string file_;
  void* handle_;
};

}  // namespace taper
