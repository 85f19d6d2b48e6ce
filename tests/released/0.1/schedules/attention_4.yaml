# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: attention
fingerprint: crc-85e91368
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "3.6"]
  - ["4.0"]
  - ["4.1", "4.2", "4.3", "4.4", "4.5", "4.6", "4.7", "4.8", "4.9", "4.10", "4.11", "4.12", "4.13", "4.14", "4.15", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22", "4.23", "4.24", "4.25"]
  - ["2.0"]
  - ["5.0"]
  - ["5.1", "5.2", "5.3", "5.4", "5.5", "5.6", "5.7"]
tasks:
  "0.0": # convolution to 6x4x16
    block: {height: 6, width: 4, depth: 16}
  "1.0": # convolution to 6x4x16
    stripe_rows: 1
    block: {height: 2, width: 4, depth: 16}
  "2.0": # convolution to 6x4x16
    block: {height: 6, width: 4, depth: 16}
  "3.0": # maximum to 8x24x16
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 16}
  "3.1": # multiply to 8x24x16
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 16}
  "3.2": # reduce-sum to 8x24x1
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 8}
  "3.3": # multiply to 8x24x16
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 16}
  "3.4": # reduce-sum to 8x24x1
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 8}
  "3.5": # multiply to 8x24x16
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 16}
  "3.6": # reduce-sum to 8x24x1
    stripe_rows: 1
    block: {height: 2, width: 24, depth: 8}
  "4.0": # max-pool to 24x1x1
    block: {height: 24, width: 2, depth: 8}
  "4.1": # subtract to 3x8x24
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 24}
  "4.2": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 24}
  "4.3": # reduce-sum to 3x8x1
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 8}
  "4.4": # count-leading-zeros to 3x8x1
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 8}
  "4.5": # shift-left to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.6": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.7": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.8": # add to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.9": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.10": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.11": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.12": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.13": # add to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.14": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.15": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.16": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.17": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.18": # add to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.19": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.20": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.21": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.22": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.23": # add to 3x1x8
    stripe_rows: 1
    block: {height: 2, width: 2, depth: 8}
  "4.24": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 24}
  "4.25": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 2, width: 8, depth: 24}
  "5.0": # convolution to 1x2x192
    block: {height: 2, width: 2, depth: 96, order: 1}
  "5.1": # maximum to 8x16x24
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 24}
  "5.2": # multiply to 8x16x24
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 24}
  "5.3": # reduce-sum to 8x16x1
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 8}
  "5.4": # multiply to 8x16x24
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 24}
  "5.5": # reduce-sum to 8x16x1
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 8}
  "5.6": # multiply to 8x16x24
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 24}
  "5.7": # reduce-sum to 8x16x1
    stripe_rows: 1
    block: {height: 2, width: 16, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 848}
  t6: {memory: arena, layout: dense, offset: 1232}
  t9: {memory: arena, layout: dense, offset: 960}
  t10: {memory: arena, layout: dense, offset: 384}
  t10#5: {memory: arena, layout: bricks, offset: 1616}
  t10#6: {layout: dense}
  t10#7: {memory: arena, layout: dense, offset: 2000}
  t10#8: {memory: arena, layout: dense, offset: 2768}
  t10#9: {memory: arena, layout: dense, offset: 3536}
  t11: {memory: arena, layout: dense, offset: 384}
  t11#11: {memory: arena, layout: dense, offset: 3744}
  t11#12: {memory: arena, layout: dense, offset: 960}
  t11#13: {layout: dense}
  t11#14: {memory: arena, layout: dense, offset: 2976}
  t11#15: {memory: arena, layout: dense, offset: 1920}
  t11#16: {memory: arena, layout: dense, offset: 1728}
  t11#17: {layout: dense}
  t11#18: {memory: arena, layout: dense}
  t11#19: {memory: arena, layout: dense, offset: 1760}
  t11#20: {layout: dense}
  t11#21: {memory: arena, layout: dense, offset: 1856}
  t11#22: {memory: arena, layout: dense}
  t11#23: {memory: arena, layout: dense, offset: 1792}
  t11#24: {memory: arena, layout: dense}
  t11#25: {memory: arena, layout: dense}
  t11#26: {memory: arena, layout: dense}
  t11#27: {memory: arena, layout: dense}
  t11#28: {memory: arena, layout: dense, offset: 1824}
  t11#29: {memory: arena, layout: dense}
  t11#30: {memory: arena, layout: dense}
  t11#31: {memory: arena, layout: dense}
  t11#32: {memory: arena, layout: dense}
  t11#33: {memory: arena, layout: dense, offset: 1888}
  t11#34: {memory: arena, layout: dense}
  t11#35: {memory: arena, layout: dense}
  t11#36: {memory: arena, layout: dense}
  t11#37: {memory: arena, layout: dense}
  t11#38: {memory: arena, layout: bricks, offset: 1952}
  t12: {memory: arena, layout: dense, offset: 0}
  t12#40: {memory: arena, layout: dense, offset: 3776}
  t12#41: {memory: arena, layout: bricks, offset: 960}
  t12#42: {layout: dense}
  t12#43: {memory: arena, layout: dense, offset: 1472}
  t12#44: {memory: arena, layout: dense, offset: 2240}
  t12#45: {memory: arena, layout: dense, offset: 3008}
