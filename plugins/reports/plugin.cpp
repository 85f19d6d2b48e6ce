#include "reports.hpp"

#include <carina/plugin.hpp>

namespace carina::reporting {
namespace {

template <std::string (*write)(const Compilation&)> class Report : public Exporter {
public:
    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& /*simulator*/) const override {
        const std::string text = write(compilation);
        return {{"", Bytes({text.begin(), text.end()})}};
    }
    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions;
    }
};

} // namespace
} // namespace carina::reporting

CARINA_PLUGIN("reports", CARINA_VERSION, registry) {
    using namespace carina::reporting;
    registry.add<carina::Exporter, Report<json_report>>(
        "json", "A report for scripts: memory, time, layers and CPU operators.");
    registry.add<carina::Exporter, Report<html_report>>(
        "html", "One page with the memory map, the timeline and a table of layers.");
}
