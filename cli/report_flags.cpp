#include "cli/report_flags.hpp"

#include "host/files.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "study/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina::cli {

std::vector<Flag> with_report_flags(std::vector<Flag> flags) {
    flags.insert(flags.end(),
                 {{"--format", "FORMAT", "Print a table (the default), csv, json or html."},
                  {"--json", "", "Short for --format json."},
                  {"--csv", "", "Short for --format csv."},
                  {"-o,--report,--output", "FILE", "Also write a .txt, .csv, .json or .html file.",
                   Count::Repeated}});
    return flags;
}

ReportOutput::ReportOutput(const Arguments& arguments) : quiet_(arguments.has("--quiet")) {
    const std::array given{arguments.has("--format"), arguments.has("--json"),
                           arguments.has("--csv")};
    if (std::ranges::count(given, true) > 1) {
        throw Error("give one of --format, --json and --csv; --output writes further formats");
    }
    const std::string name = arguments.text("--format", given[1]   ? "json"
                                                        : given[2] ? "csv"
                                                                   : "table");
    printed_ =
        static_cast<Format>(flag_value(name, "--format").choice({"table", "csv", "json", "html"}));
    const std::vector<std::string> extensions{".txt", ".csv", ".json", ".html"};
    for (const std::string& path : arguments.list("--output")) {
        const auto found = std::ranges::find(
            extensions, lower_case(std::filesystem::path(path).extension().string()));
        if (found == extensions.end()) {
            throw Error(fmt::format("--output {}: the extension names the format; use one of {}",
                                    path, listed(extensions)));
        }
        files_.emplace_back(path, static_cast<Format>(found - extensions.begin()));
    }
}

void ReportOutput::emit(const study::Report& report, const std::string& csv_table,
                        const std::function<std::string()>& page) const {
    const auto text = [&](Format format) {
        switch (format) {
        case Format::Csv:
            return csv_of(*std::ranges::find(report.tables, csv_table, &study::Table::key));
        case Format::Json: return json_of(report);
        case Format::Html: return page();
        case Format::Table: break;
        }
        return text_of(report);
    };
    // Printed first, so that a file that cannot be written does not lose the results.
    if (!quiet_ || files_.empty()) {
        fmt::print("{}", text(printed_));
    }
    std::vector<FileToWrite> files;
    for (const auto& [path, format] : files_) {
        files.push_back({path, bytes_of(text(format))});
    }
    write_files(files);
    for (const FileToWrite& file : files) {
        log::info("wrote " + file.path);
    }
}

} // namespace carina::cli
