# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_130
fingerprint: crc-400ff403
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["2.0"]
  - ["2.1"]
  - ["2.2"]
  - ["1.0"]
  - ["3.0"]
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
  - ["5.0"]
  - ["7.0"]
tasks:
  "0.0": # average-pool to 24x10x8
    block: {height: 6, width: 10, depth: 8}
  "1.0": # average-pool to 24x1x8
    block: {height: 6, width: 2, depth: 8}
  "2.0": # max-pool to 24x3x1
    block: {height: 6, width: 4, depth: 8}
  "2.1": # max-pool to 24x3x8
    block: {height: 6, width: 4, depth: 8}
  "2.2": # max-pool to 24x10x1
    block: {height: 4, width: 10, depth: 8}
  "3.0": # convolution to 12x4x8
    block: {height: 6, width: 4, depth: 8}
  "4.0": # max-pool to 60x1x1
    block: {height: 30, width: 2, depth: 8}
  "4.1": # subtract to 12x5x8
    block: {height: 12, width: 4, depth: 8}
  "4.2": # multiply to 12x5x8
    block: {height: 12, width: 4, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 3840}
  "4.3": # reduce-sum to 12x5x1
    block: {height: 6, width: 4, depth: 8}
  "4.4": # count-leading-zeros to 12x1x5
    block: {height: 6, width: 2, depth: 8}
  "4.5": # shift-left to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4080}
  "4.6": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.7": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4096}
  "4.8": # add to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4112}
  "4.9": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.10": # subtract to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 4128}
  "4.11": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.12": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.0", step: 0}, offset: 4144}
  "4.13": # add to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.14": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.15": # subtract to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.1", step: 0}, offset: 4160}
  "4.16": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.17": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.2", step: 0}, offset: 4176}
  "4.18": # add to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.19": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.20": # subtract to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.2", step: 0}, offset: 4192}
  "4.21": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.22": # multiply to 12x1x5
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 0}, offset: 4208}
  "4.23": # add to 12x1x5
    block: {height: 4, width: 2, depth: 8}
  "4.24": # multiply to 12x5x8
    block: {height: 12, width: 4, depth: 8}
  "4.25": # multiply to 12x5x8
    block: {height: 2, width: 6, depth: 8}
  "5.0": # depthwise to 12x5x8
    block: {height: 12, width: 6, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 4224}
  "7.0": # add to 4x30x4
    block: {height: 2, width: 16, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 4352}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 1344}
  t6: {memory: cache, layout: dense, offset: 0}
  t9: {memory: arena, layout: dense, offset: 960}
  t10: {memory: arena, layout: dense, offset: 0}
  t10#5: {memory: cache, layout: dense, offset: 1920}
  t10#6: {memory: cache, layout: dense, offset: 0}
  t10#7: {layout: dense}
  t10#8: {memory: cache, layout: dense, offset: 1920}
  t10#9: {memory: cache, layout: dense, offset: 3840}
  t10#10: {memory: cache, layout: dense, offset: 1920}
  t10#11: {layout: dense}
  t10#12: {memory: cache, layout: dense}
  t10#13: {memory: cache, layout: dense}
  t10#14: {layout: dense}
  t10#15: {memory: cache, layout: dense, offset: 2160}
  t10#16: {memory: cache, layout: dense}
  t10#17: {memory: cache, layout: dense, offset: 2400}
  t10#18: {memory: cache, layout: dense}
  t10#19: {memory: cache, layout: dense}
  t10#20: {memory: cache, layout: dense}
  t10#21: {memory: cache, layout: dense}
  t10#22: {memory: cache, layout: dense, offset: 2160}
  t10#23: {memory: cache, layout: dense}
  t10#24: {memory: cache, layout: dense}
  t10#25: {memory: cache, layout: dense}
  t10#26: {memory: cache, layout: dense}
  t10#27: {memory: cache, layout: dense}
  t10#28: {memory: cache, layout: dense}
  t10#29: {memory: cache, layout: dense}
  t10#30: {memory: cache, layout: dense}
  t10#31: {memory: cache, layout: dense}
  t10#32: {memory: cache, layout: dense}
  t19: {memory: cache, layout: dense, offset: 0}
  t22: {layout: dense}
  t23: {memory: arena, layout: dense, offset: 480}
