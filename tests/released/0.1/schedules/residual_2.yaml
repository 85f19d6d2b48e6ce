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
    block: {height: 16, width: 2, depth: 16, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 3840}
  "1.0": # convolution to 16x15x48
    block: {height: 8, width: 16, depth: 16}
  "2.0": # depthwise to 16x15x48
    stripe_rows: 4
    block: {height: 4, width: 8, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 18960}
  "3.0": # convolution to 16x15x16
    block: {height: 4, width: 16, depth: 16}
  "4.0": # add to 16x15x16
    block: {height: 6, width: 4, depth: 16}
  "5.0": # convolution to 16x15x64
    block: {height: 8, width: 16, depth: 16}
  "6.0": # average-pool to 1x1x64
    block: {height: 2, width: 2, depth: 16}
  "7.0": # convolution to 1x1x10
    block: {height: 2, width: 2, depth: 16}
  "8.0": # max-pool to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.1": # subtract to 1x1x10
    block: {height: 2, width: 2, depth: 16}
  "8.2": # multiply to 1x1x10
    block: {height: 2, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 0}, offset: 19920}
  "8.3": # reduce-sum to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.4": # count-leading-zeros to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.5": # shift-left to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 0}, offset: 19936}
  "8.6": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.7": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 0}, offset: 19952}
  "8.8": # add to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 19200}
  "8.9": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.10": # subtract to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 19216}
  "8.11": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.12": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 19232}
  "8.13": # add to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.14": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.15": # subtract to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 19248}
  "8.16": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.17": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 19264}
  "8.18": # add to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.19": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.20": # subtract to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 19280}
  "8.21": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.22": # multiply to 1x1x1
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 19296}
  "8.23": # add to 1x1x1
    block: {height: 2, width: 2, depth: 8}
  "8.24": # multiply to 1x1x10
    block: {height: 2, width: 2, depth: 16}
  "8.25": # multiply to 1x1x10
    block: {height: 2, width: 2, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: cache, layout: bricks, offset: 0}
  t6: {memory: cache, layout: bricks, offset: 7440}
  t9: {memory: cache, layout: bricks, offset: 3840}
  t12: {memory: cache, layout: bricks, offset: 15360}
  t13: {memory: cache, layout: bricks}
  t16: {memory: cache, layout: bricks, offset: 0}
  t18: {memory: cache, layout: bricks, offset: 15360}
  t21: {memory: cache, layout: dense, offset: 48}
  t22: {memory: arena, layout: dense, offset: 0}
  t22#10: {memory: cache, layout: dense, offset: 64}
  t22#11: {memory: cache, layout: dense, offset: 0}
  t22#12: {layout: dense}
  t22#13: {memory: cache, layout: dense, offset: 64}
  t22#14: {memory: cache, layout: dense, offset: 48}
  t22#15: {memory: cache, layout: dense, offset: 64}
  t22#16: {layout: dense}
  t22#17: {memory: cache, layout: dense}
  t22#18: {memory: cache, layout: dense}
  t22#19: {layout: dense}
  t22#20: {memory: cache, layout: dense, offset: 96}
  t22#21: {memory: cache, layout: dense}
  t22#22: {memory: cache, layout: dense, offset: 80}
  t22#23: {memory: cache, layout: dense}
  t22#24: {memory: cache, layout: dense}
  t22#25: {memory: cache, layout: dense}
  t22#26: {memory: cache, layout: dense}
  t22#27: {memory: cache, layout: dense, offset: 96}
  t22#28: {memory: cache, layout: dense}
  t22#29: {memory: cache, layout: dense}
  t22#30: {memory: cache, layout: dense}
  t22#31: {memory: cache, layout: dense}
  t22#32: {memory: cache, layout: dense}
  t22#33: {memory: cache, layout: dense}
  t22#34: {memory: cache, layout: dense}
  t22#35: {memory: cache, layout: dense}
  t22#36: {memory: cache, layout: dense}
  t22#37: {memory: cache, layout: dense}
