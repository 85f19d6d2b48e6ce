# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: signal
fingerprint: crc-1d90157e
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["1.0"]
  - ["2.0"]
tasks:
  "0.0": # convolution to 1x98x24
    block: {height: 1, width: 14, depth: 24, order: 1}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 3344}
  "1.0": # max-pool to 1x49x24
    block: {height: 1, width: 6, depth: 24}
  "2.0": # convolution to 1x49x8
    block: {height: 1, width: 26, depth: 8}
    loads:
      - {role: weights, mode: staged, start: {task: "0.0", step: 0}, offset: 4432}
buffers:
  t0: {memory: arena, layout: dense, offset: 2352}
  t3: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 2352}
  t7: {memory: arena, layout: dense, offset: 0}
