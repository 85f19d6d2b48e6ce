version: 1
extends: size.yaml
description: Every key of a pipeline, none at its default
passes: [quantised-io, fold-constants, fold-dilations, fold-permutations, sink-transposes]
architecture: {macs: 256, exact: true, cpu_operators: [SOFTMAX]}
memory: {mode: sram-only, sram_size: 1 MB, sram_budget: 384 KiB, keep_inputs: true, cpu_alignment: 64}
scheduler:
  use: cascade
  goal: speed
  tight_rings: false
  dense_rings: false
  choose_layouts: false
  search_stripes: false
  resident_weights: false
  prefetch_far: false
  overwrite_rows: false
  stream_forks: false
  reorder: false
performance: {guide: roofline, judge: analytic}
encoder: {payload: cop2, block_dependency: none, max_block_dependency: 1}
exporters:
  cpp: {name: frozen}
  json: {}
  html: {}
