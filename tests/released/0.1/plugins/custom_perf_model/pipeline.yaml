version: 1
plugins: [build/libcustom_perf_model.so]
performance:
  guide: {use: blocks, cycles_per_block: 40}
  judge: timeline
