# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: attention
fingerprint: crc-9744dd7a
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["3.0"]
  - ["3.1"]
  - ["3.2"]
  - ["3.3"]
  - ["3.4"]
  - ["3.5"]
  - ["3.6"]
  - ["4.0"]
  - ["4.1"]
  - ["4.2"]
  - ["4.3"]
  - ["4.4"]
  - ["4.5"]
  - ["4.6"]
  - ["4.7"]
  - ["4.8"]
  - ["4.9"]
  - ["4.10"]
  - ["4.11"]
  - ["4.12"]
  - ["4.13"]
  - ["4.14"]
  - ["4.15"]
  - ["4.16"]
  - ["4.17"]
  - ["4.18"]
  - ["4.19"]
  - ["4.20"]
  - ["4.21"]
  - ["4.22"]
  - ["4.23"]
  - ["4.24"]
  - ["4.25"]
  - ["2.0"]
  - ["5.0"]
  - ["5.1"]
  - ["5.2"]
  - ["5.3"]
  - ["5.4"]
  - ["5.5"]
  - ["5.6"]
  - ["5.7"]
tasks:
  "0.0": # convolution to 6x4x16
    block: {height: 6, width: 4, depth: 16}
  "1.0": # convolution to 6x4x16
    block: {height: 6, width: 4, depth: 16}
  "2.0": # convolution to 6x4x16
    block: {height: 4, width: 4, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.1", step: 0}, offset: 4752}
  "3.0": # maximum to 8x24x16
    block: {height: 4, width: 6, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 384}
  "3.1": # multiply to 8x24x16
    block: {height: 2, width: 6, depth: 16}
  "3.2": # reduce-sum to 8x24x1
    block: {height: 2, width: 24, depth: 8}
  "3.3": # multiply to 8x24x16
    block: {height: 2, width: 6, depth: 16}
  "3.4": # reduce-sum to 8x24x1
    block: {height: 2, width: 24, depth: 8}
  "3.5": # multiply to 8x24x16
    block: {height: 2, width: 6, depth: 16}
  "3.6": # reduce-sum to 8x24x1
    block: {height: 2, width: 24, depth: 8}
  "4.0": # max-pool to 24x1x1
    block: {height: 4, width: 2, depth: 8}
  "4.1": # subtract to 3x8x24
    block: {height: 2, width: 4, depth: 24}
  "4.2": # multiply to 3x8x24
    block: {height: 2, width: 4, depth: 24}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6144}
  "4.3": # reduce-sum to 3x8x1
    block: {height: 2, width: 4, depth: 8}
  "4.4": # count-leading-zeros to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.5": # shift-left to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6160}
  "4.6": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.7": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6176}
  "4.8": # add to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6192}
  "4.9": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.10": # subtract to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6208}
  "4.11": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.12": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.6", step: 0}, offset: 6224}
  "4.13": # add to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.14": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.15": # subtract to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 6240}
  "4.16": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.17": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 4704}
  "4.18": # add to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.19": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.20": # subtract to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 4720}
  "4.21": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.22": # multiply to 3x1x8
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 4736}
  "4.23": # add to 3x1x8
    block: {height: 2, width: 2, depth: 8}
  "4.24": # multiply to 3x8x24
    block: {height: 2, width: 4, depth: 24}
  "4.25": # multiply to 3x8x24
    block: {height: 2, width: 4, depth: 24}
  "5.0": # convolution to 1x2x192
    block: {height: 2, width: 2, depth: 48, order: 1}
  "5.1": # maximum to 8x16x24
    block: {height: 8, width: 4, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "4.2", step: 0}, offset: 5200}
  "5.2": # multiply to 8x16x24
    block: {height: 2, width: 8, depth: 16}
  "5.3": # reduce-sum to 8x16x1
    block: {height: 2, width: 16, depth: 8}
  "5.4": # multiply to 8x16x24
    block: {height: 2, width: 8, depth: 16}
  "5.5": # reduce-sum to 8x16x1
    block: {height: 2, width: 16, depth: 8}
  "5.6": # multiply to 8x16x24
    block: {height: 2, width: 8, depth: 16}
  "5.7": # reduce-sum to 8x16x1
    block: {height: 2, width: 16, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 9792}
  t3: {memory: arena, layout: dense, offset: 10176}
  t6: {memory: arena, layout: dense, offset: 0}
  t9: {memory: arena, layout: dense, offset: 0}
  t10: {memory: arena, layout: dense, offset: 9216}
  t10#5: {memory: arena, layout: bricks, offset: 6144}
  t10#6: {layout: dense}
  t10#7: {memory: arena, layout: bricks, offset: 0}
  t10#8: {memory: arena, layout: bricks, offset: 0}
  t10#9: {memory: arena, layout: bricks, offset: 0}
  t11: {memory: arena, layout: dense, offset: 9216}
  t11#11: {memory: arena, layout: dense, offset: 2304}
  t11#12: {memory: arena, layout: dense, offset: 0}
  t11#13: {layout: dense}
  t11#14: {memory: arena, layout: dense, offset: 2304}
  t11#15: {memory: arena, layout: dense, offset: 4608}
  t11#16: {memory: arena, layout: dense, offset: 2304}
  t11#17: {layout: dense}
  t11#18: {memory: arena, layout: dense}
  t11#19: {memory: arena, layout: dense}
  t11#20: {layout: dense}
  t11#21: {memory: arena, layout: dense, offset: 2400}
  t11#22: {memory: arena, layout: dense}
  t11#23: {memory: arena, layout: dense, offset: 2496}
  t11#24: {memory: arena, layout: dense}
  t11#25: {memory: arena, layout: dense}
  t11#26: {memory: arena, layout: dense}
  t11#27: {memory: arena, layout: dense}
  t11#28: {memory: arena, layout: dense, offset: 2400}
  t11#29: {memory: arena, layout: dense}
  t11#30: {memory: arena, layout: dense}
  t11#31: {memory: arena, layout: dense}
  t11#32: {memory: arena, layout: dense}
  t11#33: {memory: arena, layout: dense}
  t11#34: {memory: arena, layout: dense}
  t11#35: {memory: arena, layout: dense}
  t11#36: {memory: arena, layout: dense}
  t11#37: {memory: arena, layout: dense}
  t11#38: {memory: arena, layout: dense}
  t12: {memory: arena, layout: dense, offset: 9792}
  t12#40: {memory: arena, layout: dense, offset: 384}
  t12#41: {memory: arena, layout: dense, offset: 6144}
  t12#42: {layout: dense}
  t12#43: {memory: arena, layout: dense, offset: 0}
  t12#44: {memory: arena, layout: dense, offset: 0}
  t12#45: {memory: arena, layout: dense, offset: 0}
