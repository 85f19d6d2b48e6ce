# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: recurrent
fingerprint: crc-14e43fa1
lowering: lean
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["0.3"]
  - ["0.4"]
  - ["0.5"]
  - ["0.6"]
  - ["0.7"]
  - ["0.8"]
  - ["0.9"]
  - ["0.10"]
  - ["0.11"]
  - ["0.12"]
  - ["0.13"]
  - ["0.14"]
  - ["0.15"]
  - ["0.16"]
  - ["0.17"]
  - ["0.18"]
  - ["0.19"]
  - ["0.20"]
  - ["0.21"]
  - ["0.22"]
  - ["0.23"]
  - ["0.24"]
  - ["0.25"]
  - ["0.26"]
  - ["0.27"]
  - ["0.28"]
  - ["0.29"]
  - ["0.30"]
  - ["0.31"]
  - ["0.32"]
  - ["0.33"]
  - ["0.34"]
  - ["0.35"]
  - ["0.36"]
  - ["0.37"]
  - ["0.38"]
  - ["0.39"]
  - ["0.40"]
  - ["0.41"]
  - ["0.42"]
  - ["2.0"]
  - ["2.1"]
  - ["2.2"]
  - ["2.3"]
  - ["2.4"]
  - ["2.5"]
  - ["2.6"]
  - ["2.7"]
tasks:
  "0.0": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.1": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.2": # add to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.3": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.4": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.5": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.6": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.7": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.8": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.9": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.10": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.11": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.12": # average-pool to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.13": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.14": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.15": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.16": # add to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.17": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.18": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.19": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.20": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.21": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.22": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.23": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.24": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.25": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.26": # average-pool to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.27": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.28": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.29": # convolution to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.30": # add to 1x1x16
    block: {height: 1, width: 1, depth: 16}
  "0.31": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.32": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.33": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.34": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.35": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.36": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.37": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.38": # convolution to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.39": # add to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.40": # average-pool to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.41": # multiply to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "0.42": # max-pool to 1x1x8
    block: {height: 1, width: 1, depth: 8}
  "2.0": # convolution to 1x1x6
    block: {height: 1, width: 1, depth: 8}
  "2.1": # max-pool to 3x2x3
    block: {height: 2, width: 1, depth: 8}
  "2.2": # max-pool to 3x2x3
    block: {height: 2, width: 1, depth: 8}
  "2.3": # max-pool to 3x2x1
    block: {height: 2, width: 1, depth: 8}
  "2.4": # multiply to 3x2x4
    block: {height: 2, width: 2, depth: 8}
  "2.5": # max-pool to 3x2x4
    block: {height: 1, width: 2, depth: 8}
  "2.6": # reduce-sum to 3x2x1
    stripe_rows: 1
    block: {height: 1, width: 2, depth: 8}
  "2.7": # multiply to 1x1x6
    block: {height: 1, width: 1, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 80}
  t15: {memory: arena, layout: dense, offset: 144}
  t2: {memory: arena, layout: dense, offset: 192}
  t1: {memory: arena, layout: dense, offset: 208}
  t15#4: {memory: arena, layout: dense, offset: 48}
  t15#5: {memory: arena, layout: dense, offset: 112}
  t15#6: {memory: arena, layout: dense}
  t15#7: {memory: arena, layout: dense, offset: 48}
  t15#8: {memory: arena, layout: dense, offset: 64}
  t15#9: {memory: arena, layout: dense}
  t15#10: {memory: arena, layout: dense}
  t15#11: {memory: arena, layout: dense, offset: 48}
  t15#12: {memory: arena, layout: dense, offset: 64}
  t15#13: {memory: arena, layout: dense, offset: 48}
  t15#14: {memory: arena, layout: dense}
  t15#15: {memory: arena, layout: dense, offset: 64}
  t15#16: {memory: arena, layout: dense, offset: 48}
  t15#17: {memory: arena, layout: dense, offset: 112}
  t15#18: {memory: arena, layout: dense}
  t15#19: {memory: arena, layout: dense, offset: 48}
  t15#20: {memory: arena, layout: dense, offset: 64}
  t15#21: {memory: arena, layout: dense}
  t15#22: {memory: arena, layout: dense}
  t15#23: {memory: arena, layout: dense, offset: 48}
  t15#24: {memory: arena, layout: dense, offset: 64}
  t15#25: {memory: arena, layout: dense, offset: 48}
  t15#26: {memory: arena, layout: dense}
  t15#27: {memory: arena, layout: dense, offset: 64}
  t15#28: {memory: arena, layout: dense, offset: 48}
  t15#29: {memory: arena, layout: dense, offset: 112}
  t15#30: {memory: arena, layout: dense}
  t15#31: {memory: arena, layout: dense, offset: 48}
  t15#32: {memory: arena, layout: dense, offset: 64}
  t15#33: {memory: arena, layout: dense}
  t15#34: {memory: arena, layout: dense}
  t15#35: {memory: arena, layout: dense, offset: 48}
  t15#36: {memory: arena, layout: dense, offset: 48}
  t15#37: {memory: arena, layout: dense, offset: 64}
  t15#38: {memory: arena, layout: dense}
  t15#39: {memory: arena, layout: dense, offset: 48}
  t24: {memory: arena, layout: dense, offset: 0}
  t27: {memory: arena, layout: dense, offset: 48}
  t27#42: {memory: arena, layout: dense, offset: 64}
  t27#43: {memory: arena, layout: dense, offset: 64}
  t25: {layout: dense}
  t26: {layout: dense}
  t27#46: {memory: arena, layout: dense, offset: 48}
  t27#47: {memory: arena, layout: dense, offset: 80}
  t27#48: {layout: dense}
