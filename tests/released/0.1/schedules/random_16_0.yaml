# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_16
fingerprint: crc-c70ff906
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["1.0"]
  - ["1.1"]
  - ["2.0"]
  - ["2.1"]
  - ["3.0"]
  - ["3.1"]
  - ["3.2"]
  - ["3.3"]
  - ["3.4"]
  - ["3.5"]
  - ["3.6"]
  - ["3.7"]
  - ["3.8"]
  - ["3.9"]
  - ["3.10"]
  - ["3.11"]
  - ["3.12"]
  - ["3.13"]
  - ["3.14"]
  - ["3.15"]
  - ["3.16"]
  - ["3.17"]
  - ["3.18"]
  - ["3.19"]
  - ["3.20"]
  - ["3.21"]
  - ["3.22"]
  - ["3.23"]
  - ["3.24"]
  - ["3.25"]
tasks:
  "0.0": # max-pool to 4x8x48
    block: {height: 2, width: 4, depth: 16}
  "1.0": # maximum to 3x32x48
    block: {height: 4, width: 8, depth: 32}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 6144}
  "1.1": # add to 4x8x48
    block: {height: 2, width: 4, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 6240}
  "2.0": # max-pool to 12x1x32
    block: {height: 6, width: 2, depth: 16}
  "2.1": # max-pool to 12x1x1
    block: {height: 4, width: 2, depth: 8}
  "3.0": # max-pool to 3x1x1
    block: {height: 4, width: 2, depth: 8}
  "3.1": # subtract to 1x3x4
    block: {height: 2, width: 2, depth: 8}
  "3.2": # multiply to 1x3x4
    block: {height: 2, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 6256}
  "3.3": # reduce-sum to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.4": # count-leading-zeros to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.5": # shift-left to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 4992}
  "3.6": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.7": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 5008}
  "3.8": # add to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 5024}
  "3.9": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.10": # subtract to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 5040}
  "3.11": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.12": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 5056}
  "3.13": # add to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.14": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.15": # subtract to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 1}, offset: 5072}
  "3.16": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.17": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 1}, offset: 5088}
  "3.18": # add to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.19": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.20": # subtract to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 1}, offset: 5104}
  "3.21": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.22": # multiply to 1x3x1
    block: {height: 2, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 1}, offset: 5120}
  "3.23": # add to 1x3x1
    block: {height: 2, width: 4, depth: 8}
  "3.24": # multiply to 1x3x4
    block: {height: 2, width: 2, depth: 8}
  "3.25": # multiply to 1x3x4
    block: {height: 2, width: 4, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 4608}
  t1: {memory: arena, layout: dense}
  t2: {layout: dense}
  t3: {memory: arena, layout: dense}
  t3#4: {memory: arena, layout: dense, offset: 0}
  t3#5: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 4608}
  t5#7: {memory: arena, layout: dense, offset: 48}
  t6: {memory: arena, layout: dense, offset: 64}
  t6#9: {memory: arena, layout: dense, offset: 0}
  t6#10: {layout: dense}
  t6#11: {memory: arena, layout: dense, offset: 48}
  t6#12: {memory: arena, layout: dense, offset: 96}
  t6#13: {memory: arena, layout: dense, offset: 48}
  t6#14: {layout: dense}
  t6#15: {memory: arena, layout: dense}
  t6#16: {memory: arena, layout: dense}
  t6#17: {layout: dense}
  t6#18: {memory: arena, layout: dense, offset: 64}
  t6#19: {memory: arena, layout: dense}
  t6#20: {memory: arena, layout: dense, offset: 80}
  t6#21: {memory: arena, layout: dense}
  t6#22: {memory: arena, layout: dense}
  t6#23: {memory: arena, layout: dense}
  t6#24: {memory: arena, layout: dense}
  t6#25: {memory: arena, layout: dense, offset: 64}
  t6#26: {memory: arena, layout: dense}
  t6#27: {memory: arena, layout: dense}
  t6#28: {memory: arena, layout: dense}
  t6#29: {memory: arena, layout: dense}
  t6#30: {memory: arena, layout: dense}
  t6#31: {memory: arena, layout: dense}
  t6#32: {memory: arena, layout: dense}
  t6#33: {memory: arena, layout: dense}
  t6#34: {memory: arena, layout: dense}
  t6#35: {memory: arena, layout: dense}
  t8: {memory: arena, layout: dense, offset: 64}
