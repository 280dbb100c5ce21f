#include "frontend/exported/declared_sizes.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "frontend/exported/scalars.h"
#include "frontend/exported/values.h"

namespace taper::frontend {

DeclaredSizes read_declared_sizes(const Json& program) {
  DeclaredSizes declared;
  const auto variable_for = [&](const std::string& symbol) {
    auto found = std::ranges::find(declared.ranges, symbol, &SizeRange::name);
    if (found == declared.ranges.end()) {
      const std::optional<Json> range = program["range_constraints"].find(symbol);
      const std::optional<Json> least = range ? range->find("min_val") : std::nullopt;
      const std::optional<Json> most = range ? range->find("max_val") : std::nullopt;
      // An export treats 1 as it does larger sizes, and so gives 2 as the least.
      found = declared.ranges.insert(
          found, {symbol, least && least->integer() > 2 ? least->integer() : 1,
                  most ? most->integer() : std::numeric_limits<std::int64_t>::max()});
    }
    return fmt::format("s{}", found - declared.ranges.begin());
  };

  const Json module = program["graph_module"];
  std::vector<std::string> shapes;
  for (const Json& spec : module["signature"]["input_specs"].items()) {
    const auto [kind, input] = spec.tagged();
    if (kind != "user_input" || input["arg"].tagged().first != "as_tensor") {
      continue;
    }
    std::vector<std::string> sizes;
    for (const Json& size :
         module["graph"]["tensor_values"][name_of_argument(input["arg"])]["sizes"].items()) {
      const auto [form, value] = size.tagged();
      if (form != "as_int" && !is_polynomial(value["expr_str"].text())) {
        return {};
      }
      sizes.push_back(form == "as_int" ? std::to_string(value.integer())
                                       : spell_size(value["expr_str"].text(), variable_for));
    }
    shapes.push_back(fmt::format("[{}]", fmt::join(sizes, ", ")));
  }

  for (const auto [index, range] : llvm::enumerate(declared.ranges)) {
    range.name = fmt::format("s{}", index);
  }
  declared.shapes = fmt::format("[{}]", fmt::join(shapes, ", "));
  return declared;
}

}  // namespace taper::frontend
