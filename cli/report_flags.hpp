// The flags that choose how a study's report is printed and saved.
#pragma once

#include "cli/command.hpp"
#include "study/table.hpp"

#include <functional>

namespace carina::cli {

/// `flags`, then --format, --json, --csv and --output.
std::vector<Flag> with_report_flags(std::vector<Flag> flags);

/// What those flags ask for. It is made before the work, so that a mistake costs no time.
class ReportOutput {
public:
    explicit ReportOutput(const Arguments& arguments);

    /// CSV holds one table: that with the key `csv_table`.
    void emit(const study::Report& report, const std::string& csv_table,
              const std::function<std::string()>& page) const;

private:
    enum class Format : uint8_t { Table, Csv, Json, Html };

    Format printed_ = Format::Table;
    bool quiet_ = false;
    std::vector<std::pair<std::string, Format>> files_;
};

} // namespace carina::cli
