// The hardware's upscaling by 2, which both resizes use.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// Each pixel repeated `factor` times on both axes; `factor` is a power of two.
inline View emit_enlargement(Builder& builder, View input, int factor) {
    for (; factor > 1; factor /= 2) {
        const Shape4 from = input.shape;
        const View doubled =
            builder.temporary(input.type, {from.n, 2 * from.h, 2 * from.w, from.c});
        emit_window(builder, TaskKind::AveragePool, {.upscale = Upscale::Nearest}, input, doubled,
                    {});
        input = doubled;
    }
    return input;
}

} // namespace carina::ethos_u
