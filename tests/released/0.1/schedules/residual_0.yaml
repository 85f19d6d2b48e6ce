# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: residual
fingerprint: crc-405bb7b7
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
  - ["7.0"]
  - ["8.0"]
  - ["8.1"]
  - ["8.2"]
  - ["8.3"]
  - ["8.4"]
  - ["8.5"]
  - ["8.6"]
  - ["8.7"]
  - ["8.8"]
  - ["8.9"]
  - ["8.10"]
  - ["8.11"]
  - ["8.12"]
  - ["8.13"]
  - ["8.14"]
  - ["8.15"]
  - ["8.16"]
  - ["8.17"]
  - ["8.18"]
  - ["8.19"]
  - ["8.20"]
  - ["8.21"]
  - ["8.22"]
  - ["8.23"]
  - ["8.24"]
  - ["8.25"]
tasks:
  "0.0": # convolution to 16x15x16
    block: {height: 16, width: 4, depth: 16, order: 1}
  "1.0": # convolution to 16x15x48
    block: {height: 4, width: 16, depth: 16}
  "2.0": # depthwise to 16x15x48
    block: {height: 8, width: 8, depth: 16}
  "3.0": # convolution to 16x15x16
    block: {height: 4, width: 16, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 26880}
  "4.0": # add to 16x15x16
    block: {height: 3, width: 16, depth: 16}
  "5.0": # convolution to 16x15x64
    block: {height: 3, width: 16, depth: 32}
    loads:
      - {role: weights, mode: staged, start: {task: "4.0", step: 0}, offset: 23040}
  "6.0": # average-pool to 1x1x64
    block: {height: 1, width: 2, depth: 16}
  "7.0": # convolution to 1x1x10
    block: {height: 1, width: 2, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "4.0", step: 0}, offset: 24848}
  "8.0": # max-pool to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.1": # subtract to 1x1x10
    block: {height: 1, width: 2, depth: 16}
  "8.2": # multiply to 1x1x10
    block: {height: 1, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 25664}
  "8.3": # reduce-sum to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.4": # count-leading-zeros to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.5": # shift-left to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 25680}
  "8.6": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.7": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 25696}
  "8.8": # add to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 25712}
  "8.9": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.10": # subtract to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 25728}
  "8.11": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.12": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 112}
  "8.13": # add to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.14": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.15": # subtract to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 128}
  "8.16": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.17": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 144}
  "8.18": # add to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.19": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.20": # subtract to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 160}
  "8.21": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.22": # multiply to 1x1x1
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "5.0", step: 0}, offset: 176}
  "8.23": # add to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "8.24": # multiply to 1x1x10
    block: {height: 1, width: 2, depth: 16}
  "8.25": # multiply to 1x1x10
    block: {height: 1, width: 2, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 3840}
  t3: {memory: arena, layout: bricks, offset: 0}
  t6: {memory: arena, layout: bricks, offset: 3840}
  t9: {memory: arena, layout: bricks, offset: 15360}
  t12: {memory: arena, layout: bricks, offset: 3840}
  t13: {memory: arena, layout: bricks}
  t16: {memory: arena, layout: bricks, offset: 7680}
  t18: {memory: arena, layout: bricks, offset: 0}
  t21: {memory: arena, layout: dense, offset: 64}
  t22: {memory: arena, layout: dense, offset: 48}
  t22#10: {memory: arena, layout: dense, offset: 48}
  t22#11: {memory: arena, layout: dense, offset: 0}
  t22#12: {layout: dense}
  t22#13: {memory: arena, layout: dense, offset: 64}
  t22#14: {memory: arena, layout: dense, offset: 48}
  t22#15: {memory: arena, layout: dense, offset: 64}
  t22#16: {layout: dense}
  t22#17: {memory: arena, layout: dense}
  t22#18: {memory: arena, layout: dense}
  t22#19: {layout: dense}
  t22#20: {memory: arena, layout: dense, offset: 96}
  t22#21: {memory: arena, layout: dense}
  t22#22: {memory: arena, layout: dense, offset: 80}
  t22#23: {memory: arena, layout: dense}
  t22#24: {memory: arena, layout: dense}
  t22#25: {memory: arena, layout: dense}
  t22#26: {memory: arena, layout: dense}
  t22#27: {memory: arena, layout: dense, offset: 96}
  t22#28: {memory: arena, layout: dense}
  t22#29: {memory: arena, layout: dense}
  t22#30: {memory: arena, layout: dense}
  t22#31: {memory: arena, layout: dense}
  t22#32: {memory: arena, layout: dense}
  t22#33: {memory: arena, layout: dense}
  t22#34: {memory: arena, layout: dense}
  t22#35: {memory: arena, layout: dense}
  t22#36: {memory: arena, layout: dense}
  t22#37: {memory: arena, layout: dense}
