#include "frontend/archive/archive.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "frontend/exported/package.h"

namespace taper::frontend {
namespace {

constexpr int oldest_version = 3;
constexpr int newest_version = 10;

constexpr std::string_view zip_signature = "PK\x03\x04";
constexpr std::string_view how_to_save =
    "export the model in PyTorch, and write it with torch.export.save or torch.jit.save";
constexpr std::string_view checkpoint =
    "a checkpoint from torch.save, which holds weights but no code";

struct OtherFormat {
  std::size_t offset;
  std::string_view signature;
  std::string_view description;
};

// No script starts with any of these.
constexpr auto other_formats = std::to_array<OtherFormat>({
    {0, "\x80\x02", checkpoint},
    {0, "\x08", "an ONNX model, which Taper does not read"},
    {5, {"\0\0\0{", 4}, "a safetensors file, which holds weights but no code"},
    {0, "GGUF\x03", "a GGUF model, which Taper does not read"},
    {0, "\x89HDF", "an HDF5 file, which Taper does not read"},
    {0, "version https://git-lfs",
     "a Git LFS pointer, in place of a file that 'git lfs pull' fetches"},
});
constexpr std::size_t signature_size = 32;

std::string read_start(const std::filesystem::path& path) {
  std::string start(signature_size, '\xff');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start;
}

const OtherFormat* find_other_format(llvm::StringRef start) {
  const auto* row = std::ranges::find_if(other_formats, [&](const OtherFormat& format) {
    return start.substr(format.offset).starts_with(format.signature);
  });
  return row != other_formats.end() ? row : nullptr;
}

[[noreturn]] void refuse_file(std::string_view what) {
  fail(ErrorKind::Input, "this is {}; {}", what, how_to_save);
}

void require_zip(std::string_view start) {
  if (!start.starts_with(zip_signature)) {
    const OtherFormat* format = find_other_format(start);
    refuse_file(format != nullptr ? format->description : "not a zip file, as a saved model is");
  }
}

// Everything lies in one folder, of any name. The result ends with a slash, unless it is empty.
std::string find_root_folder(const ZipReader& zip) {
  const auto folder_of = [&](std::string_view member) -> std::optional<std::string> {
    for (const std::string& name : zip.names()) {
      std::string folder = name.substr(0, name.find('/') + 1);
      if (zip.contains(folder + std::string(member))) {
        return folder;
      }
    }
    return std::nullopt;
  };
  for (const std::string_view member : {"archive_format", "constants.pkl"}) {
    if (const std::optional<std::string> folder = folder_of(member)) {
      return *folder;
    }
  }
  if (folder_of("serialized_exported_program.json")) {
    refuse_file("a .pt2 file from before PyTorch 2.8, whose weights are pickled");
  }
  refuse_file(folder_of("data.pkl")     ? checkpoint
              : folder_of("model.json") ? "an archive from before PyTorch 1.3"
                                        : "a zip file that holds no PyTorch model");
}

int read_version(const ZipReader& zip, const std::string& folder) {
  const std::string hidden = folder + ".data/version";
  const std::string text = zip.read_text(zip.contains(hidden) ? hidden : folder + "version");
  int version = 0;
  if (llvm::StringRef(text).trim().getAsInteger(10, version)) {
    fail_damaged("its version is not a number");
  }
  if (version < oldest_version || version > newest_version) {
    fail(ErrorKind::Unsupported,
         "the archive has version {}, and Taper reads {} to {}; load and save it with PyTorch 2",
         version, oldest_version, newest_version);
  }
  return version;
}

std::vector<Archive::File> read_code(const ZipReader& zip, const std::string& folder) {
  std::vector<Archive::File> files;
  for (const std::string& name : zip.names()) {
    llvm::StringRef stem = name;
    if (stem.consume_front(folder) && stem.consume_front("code/") && stem.consume_back(".py")) {
      files.push_back({stem.str(), zip.read_text(name)});
      std::ranges::replace(files.back().module, '/', '.');
    }
  }
  return files;
}

ExtraFiles read_extra_files(const ZipReader& zip, const std::string& folder) {
  ExtraFiles files;
  for (const std::string& name : zip.names()) {
    llvm::StringRef rest = name;
    if (rest.consume_front(folder + "extra/") && !name.ends_with('/')) {
      files.emplace(rest, zip.read_text(name));
    }
  }
  return files;
}

Archive read_members(const ZipReader& zip, const OperatorRegistry& operators) {
  const std::string folder = find_root_folder(zip);
  if (zip.contains(folder + "byteorder") && zip.read_text(folder + "byteorder") != "little") {
    fail(ErrorKind::Unsupported, "the archive is big-endian; load and save it on this machine");
  }
  Archive archive{.version = newest_version, .extra_files = read_extra_files(zip, folder)};
  if (zip.contains(folder + "archive_format")) {
    read_exported(zip, folder, operators, archive);
    return archive;
  }

  archive.version = read_version(zip, folder);
  archive.code = read_code(zip, folder);
  const Value constants = unpickle(zip, folder + "constants", archive.tags);
  archive.root = unpickle(zip, folder + "data", archive.tags);
  if (constants.kind() != Value::Kind::Tuple || archive.root.kind() != Value::Kind::Object) {
    fail_damaged("it holds no module");
  }
  archive.constants = items_of(constants);
  return archive;
}

}  // namespace

bool is_archive(const std::filesystem::path& path) {
  constexpr auto extensions = std::to_array<std::string_view>({".pt", ".pth", ".pt2"});
  std::error_code ignored;
  // Looking into a pipe would use up its first bytes.
  const std::string start = std::filesystem::is_regular_file(path, ignored) ? read_start(path) : "";
  return llvm::is_contained(extensions, llvm::StringRef(path.extension().string()).lower()) ||
         start.starts_with(zip_signature) || find_other_format(start) != nullptr;
}

Archive read_archive(const std::filesystem::path& path, const OperatorRegistry& operators) {
  if (!std::ifstream(path)) {
    fail(ErrorKind::Input, "{}", std::generic_category().message(errno));
  }
  require_zip(read_start(path));
  return read_members(ZipReader(path), operators);
}

Archive read_archive(std::span<const std::byte> bytes, const OperatorRegistry& operators) {
  require_zip({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  return read_members(ZipReader(bytes), operators);
}

}  // namespace taper::frontend
