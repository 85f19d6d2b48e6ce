# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: attention
fingerprint: crc-da60c246
lowering: lean
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["3.0"]
  - ["3.1", "3.2"]
  - ["3.3", "3.4"]
  - ["3.5", "3.6"]
  - ["3.7", "3.8"]
  - ["3.9", "3.10"]
  - ["3.11", "3.12"]
  - ["3.13", "3.14"]
  - ["3.15", "3.16"]
  - ["3.17", "3.18"]
  - ["3.19", "3.20"]
  - ["3.21", "3.22"]
  - ["3.23", "3.24"]
  - ["4.0"]
  - ["4.1", "4.2", "4.3", "4.4", "4.5", "4.6", "4.7", "4.8", "4.9", "4.10", "4.11", "4.12", "4.13", "4.14", "4.15", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22", "4.23", "4.24", "4.25"]
  - ["2.0"]
  - ["5.0"]
  - ["5.1"]
  - ["5.2", "5.3"]
  - ["5.4", "5.5"]
  - ["5.6", "5.7"]
  - ["5.8", "5.9"]
  - ["5.10", "5.11"]
  - ["5.12", "5.13"]
  - ["5.14", "5.15"]
  - ["5.16", "5.17"]
  - ["5.18", "5.19"]
  - ["5.20", "5.21"]
  - ["5.22", "5.23"]
  - ["5.24", "5.25"]
tasks:
  "0.0": # convolution to 3x8x16
    block: {height: 3, width: 8, depth: 16}
  "1.0": # convolution to 3x8x16
    block: {height: 3, width: 2, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 384}
  "2.0": # convolution to 3x8x16
    block: {height: 3, width: 2, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.4", step: 2}, offset: 2112}
  "3.0": # max-pool to 3x8x16
    block: {height: 1, width: 4, depth: 16}
  "3.1": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.2": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.3": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.4": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.5": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.6": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.7": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.8": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.9": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.10": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.11": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.12": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.13": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.14": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.15": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.16": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.17": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.18": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.19": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.20": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.21": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.22": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "3.23": # multiply to 2x24x16
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 16}
  "3.24": # reduce-sum to 2x24x1
    stripe_rows: 1
    block: {height: 1, width: 6, depth: 8}
  "4.0": # max-pool to 24x1x1
    block: {height: 6, width: 1, depth: 8}
  "4.1": # subtract to 3x8x24
    stripe_rows: 1
    block: {height: 1, width: 2, depth: 16}
  "4.2": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 24}
  "4.3": # reduce-sum to 3x8x1
    stripe_rows: 1
    block: {height: 1, width: 2, depth: 8}
  "4.4": # count-leading-zeros to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.5": # shift-left to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.6": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.7": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.8": # add to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.9": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.10": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.11": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.12": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.13": # add to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.14": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.15": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.16": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.17": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.18": # add to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.19": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.20": # subtract to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.21": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.22": # multiply to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.23": # add to 3x1x8
    stripe_rows: 1
    block: {height: 1, width: 1, depth: 8}
  "4.24": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 1, width: 2, depth: 16}
  "4.25": # multiply to 3x8x24
    stripe_rows: 1
    block: {height: 1, width: 2, depth: 24}
  "5.0": # convolution to 1x2x192
    slice_depth: 32
    block: {height: 1, width: 2, depth: 16, order: 1}
    loads:
      - {role: scales, mode: staged, start: {task: "2.0", step: 0}, offset: 2560}
      - {role: weights, mode: staged, start: {task: "2.0", step: 0}, offset: 2880}
      - {role: weights, slice: 1, mode: staged, start: {task: "5.0", step: 0}, offset: 3008}
      - {role: weights, slice: 2, mode: staged, start: {task: "5.0", step: 1}, offset: 3136}
      - {role: weights, slice: 3, mode: staged, start: {task: "5.0", step: 2}, offset: 3264}
      - {role: weights, slice: 4, mode: staged, start: {task: "5.0", step: 3}, offset: 3392}
      - {role: weights, slice: 5, mode: staged, start: {task: "5.0", step: 4}, offset: 0}
  "5.1": # max-pool to 2x8x24
    block: {height: 1, width: 4, depth: 24}
  "5.2": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.3": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.4": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.5": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.6": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.7": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.8": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.9": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.10": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.11": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.12": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.13": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.14": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.15": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.16": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.17": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.18": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.19": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.20": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.21": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.22": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.23": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
  "5.24": # multiply to 2x16x24
    stripe_rows: 1
    block: {height: 1, width: 4, depth: 16}
  "5.25": # reduce-sum to 2x16x1
    stripe_rows: 1
    block: {height: 1, width: 8, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 960}
  t9: {memory: arena, layout: dense, offset: 1728}
  t10: {memory: arena, layout: dense, offset: 384}
  t10#4: {memory: arena, layout: dense, offset: 1344}
  t10#5: {memory: arena, layout: bricks, offset: 2112}
  t10#6: {memory: arena, layout: bricks, offset: 2112}
  t10#7: {memory: arena, layout: bricks, offset: 2112}
  t10#8: {memory: arena, layout: bricks, offset: 2112}
  t10#9: {memory: arena, layout: bricks, offset: 2112}
  t10#10: {memory: arena, layout: bricks, offset: 2112}
  t10#11: {memory: arena, layout: bricks, offset: 2112}
  t10#12: {memory: arena, layout: bricks, offset: 2112}
  t10#13: {memory: arena, layout: bricks, offset: 2112}
  t10#14: {memory: arena, layout: bricks, offset: 2112}
  t10#15: {memory: arena, layout: bricks, offset: 2112}
  t10#16: {memory: arena, layout: bricks, offset: 2112}
  t11: {memory: arena, layout: dense, offset: 384}
  t11#18: {memory: arena, layout: dense, offset: 3488}
  t11#19: {memory: arena, layout: dense, offset: 960}
  t11#20: {layout: dense}
  t11#21: {memory: arena, layout: dense, offset: 1952}
  t11#22: {memory: arena, layout: dense, offset: 1920}
  t11#23: {memory: arena, layout: dense, offset: 1728}
  t11#24: {layout: dense}
  t11#25: {memory: arena, layout: dense}
  t11#26: {memory: arena, layout: dense, offset: 1760}
  t11#27: {layout: dense}
  t11#28: {memory: arena, layout: dense, offset: 1856}
  t11#29: {memory: arena, layout: dense}
  t11#30: {memory: arena, layout: dense, offset: 1792}
  t11#31: {memory: arena, layout: dense}
  t11#32: {memory: arena, layout: dense}
  t11#33: {memory: arena, layout: dense}
  t11#34: {memory: arena, layout: dense}
  t11#35: {memory: arena, layout: dense, offset: 1824}
  t11#36: {memory: arena, layout: dense}
  t11#37: {memory: arena, layout: dense}
  t11#38: {memory: arena, layout: dense}
  t11#39: {memory: arena, layout: dense}
  t11#40: {memory: arena, layout: dense, offset: 1888}
  t11#41: {memory: arena, layout: dense}
  t11#42: {memory: arena, layout: dense}
  t11#43: {memory: arena, layout: dense}
  t11#44: {memory: arena, layout: dense}
  t11#45: {memory: arena, layout: dense, offset: 2720}
  t12: {memory: arena, layout: dense, offset: 0}
  t12#47: {memory: arena, layout: dense, offset: 960}
  t12#48: {memory: arena, layout: dense, offset: 1728}
  t12#49: {memory: arena, layout: dense, offset: 1728}
  t12#50: {memory: arena, layout: dense, offset: 1728}
  t12#51: {memory: arena, layout: dense, offset: 1728}
  t12#52: {memory: arena, layout: dense, offset: 1728}
  t12#53: {memory: arena, layout: dense, offset: 1728}
  t12#54: {memory: arena, layout: dense, offset: 1728}
  t12#55: {memory: arena, layout: dense, offset: 1728}
  t12#56: {memory: arena, layout: dense, offset: 1728}
  t12#57: {memory: arena, layout: dense, offset: 1728}
  t12#58: {memory: arena, layout: dense, offset: 1728}
  t12#59: {memory: arena, layout: dense, offset: 1728}
