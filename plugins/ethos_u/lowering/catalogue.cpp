#include "ethos_u/lowering/catalogue.hpp"

namespace carina::ethos_u {

const Catalogue& catalogue() {
    static const Catalogue lowerings = [] {
        Catalogue all;
        return all;
    }();
    return lowerings;
}

} // namespace carina::ethos_u
