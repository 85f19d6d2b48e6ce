#include "format_tosa/read.hpp"

#include <carina/format.hpp>
#include <carina/plugin.hpp>

namespace carina::tosa {
namespace {

class TosaFormat final : public ModelFormat {
public:
    [[nodiscard]] bool recognises(const Bytes& file) const override { return is_tosa(file); }
    [[nodiscard]] Graph read(const Bytes& file,
                             const std::vector<InputShape>& input_shapes) const override {
        if (!input_shapes.empty()) {
            throw Error("a TOSA graph has no free axes for --input-shape to fix; export it again "
                        "with an example input of that shape");
        }
        return read_tosa(file);
    }
    [[nodiscard]] std::vector<std::string> passes() const override {
        // Shuffles are channels-first at first, so transposes must sink before they can be folded.
        return {"fuse-rescales", "fold-constants", "share-operators", "sink-transposes"};
    }
    [[nodiscard]] std::string output_format() const override { return "npz"; }
};

} // namespace
} // namespace carina::tosa

CARINA_PLUGIN("format_tosa", CARINA_VERSION, registry) {
    registry.add<carina::ModelFormat, carina::tosa::TosaFormat>(
        "tosa", "Integer TOSA 1.x graphs, as ExecuTorch writes them.");
}
