// The static arrays of the C sources, and where each model's tensors and base addresses lie.
#pragma once

#include "firmware.hpp"

namespace carina::firmware {

struct Array {
    std::string key; ///< "arena", "state", "bank_tcm": the end of its names.
    int64_t size_bytes = 0;
    Memory memory = Memory::Arena;
};

class Memories {
public:
    /// Throws `Error` if two banks' names are one in C.
    explicit Memories(const Sources& sources);

    /// Those that are not empty. Each is as large as the model that needs most of it.
    [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
    [[nodiscard]] std::string name_of(std::string_view key) const;
    /// Where the model's resident parts start in their array.
    [[nodiscard]] int64_t resident_offset(const Model& model) const;
    /// The start of one of the model's writable regions, or with 0 of the arena, in C. Separate
    /// inputs and outputs are the variables `inputs` and `outputs`.
    [[nodiscard]] std::string start_of(const Model& model, int region) const;
    /// The address of a planned tensor, in the same terms.
    [[nodiscard]] std::string address_of(const Model& model, const Tensor& tensor) const;

private:
    void require(const std::string& key, int64_t size_bytes, Memory memory);

    const Sources& sources_;
    std::vector<Array> arrays_;
};

/// Whether the firmware gives the model's inputs and outputs their addresses.
inline bool has_separate_io(const Model& model) {
    return model.memory().region_for(RegionUse::Inputs) != 0;
}

std::string invoke_parameters(const Model& model);
std::string c_header(const Sources& sources, const Memories& memories);

} // namespace carina::firmware
