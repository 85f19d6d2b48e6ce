version: 1
plugins: [build/libevery_kind.so]
passes: [fold-constants, noting]
architecture: {use: borrowed}
scheduler: asking
performance: {guide: counting, judge: counting}
encoder: borrowed
exporters:
  sizes: {output: sizes.txt}
