#include "frontend/exported/package.h"

#include "core/dict.h"
#include "core/error.h"
#include "core/format.h"
#include "frontend/archive/constructors.h"
#include "frontend/exported/declared_sizes.h"
#include "frontend/exported/program.h"
#include "frontend/exported/values.h"
#include "frontend/scope/dialect.h"
#include "frontend/syntax/token.h"

namespace taper::frontend {
namespace {

// Parsed, JSON takes about ten times its size.
constexpr std::uint64_t max_json_size = std::uint64_t{256} << 20;
constexpr std::int64_t strided_layout = 7;

llvm::json::Value read_json(const ZipReader& zip, const std::string& name) {
  if (zip.size_of(name) > max_json_size) {
    fail(ErrorKind::Input, "{} is larger than the limit of {} MiB", name, max_json_size >> 20);
  }
  return parse_json(zip.read_text(name), name);
}

Shape read_shape(const Json& sizes) {
  Shape shape;
  for (const Json& size : sizes.items()) {
    shape.push_back(size["as_int"].integer());
  }
  return shape;
}

// Tied weights name one file, which holds the whole of their storage.
class WeightReader {
 public:
  WeightReader(const ZipReader& zip, std::string folder) : zip_(zip), folder_(std::move(folder)) {}

  void read(const std::string& program, const std::string& prefix, Dict& attributes) {
    for (const std::string_view kind : {"weights", "constants"}) {
      const std::string folder = fmt::format("{}data/{}/", folder_, kind);
      if (zip_.contains(folder + program + ".pt")) {
        fail(
            ErrorKind::Unsupported,
            "its weights are pickled, as PyTorch 2.8 wrote them; export it again with a newer one");
      }
      const std::string name = fmt::format("{}{}_{}_config.json", folder, program, kind);
      const llvm::json::Value config = read_json(zip_, name);
      for (const auto& [key, entry] : Json(config, name)["config"].entries()) {
        attributes.set(prefix + std::string(key), read_tensor(folder, key, entry));
      }
    }
  }

 private:
  Tensor read_tensor(const std::string& folder, std::string_view name, const Json& entry) {
    if (entry["use_pickle"].flag()) {
      fail(
          ErrorKind::Unsupported,
          "{} is pickled, as a subclass of Tensor or a custom object is, and Taper runs no pickle; "
          "export plain tensors",
          quote(name));
    }
    const Json meta = entry["tensor_meta"];
    if (meta["layout"].integer() != strided_layout) {
      fail(ErrorKind::Unsupported, "{} is a sparse tensor, which is not supported", quote(name));
    }
    const std::string path = folder + std::string(entry["path_name"].text());
    std::shared_ptr<Storage>& storage = storages_[path];
    if (!storage) {
      storage = zip_.read_storage(path);
    }
    const Layout layout{read_dtype(meta["dtype"]), read_shape(meta["sizes"]),
                        read_shape(meta["strides"])};
    try {
      return checked_view(layout, storage, meta["storage_offset"]["as_int"].integer());
    } catch (const Error& error) {
      if (storage->bytes == 0) {
        fail(ErrorKind::Input, "{} has no elements saved; it was a fake or a meta tensor",
             quote(name));
      }
      fail_damaged(fmt::format("{}: {}", quote(name), error.message()));
    }
  }

  const ZipReader& zip_;
  std::string folder_;
  std::map<std::string, std::shared_ptr<Storage>> storages_;
};

std::vector<std::string> program_names(const ZipReader& zip, const std::string& folder) {
  std::vector<std::string> names;
  for (const std::string& member : zip.names()) {
    llvm::StringRef name = member;
    if (name.consume_front(folder + "models/") && name.consume_back(".json")) {
      names.push_back(name.str());
    }
  }
  if (names.empty()) {
    fail(ErrorKind::Input,
         "this is a .pt2 package with no exported program, as AOTInductor writes them; save the "
         "program with torch.export.save");
  }
  return names;
}

// A package of several programs has a method for each.
std::string method_for(const std::string& program, std::size_t count) {
  if (count == 1 || program == "model") {
    return "forward";
  }
  if (!is_identifier(program) || find_keyword(program) || program.starts_with("__")) {
    fail(ErrorKind::Unsupported, "the program {} needs a name that a method can have",
         quote(program));
  }
  return program;
}

void write_module(const ZipReader& zip, const std::string& folder,
                  const OperatorRegistry& operators, Dict& attributes, Code& code,
                  Archive& archive) {
  WeightReader weights(zip, folder);
  std::vector<std::string> methods;
  const std::vector<std::string> names = program_names(zip, folder);
  for (const std::string& name : names) {
    const std::string member = fmt::format("{}models/{}.json", folder, name);
    const std::string prefix = names.size() > 1 ? name + "." : "";
    const llvm::json::Value program = read_json(zip, member);
    llvm::append_range(methods, write_program({program, member}, method_for(name, names.size()),
                                              prefix, operators, code));
    weights.read(name, prefix, attributes);
    const std::string method = method_for(name, names.size());
    archive.declared_sizes[flat_method(method)] = archive.declared_sizes[method] =
        read_declared_sizes({program, member});
  }
  code.block("class Program(Module)", [&] {
    for (const auto& [name, tensor] : attributes) {
      code.line("__annotations__[{}] = Tensor", repr(name));
    }
    for (const std::string& line : methods) {
      code.line("{}", line);
    }
  });
}

}  // namespace

void read_exported(const ZipReader& zip, const std::string& folder,
                   const OperatorRegistry& operators, Archive& archive) {
  const std::string version = zip.read_text(folder + "archive_version");
  if (llvm::StringRef(version).trim() != "0") {
    fail(ErrorKind::Unsupported, "the .pt2 file has version {}, and Taper reads version 0",
         quote(version.substr(0, 20)));
  }
  const Value attributes = Value::dict({});
  Code code;
  try {
    write_module(zip, folder, operators, dict_of(attributes), code, archive);
  } catch (const FailsWhenReached& failure) {
    fail(ErrorKind::Unsupported, "{}", failure.message);
  }
  archive.code = {{"__torch__", code.text()}};
  archive.origins = code.origins();
  archive.root = make_object("__torch__.Program");
  object_of(archive.root).set(saved_state, attributes);
}

}  // namespace taper::frontend
