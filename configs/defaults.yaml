# Every board and pipeline is laid over this file.
version: 1
clock: 500 MHz
memory: {mode: shared-sram}
passes: [unpack-weights, unroll-loops, fold-constants, sink-dequantise, fold-dilations, fold-permutations,
         sink-transposes, resource-variables]
scheduler: cascade
performance: {guide: analytic, judge: timeline}
