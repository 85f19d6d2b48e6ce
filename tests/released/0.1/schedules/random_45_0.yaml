# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_45
fingerprint: crc-82a9a585
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["3.1"]
  - ["3.2"]
  - ["0.0"]
  - ["1.0"]
  - ["1.1"]
  - ["2.0"]
  - ["2.1"]
  - ["3.0"]
  - ["4.0"]
  - ["5.0"]
tasks:
  "0.0": # convolution to 17x2x192
    block: {height: 18, width: 2, depth: 48}
    loads:
      - {role: weights, mode: staged, start: {task: "3.1", step: 0}, offset: 1728}
  "1.0": # maximum to 3x34x192
    block: {height: 4, width: 8, depth: 48}
    loads:
      - {role: operand, mode: staged, start: {task: "3.2", step: 0}, offset: 33024}
  "1.1": # subtract to 17x2x192
    block: {height: 4, width: 2, depth: 96}
    loads:
      - {role: operand, mode: staged, start: {task: "3.2", step: 0}, offset: 33264}
  "2.0": # average-pool to 15x1x192
    block: {height: 8, width: 2, depth: 96}
  "2.1": # max-pool to 3x3x192
    block: {height: 4, width: 4, depth: 48}
  "3.0": # max-pool to 3x3x192
    block: {height: 4, width: 4, depth: 48}
  "3.1": # max-pool to 3x3x192
    block: {height: 4, width: 4, depth: 48}
    loads:
      - {role: operand, mode: staged, start: {task: "3.1", step: 0}, offset: 0}
  "3.2": # max-pool to 3x3x192
    block: {height: 4, width: 4, depth: 96}
  "4.0": # max-pool to 9x4x192
    block: {height: 4, width: 4, depth: 96}
buffers:
  t0: {memory: arena, layout: dense, offset: 1728}
  t7: {memory: arena, layout: dense, offset: 0}
  t3: {memory: cache, layout: dense, offset: 26496}
  t4: {layout: dense}
  t5: {memory: arena, layout: dense, offset: 27648}
  t5#5: {memory: cache, layout: dense, offset: 0}
  t5#6: {layout: dense}
  t6: {memory: cache, layout: dense, offset: 0}
  t9: {memory: cache, layout: dense, offset: 19584}
  t8: {layout: dense}
  t11: {memory: arena, layout: dense, offset: 47232}
  t12: {memory: arena, layout: dense, offset: 0}
