# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_202
fingerprint: crc-bf4158c6
lowering: quick
tight_rings: false
dense_rings: false
overwrite_rows: false
groups:
  - ["0.0"]
  - ["4.0"]
  - ["4.1"]
  - ["4.2"]
  - ["7.0"]
  - ["2.0"]
  - ["5.0"]
  - ["6.0"]
  - ["8.0"]
  - ["3.0"]
  - ["9.0"]
tasks:
  "0.0": # max-pool to 27x3x5
    block: {height: 6, width: 4, depth: 8}
  "2.0": # multiply to 3x3x45
    block: {height: 2, width: 2, depth: 48}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1440}
  "3.0": # subtract to 3x3x45
    block: {height: 2, width: 2, depth: 48}
    loads:
      - {role: operand, mode: staged, start: {task: "4.0", step: 0}, offset: 1856}
  "4.0": # add to 27x3x5
    block: {height: 10, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1232}
  "4.1": # max-pool to 81x1x1
    block: {height: 12, width: 2, depth: 8}
  "4.2": # convolution to 27x3x1
    block: {height: 6, width: 4, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 1408}
  "5.0": # average-pool to 3x3x45
    block: {height: 2, width: 4, depth: 16}
  "6.0": # average-pool to 3x3x45
    block: {height: 2, width: 4, depth: 16}
  "7.0": # max-pool to 3x3x45
    block: {height: 2, width: 2, depth: 48}
  "8.0": # max-pool to 3x3x135
    block: {height: 2, width: 4, depth: 16}
buffers:
  t0: {memory: arena, layout: dense, offset: 816}
  t1: {memory: arena, layout: dense}
  t4: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 6080}
  t6: {layout: dense}
  t7: {memory: arena, layout: dense}
  t9: {layout: dense}
  t9#7: {memory: arena, layout: dense, offset: 0}
  t9#8: {memory: arena, layout: dense, offset: 1232}
  t9#9: {memory: arena, layout: dense, offset: 6496}
  t12: {memory: arena, layout: dense, offset: 4864}
  t13: {memory: arena, layout: dense}
  t14: {memory: arena, layout: dense, offset: 0}
