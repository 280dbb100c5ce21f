// Python's values to Taper's and back. Arrays cross by DLPack, with no copy.
#pragma once

#include <vector>

#include <nanobind/nanobind.h>

#include "taper/value.h"

namespace taper::python {

namespace nb = nanobind;

/// Adds the classes that results may have.
void define_values(nb::module_& module);

/// For one call, whose results are of the kind of array that its arguments were.
class Converter {
 public:
  Value to_value(nb::handle object);
  std::vector<Value> to_values(nb::handle items);
  Keywords to_keywords(const nb::dict& keywords);

  nb::object to_python(const Value& value) const;

 private:
  Value from_array(nb::handle array);
  Value from_container(nb::handle container);
  bool gives_torch() const;

  bool has_numpy_ = false;
  bool has_torch_ = false;
};

}  // namespace taper::python
