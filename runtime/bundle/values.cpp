// Transfers values and places in the source.

#include <cstring>

#include "core/dict.h"
#include "core/error.h"
#include "core/stack.h"
#include "core/value.h"
#include "runtime/bundle/stream.h"

namespace taper::bundle {
namespace {

// When reading, `value` is None until this gives it its object.
void transfer_object(Stream& stream, Value& value, Value::Kind kind) {
  check_stack();
  const bool is_new = stream.is_reading();
  if (kind == Value::Kind::Tensor) {
    TensorImpl& tensor = tensor_of(is_new ? value = Tensor(std::make_shared<TensorImpl>()) : value);
    stream(static_cast<Layout&>(tensor), tensor.storage, tensor.offset, tensor.is_number,
           tensor.is_parameter, tensor.kind, tensor.parts);
  } else if (kind == Value::Kind::Object) {
    Object& object = object_of(is_new ? value = make_object("") : value);
    stream(object.class_name, object.attributes);
  } else if (kind == Value::Kind::Dict) {
    const auto entries = stream.pass(is_new ? std::vector<Dict::Entry>() : value.to_dict());
    value = is_new ? Value::dict(entries) : value;
  } else {
    stream(items_of(is_new ? value = kind == Value::Kind::List ? Value::list({}) : Value::tuple({})
                           : value));
  }
}

}  // namespace

void Stream::raw(void* data, std::size_t bytes) {
  if (!is_reading()) {
    written.append(static_cast<const char*>(data), bytes);
  } else if (bytes > rest_.size()) {
    fail(ErrorKind::Input, "cannot load '{}': the bundle ends early", reader->name);
  } else {
    rest_.remove_prefix(rest_.copy(static_cast<char*>(data), bytes));
  }
}

std::uint32_t Stream::number_of(const void* address, std::type_index type) {
  return address == nullptr
             ? 0
             : numbers_.try_emplace({address, type}, objects.size() + 1).first->second;
}

void transfer(Stream& stream, std::shared_ptr<Storage>& storage) {
  if (stream.pass(storage != nullptr)) {
    const std::uint32_t blob = stream.pass(stream.is_reading() ? 0 : stream.writer->add(storage));
    if (stream.is_reading()) {
      storage = stream.reader->storage(blob);
    }
  }
}

void transfer(Stream& stream, Layout& layout) {
  stream(layout.dtype, layout.sizes, layout.strides);
}

// Other threads may be reading a value that is being written, so that works on a copy.
void transfer(Stream& stream, Value& value) {
  using enum Value::Kind;
  const bool is_new = stream.is_reading();
  const Value::Kind kind = stream.pass(value.kind());
  Value copy = value;
  if (kind == Bool || kind == Int || kind == Device) {
    const std::int64_t number = stream.pass(ValueAccess::integer(value));
    copy = kind == Bool  ? Value(number != 0)
           : kind == Int ? Value(number)
                         : ValueAccess::device(number);
  } else if (kind == Float) {
    copy = stream.pass(is_new ? 0 : value.to_float());
  } else if (kind == Complex) {
    copy = stream.pass(is_new ? 0 : value.to_complex());
  } else if (kind == String) {
    copy = stream.pass(is_new ? "" : value.to_string());
  } else if (kind != None) {
    std::shared_ptr<void> object = ValueAccess::watch(value).lock();
    stream.shared(object, [&] {
      transfer_object(stream, copy, kind);
      object = ValueAccess::watch(copy).lock();
    });
    copy = ValueAccess::make(kind, object);
  }
  if (is_new) {
    value = std::move(copy);
  }
}

void transfer(Stream& stream, Location& location) {
  std::shared_ptr<const Source>& source = location.source;
  stream.shared(source, [&] {
    const std::string name = stream.pass(source ? source->name() : "");
    const std::string text = stream.pass(std::string(source ? source->text() : ""));
    const bool is_built_in = stream.pass(source && source->is_built_in());
    if (stream.is_reading()) {
      source = std::make_shared<const Source>(
          name, text, is_built_in ? Source::Origin::BuiltIn : Source::Origin::User);
    }
  });
  stream(location.begin, location.end, location.caller);
}

void transfer(Stream& stream, CallSite& site) {
  stream(site.location, site.operator_name, site.submodule);
}

}  // namespace taper::bundle
