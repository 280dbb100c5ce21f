#include "runtime/bundle/bundled_module.h"

#include <deque>

#include <llvm/ADT/StringExtras.h>

#include "core/cores.h"
#include "core/error.h"
#include "runtime/bundle/variant.h"
#include "runtime/module.h"
#include "runtime/plan_source.h"
#include "runtime/program.h"

namespace taper::bundle {
namespace {

[[noreturn]] void fail_uncovered(const std::string& reason) {
  fail(ErrorKind::Input,
       "the bundle has no code for this call: {}; write it again with such a call among its "
       "examples",
       reason);
}

class BundledModule final : public RuntimeAccess::ModuleImpl, Scripts, PlanSource {
 public:
  BundledModule(std::shared_ptr<File> file, std::uint32_t blob, int vector_bits,
                const Options& options)
      : file_(std::move(file)), executor_(environment_, *this, options) {
    const int threads = thread_count(options.threads);
    Stream stream(file_->text(blob), *file_);
    stream.operators = &operators_;
    transfer(stream, variant_, {vector_bits, threads, weights_});
    file_->check_storages(threads);
    objects_ = std::move(stream.objects);
    for (const Entry& entry : variant_.entries) {
      programs_.emplace_back(lay_out(*entry.graph, /*is_fused=*/false)).gradients = entry.gradients;
    }
  }

  Function function(const Module& self, std::optional<std::string_view> name) override {
    for (const auto& [entry, program] : llvm::zip(variant_.entries, programs_)) {
      if (!name || entry.signature.name == *name) {
        const bool has_state = program.inputs.size() > entry.signature.parameters.size();
        return RuntimeAccess::make<Function>(self, executor_, entry.signature, program,
                                             has_state ? &variant_.state : nullptr, entry.ranges);
      }
    }
    fail(ErrorKind::Input, "{} has no function '{}'; it has {}", file_->name, *name,
         llvm::join(function_names(), ", "));
  }

  std::vector<std::string> function_names() const override {
    const auto written = llvm::make_first_range(file_->directory.functions);
    std::vector<std::string> names(written.begin(), written.end());
    std::ranges::sort(names);
    return names;
  }

  std::map<std::string, std::string> extra_files() const override {
    return file_->directory.extra_files;
  }

 private:
  static const auto& answer(const auto& answers, const auto& question, std::string_view name) {
    const auto found = answers.find(question);
    if (found == answers.end()) {
      fail_uncovered(fmt::format("none of its examples ran {} in this way", name));
    }
    return found->second;
  }

  const ir::Function* decomposition(const Operator& op) const override {
    return composite_decomposition(op, Family::Dense);
  }
  const ir::Function* composite_decomposition(const Operator& op, Family family) const override {
    return answer(variant_.answers.decompositions, std::pair(&op, family), op.name);
  }
  const Derivative* derivative(const Operator& op) const override {
    const std::optional<Derivative>& found = answer(variant_.answers.derivatives, &op, op.name);
    return found ? &*found : nullptr;
  }
  std::vector<const ir::Function*> functions(std::string_view name) const override {
    return answer(variant_.answers.functions, name, name);
  }
  std::vector<std::string> members(std::string_view /*module*/) const override { return {}; }

  std::shared_ptr<const RegionPlan> find(const Region& region, Signature& signature,
                                         PlanRunner& runner, CallMode /*mode*/) override {
    const auto stored = variant_.regions.find(region.key);
    if (stored == variant_.regions.end()) {
      fail_uncovered("none of its examples reached this line");
    }
    const RegionPlan* nearest = nullptr;
    for (const StoredPlan& each : stored->second.plans) {
      if (each.plan->form == signature.form) {
        if (runner.bind(each.plan->plan, signature)) {
          return each.plan;
        }
        nearest = nearest == nullptr || each.plan->plan.sizes.fits(signature.dims) ? each.plan.get()
                                                                                   : nearest;
      }
    }
    std::string reason = "its examples had other dtypes, ranks or kinds of value here";
    if (nearest != nullptr) {
      runner.bind(nearest->plan, signature, &reason);
    }
    fail_uncovered(reason);
  }

  bool varies_in_length(const Region& region, std::size_t input, std::size_t /*length*/) override {
    const auto stored = variant_.regions.find(region.key);
    return stored != variant_.regions.end() &&
           llvm::is_contained(stored->second.varying_lists, input);
  }

  std::shared_ptr<File> file_;
  OperatorRegistry operators_;
  BuiltinTable builtins_;
  Environment environment_{operators_, builtins_, *this};
  PackedWeights weights_;
  std::vector<std::shared_ptr<void>> objects_;
  Variant variant_;
  std::deque<Program> programs_;
  Executor executor_;
};

}  // namespace

int usable_vector_bits([[maybe_unused]] int most) {
#ifdef __x86_64__
  const bool has_256 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                       __builtin_cpu_supports("bmi2");
  const bool has_512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
  const auto allows = [&](int bits) { return most == 0 || most >= bits; };
  return has_256 && has_512 && allows(512) ? 512 : has_256 && allows(256) ? 256 : 0;
#else
  return 0;
#endif
}

Module load_module(const std::shared_ptr<File>& file, const Options& options) {
  if (!file->has_current_plans() || options.backend != Backend::CPU) {
    fail(ErrorKind::Unsupported,
         "cannot load '{}': its code is for {}; the full library can compile it again", file->name,
         options.backend != Backend::CPU ? "the CPU" : "another release");
  }
  const int usable = usable_vector_bits(options.max_vector_bits);
  for (const auto& [vector_bits, blob] : llvm::reverse(file->directory.variants)) {
    if (vector_bits <= usable) {
      return RuntimeAccess::make<Module, BundledModule>(file, blob, vector_bits, options);
    }
  }
  fail(ErrorKind::Unsupported, "cannot load '{}': its code needs an x86-64 processor with AVX2",
       file->name);
}

}  // namespace taper::bundle
