# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_543
fingerprint: crc-c95aa1a0
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
  - ["3.0"]
  - ["3.1"]
  - ["3.2"]
  - ["4.0"]
  - ["5.0"]
  - ["6.0"]
tasks:
  "0.0": # convolution to 19x4x4
    block: {height: 5, width: 4, depth: 8}
  "1.0": # convolution to 19x2x8
    block: {height: 10, width: 2, depth: 8}
  "2.0": # minimum to 19x1x16
    block: {height: 5, width: 2, depth: 16}
  "3.0": # convolution to 19x2x8
    block: {height: 5, width: 2, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "1.0", step: 0}, offset: 912}
  "3.1": # convolution to 19x2x8
    block: {height: 10, width: 2, depth: 8}
  "3.2": # add to 19x1x16
    block: {height: 3, width: 2, depth: 16}
  "4.0": # convolution to 19x2x2
    block: {height: 5, width: 2, depth: 8, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "3.0", step: 0}, offset: 1024}
  "5.0": # convolution to 15x1x17
    block: {height: 15, width: 2, depth: 16, order: 1}
  "6.0": # convolution to 1x3x17
    block: {height: 1, width: 4, depth: 16}
    loads:
      - {role: weights, mode: staged, start: {task: "3.1", step: 0}, offset: 1120}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t3: {memory: arena, layout: dense, offset: 304}
  t4: {memory: arena, layout: dense, offset: 608}
  t5: {memory: arena, layout: dense}
  t6: {memory: arena, layout: dense}
  t6#5: {memory: arena, layout: dense, offset: 0}
  t6#6: {memory: arena, layout: dense, offset: 304}
  t9: {memory: arena, layout: dense, offset: 912}
  t12: {memory: arena, layout: dense, offset: 0}
  t20: {memory: arena, layout: dense, offset: 992}
