#include "pipeline/exports.hpp"

#include "pipeline/components.hpp"

#include <filesystem>

namespace carina {
namespace {

namespace fs = std::filesystem;

/// A chip's simulator, which can also run the CPU's operators.
class WholeSimulator final : public Simulator {
public:
    WholeSimulator(std::unique_ptr<Simulator> chip, const Inference& infer)
        : chip_(std::move(chip)), infer_(infer) {}

    void run(const Call& call, std::span<uint8_t> arena) const override { chip_->run(call, arena); }
    [[nodiscard]] std::vector<std::vector<int32_t>>
    run_observed(const Call& call, std::span<uint8_t> arena) const override {
        return chip_->run_observed(call, arena);
    }
    [[nodiscard]] std::vector<ChannelConstants>
    read_constants(const Call& call, std::span<uint8_t> arena) const override {
        return chip_->read_constants(call, arena);
    }
    [[nodiscard]] std::vector<JobStores>
    follow_stores(const Call& call, std::span<const int32_t> layers) const override {
        return chip_->follow_stores(call, layers);
    }
    [[nodiscard]] std::vector<Bytes> infer(const Bytes& file,
                                           const std::vector<Bytes>& inputs) const override {
        return infer_ ? infer_(file, inputs) : std::vector<Bytes>();
    }

private:
    std::unique_ptr<Simulator> chip_;
    const Inference& infer_;
};

} // namespace

std::string path_for_model(const std::string& path, const std::string& model_name) {
    return fs::path(path).replace_extension(model_name + fs::path(path).extension().string());
}

std::vector<FileToWrite> run_export(std::span<const Compilation> compilations,
                                    const Pipeline& pipeline, const Export& request,
                                    const Inference& infer) {
    const Target& target = compilations.front().target;
    const auto exporter = request.exporter.make<Exporter>(target);
    const WholeSimulator simulator(
        pipeline.find(Kind::Simulator, target.chip.family).make<Simulator>(), infer);
    const bool several = compilations.size() > 1;
    std::vector<FileToWrite> files;
    const auto add = [&](const std::string& own_path, auto&& work) {
        for (const OutputFile& file : request.exporter.guard("exporting", work)) {
            files.push_back(
                {file.name.empty() ? own_path : (fs::path(request.output) / file.name).string(),
                 file.contents});
        }
    };
    for (const Compilation& each : compilations) {
        require_regions(request.exporter, *exporter, each.target.memory);
    }
    if (several && exporter->understands(Feature::SeveralModels)) {
        add(request.output, [&] { return exporter->run_all(compilations, simulator); });
        return files;
    }
    for (const Compilation& each : compilations) {
        add(several ? path_for_model(request.output, each.model_name) : request.output,
            [&] { return exporter->run(each, simulator); });
    }
    return files;
}

} // namespace carina
