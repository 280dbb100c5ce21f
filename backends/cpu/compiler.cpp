#include "backends/cpu/compiler.h"

#include <algorithm>
#include <utility>

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include "backends/cpu/code_key.h"
#include "backends/cpu/emit.h"
#include "backends/cpu/llvm_work.h"
#include "backends/cpu/loader.h"
#include "core/error.h"
#include "core/thread_pool.h"

namespace taper::cpu {
namespace {

// Each keeps a target machine, of a megabyte or so.
constexpr int max_compiling_threads = 8;

struct Compilation {
  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::LLVMContext context;
  llvm::Module module{"taper", context};
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream{bytes};
  llvm::legacy::PassManager passes;

  // The emitter has vectorised and hoisted already, so a longer pipeline would only cost time.
  void run_passes(Compiler::Output output) {
    using enum Compiler::Output;
    // Without the target's costs, LLVM would expand each masked load into a branch for each lane.
    passes.add(llvm::createTargetTransformInfoWrapperPass(machine->getTargetIRAnalysis()));
    passes.add(llvm::createPromoteMemoryToRegisterPass());
    passes.add(llvm::createEarlyCSEPass());
    if (output != LLVM) {
      machine->addPassesToEmitFile(passes, stream, nullptr,
                                   output == Object ? llvm::CodeGenFileType::ObjectFile
                                                    : llvm::CodeGenFileType::AssemblyFile);
    }
    passes.run(module);
    if (output == LLVM) {
      module.print(stream, nullptr);
    }
  }
};

}  // namespace

Compiler::Compiler(Target target, CompileGate& gate, std::shared_ptr<KernelCache> cache)
    : target_(std::move(target)),
      key_start_(fmt::format("{} {:x} ", target_.cpu, llvm::xxh3_64bits(target_.features))),
      gate_(gate),
      cache_(cache ? std::move(cache) : std::make_shared<KernelCache>()) {}

Compiler::~Compiler() = default;

std::unique_ptr<llvm::TargetMachine> Compiler::borrow_machine() {
  if (const std::scoped_lock lock(mutex_); !idle_machines_.empty()) {
    std::unique_ptr<llvm::TargetMachine> machine = std::move(idle_machines_.back());
    idle_machines_.pop_back();
    return machine;
  }

  static const bool is_ready =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* target =
      is_ready ? llvm::TargetRegistry::lookupTarget(triple, problem) : nullptr;
  if (target == nullptr) {
    fail(ErrorKind::Unsupported, "LLVM cannot compile for {}: {}", triple, problem);
  }

  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;  // The user's a * b + c rounds twice.
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, target_.cpu, target_.features, options, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

std::string Compiler::compile(llvm::ArrayRef<ScheduledKernel> kernels, Output output) {
  auto [bytes, machine] = with_llvm(std::make_unique<Compilation>(), [&](Compilation& job) {
    job.machine = borrow_machine();
    job.context.setDiscardValueNames(output != Output::LLVM);
    job.module.setTargetTriple(job.machine->getTargetTriple().str());
    job.module.setDataLayout(job.machine->createDataLayout());
    for (const auto [index, each] : llvm::enumerate(kernels)) {
      emit_kernel(job.module, each.kernel, each.schedule, target_)
          .setName("kernel" + llvm::Twine(index));
    }
    job.run_passes(output);
    return std::pair(std::string(job.bytes), std::move(job.machine));
  });

  const std::scoped_lock lock(mutex_);
  idle_machines_.push_back(std::move(machine));
  return std::move(bytes);
}

LoadedCode KernelCache::find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = codes_.find(key);
  return found == codes_.end() ? LoadedCode() : found->second;
}

LoadedCode KernelCache::insert(const std::string& key, const LoadedCode& code, std::size_t most) {
  const std::scoped_lock lock(mutex_);
  if (codes_.size() >= most) {
    std::erase_if(codes_, [](const auto& entry) { return entry.second.memory.use_count() == 1; });
  }
  return codes_.try_emplace(key, code).first->second;
}

std::vector<LoadedCode> Compiler::load(llvm::ArrayRef<ScheduledKernel> kernels, int threads) {
  struct Missing {
    const ScheduledKernel* source;
    const std::string* key;
    LoadedCode* code;
  };
  std::unordered_map<std::string, LoadedCode> distinct;
  std::vector<const LoadedCode*> codes;
  std::vector<Missing> missing;
  for (const ScheduledKernel& each : kernels) {
    const auto [entry, is_new] =
        distinct.try_emplace(key_start_ + code_key(each.kernel, each.schedule));
    auto& [key, code] = *entry;
    codes.push_back(&code);
    if (is_new) {
      code = cache_->find(key);
    }
    if (is_new && code.function == nullptr) {
      missing.push_back({&each, &key, &code});
    }
  }

  // The largest go first, so that the threads finish together.
  std::ranges::stable_sort(missing, std::greater(),
                           [](const Missing& job) { return job.key->size(); });
  parallel_for(std::ssize(missing), std::min(threads, max_compiling_threads), [&](auto index) {
    const auto [source, key, code] = missing[index];
    const std::string object =
        gate_.pass(*key, [&] { return compile(*missing[index].source, Output::Object); });
    *code = cache_->insert(
        *key, target_.is_for_bundle ? load_image(image_of(object)) : load_object(object),
        gate_.max_kernels);
  });

  std::vector<LoadedCode> result;
  std::ranges::transform(codes, std::back_inserter(result), [](const auto* code) { return *code; });
  return result;
}

}  // namespace taper::cpu
