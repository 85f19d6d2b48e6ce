# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_160
fingerprint: crc-147e2619
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["1.0"]
  - ["1.1"]
  - ["1.2"]
  - ["1.3"]
  - ["2.0"]
  - ["4.0"]
  - ["4.1"]
  - ["4.2"]
  - ["5.0"]
  - ["5.1"]
  - ["5.2"]
  - ["5.3"]
  - ["6.0"]
  - ["6.1"]
tasks:
  "0.0": # max-pool to 1x2x3
    block: {height: 1, width: 2, depth: 8}
  "0.1": # max-pool to 1x2x33
    block: {height: 1, width: 2, depth: 32}
  "0.2": # max-pool to 1x2x3
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 16}
  "1.0": # multiply to 1x2x39
    block: {height: 1, width: 2, depth: 32}
  "1.1": # multiply to 1x2x39
    block: {height: 1, width: 2, depth: 32}
  "1.2": # subtract to 1x2x39
    block: {height: 1, width: 2, depth: 16}
  "1.3": # multiply to 1x2x39
    block: {height: 1, width: 2, depth: 32}
  "2.0": # reduce-sum to 1x1x1
    block: {height: 1, width: 2, depth: 8}
  "4.0": # max-pool to 1x2x2
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.2", step: 0}, offset: 480}
  "4.1": # max-pool to 1x2x3
    block: {height: 1, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.1", step: 0}, offset: 496}
  "4.2": # max-pool to 1x2x33
    block: {height: 1, width: 2, depth: 32}
  "5.0": # max-pool to 1x2x38
    block: {height: 1, width: 2, depth: 32}
  "5.1": # multiply to 1x2x38
    block: {height: 1, width: 2, depth: 32}
    loads:
      - {role: operand, mode: staged, start: {task: "1.2", step: 0}, offset: 512}
  "5.2": # average-pool to 1x2x38
    block: {height: 1, width: 2, depth: 32}
  "5.3": # add to 1x2x38
    block: {height: 1, width: 2, depth: 16}
  "6.0": # max-pool to 2x1x22
    block: {height: 2, width: 2, depth: 24}
  "6.1": # max-pool to 2x1x1
    block: {height: 2, width: 2, depth: 8}
buffers:
  t0: {memory: arena, layout: dense, offset: 320}
  t2: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 400}
  t3: {memory: arena, layout: dense, offset: 160}
  t1: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 0}
  t5#6: {memory: arena, layout: dense}
  t5#7: {memory: arena, layout: dense, offset: 0}
  t5#8: {memory: arena, layout: dense, offset: 160}
  t15: {memory: arena, layout: dense, offset: 272}
  t17: {memory: arena, layout: dense, offset: 192}
  t17#11: {layout: dense}
  t17#12: {layout: dense}
  t19: {memory: arena, layout: dense, offset: 192}
  t19#14: {memory: arena, layout: bricks, offset: 0}
  t19#15: {memory: arena, layout: bricks}
  t18: {layout: dense}
  t19#17: {memory: arena, layout: bricks, offset: 96}
  t21: {memory: arena, layout: dense, offset: 0}
  t21#19: {memory: arena, layout: dense, offset: 48}
