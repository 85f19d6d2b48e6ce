// Run by the build as `carina_indexer INDEX PLUGIN...`: writes the index of shipped components.
#include "host/catalogue.hpp"
#include "host/files.hpp"
#include "host/log.hpp"

int main(int argc, char** argv) {
    using namespace carina;
    try {
        write_files({{argv[1], bytes_of(index_text({argv + 2, argv + argc}))}});
        return 0;
    } catch (const Error& error) {
        log::error(error.what());
        return 1;
    }
}
