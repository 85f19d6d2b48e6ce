# Every board and pipeline is laid over this file.
version: 1
clock: 500 MHz
memory: {mode: shared-sram}
passes: []
scheduler: greedy
performance: {guide: analytic, judge: timeline}
