# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.
version: 1
model: random_101
fingerprint: crc-761f6ea7
lowering: quick
tight_rings: true
dense_rings: true
overwrite_rows: true
groups:
  - ["0.0"]
  - ["0.1"]
  - ["0.2"]
  - ["0.3"]
  - ["1.0"]
  - ["2.0"]
  - ["2.1"]
  - ["2.2"]
  - ["2.3"]
  - ["2.4"]
  - ["2.5"]
  - ["2.6"]
  - ["2.7"]
  - ["2.8"]
  - ["2.9"]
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
  - ["4.26"]
  - ["5.0"]
  - ["5.1"]
  - ["5.2"]
  - ["5.3"]
  - ["6.0"]
  - ["6.1"]
  - ["6.2"]
  - ["6.3"]
  - ["6.4"]
  - ["6.5"]
  - ["6.6"]
  - ["6.7"]
  - ["6.8"]
  - ["6.9"]
  - ["6.10"]
  - ["6.11"]
  - ["6.12"]
  - ["6.13"]
  - ["6.14"]
  - ["6.15"]
  - ["6.16"]
  - ["6.17"]
  - ["6.18"]
  - ["6.19"]
  - ["6.20"]
  - ["6.21"]
  - ["6.22"]
  - ["6.23"]
  - ["6.24"]
  - ["6.25"]
  - ["6.26"]
  - ["6.27"]
  - ["6.28"]
  - ["6.29"]
  - ["6.30"]
  - ["6.31"]
  - ["6.32"]
  - ["6.33"]
  - ["6.34"]
  - ["6.35"]
  - ["6.36"]
  - ["6.37"]
  - ["6.38"]
  - ["6.39"]
  - ["6.40"]
  - ["6.41"]
  - ["6.42"]
  - ["6.43"]
  - ["6.44"]
  - ["6.45"]
  - ["6.46"]
  - ["6.47"]
  - ["6.48"]
  - ["6.49"]
  - ["6.50"]
  - ["6.51"]
  - ["6.52"]
  - ["6.53"]
  - ["6.54"]
  - ["6.55"]
  - ["6.56"]
  - ["6.57"]
  - ["6.58"]
tasks:
  "0.0": # max-pool to 3x14x16
    block: {height: 4, width: 4, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1008}
  "0.1": # max-pool to 3x2x16
    block: {height: 4, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.0", step: 0}, offset: 1040}
  "0.2": # max-pool to 3x2x16
    block: {height: 4, width: 2, depth: 16}
    loads:
      - {role: operand, mode: staged, start: {task: "0.1", step: 0}, offset: 1072}
  "0.3": # max-pool to 3x3x16
    block: {height: 4, width: 4, depth: 16}
  "1.0": # max-pool to 1x3x16
    block: {height: 2, width: 4, depth: 16}
  "2.0": # max-pool to 16x3x1
    block: {height: 4, width: 4, depth: 8}
  "2.1": # maximum to 2x8x3
    block: {height: 2, width: 8, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.2", step: 0}, offset: 1152}
  "2.2": # multiply to 2x8x3
    block: {height: 2, width: 4, depth: 8}
  "2.3": # reduce-sum to 2x8x1
    block: {height: 2, width: 8, depth: 8}
  "2.4": # maximum to 2x8x3
    block: {height: 2, width: 8, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.3", step: 0}, offset: 1184}
  "2.5": # multiply to 2x8x3
    block: {height: 2, width: 4, depth: 8}
  "2.6": # reduce-sum to 2x8x1
    block: {height: 2, width: 8, depth: 8}
  "2.7": # maximum to 2x8x3
    block: {height: 2, width: 8, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.3", step: 0}, offset: 1216}
  "2.8": # multiply to 2x8x3
    block: {height: 2, width: 4, depth: 8}
  "2.9": # reduce-sum to 2x8x1
    block: {height: 2, width: 8, depth: 8}
  "3.0": # convolution to 2x8x257
    block: {height: 2, width: 8, depth: 32}
  "4.0": # max-pool to 48x1x33
    block: {height: 6, width: 2, depth: 40}
  "4.1": # max-pool to 48x1x1
    block: {height: 6, width: 2, depth: 8}
  "4.2": # subtract to 24x2x257
    block: {height: 6, width: 2, depth: 96}
  "4.3": # reduce-sum to 24x2x1
    block: {height: 4, width: 2, depth: 8}
  "4.4": # count-leading-zeros to 1x3x16
    block: {height: 2, width: 4, depth: 16}
  "4.5": # shift-left to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "0.3", step: 0}, offset: 49776}
  "4.6": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.7": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 1}, offset: 49792}
  "4.8": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "1.0", step: 2}, offset: 49808}
  "4.9": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.10": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.0", step: 1}, offset: 49824}
  "4.11": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.12": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.0", step: 2}, offset: 49840}
  "4.13": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.14": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.15": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.1", step: 0}, offset: 49856}
  "4.16": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.17": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.1", step: 0}, offset: 49872}
  "4.18": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.19": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.20": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.1", step: 0}, offset: 49888}
  "4.21": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.22": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.2", step: 0}, offset: 49904}
  "4.23": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "4.24": # subtract to 24x2x257
    block: {height: 6, width: 2, depth: 96}
  "4.25": # multiply to 24x2x257
    block: {height: 2, width: 2, depth: 48}
  "4.26": # multiply to 24x2x257
    block: {height: 2, width: 2, depth: 32}
  "5.0": # multiply to 6x1x2056
    block: {height: 6, width: 2, depth: 128}
  "5.1": # multiply to 6x1x2056
    block: {height: 6, width: 2, depth: 128}
  "5.2": # subtract to 2x8x257
    block: {height: 2, width: 4, depth: 16}
  "5.3": # multiply to 6x1x2056
    block: {height: 4, width: 2, depth: 96}
  "6.0": # max-pool to 48x1x33
    block: {height: 6, width: 2, depth: 40}
  "6.1": # max-pool to 48x1x1
    block: {height: 6, width: 2, depth: 8}
  "6.2": # subtract to 24x2x257
    block: {height: 6, width: 2, depth: 96}
  "6.3": # reduce-sum to 24x2x1
    block: {height: 4, width: 2, depth: 8}
  "6.4": # count-leading-zeros to 1x3x16
    block: {height: 2, width: 4, depth: 16}
  "6.5": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.3", step: 0}, offset: 49920}
  "6.6": # count-leading-zeros to 1x3x16
    block: {height: 2, width: 4, depth: 16}
  "6.7": # shift-left to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.4", step: 0}, offset: 49936}
  "6.8": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.9": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.4", step: 0}, offset: 49952}
  "6.10": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.11": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.12": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.13": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.14": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.15": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.16": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.4", step: 0}, offset: 49968}
  "6.17": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.5", step: 0}, offset: 49984}
  "6.18": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.6", step: 0}, offset: 50000}
  "6.19": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.7", step: 0}, offset: 50016}
  "6.20": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.21": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.22": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.23": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.7", step: 0}, offset: 50032}
  "6.24": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.25": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.26": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.7", step: 0}, offset: 50048}
  "6.27": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.8", step: 0}, offset: 50064}
  "6.28": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.29": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.30": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "2.9", step: 0}, offset: 50080}
  "6.31": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.32": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 50096}
  "6.33": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 50112}
  "6.34": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 0}, offset: 50128}
  "6.35": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.36": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 1}, offset: 50144}
  "6.37": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.38": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 1}, offset: 50160}
  "6.39": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.40": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.41": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 1}, offset: 50176}
  "6.42": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.43": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 2}, offset: 50192}
  "6.44": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.45": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.46": # subtract to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "3.0", step: 2}, offset: 50208}
  "6.47": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.48": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.1", step: 0}, offset: 50224}
  "6.49": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.50": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.51": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.52": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.1", step: 0}, offset: 50240}
  "6.53": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.54": # multiply to 24x1x2
    block: {height: 4, width: 2, depth: 8}
    loads:
      - {role: operand, mode: staged, start: {task: "4.1", step: 0}, offset: 50256}
  "6.55": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.56": # add to 24x1x2
    block: {height: 4, width: 2, depth: 8}
  "6.57": # subtract to 24x2x257
    block: {height: 6, width: 2, depth: 96}
  "6.58": # subtract to 24x2x257
    block: {height: 2, width: 2, depth: 32}
buffers:
  t0: {memory: arena, layout: dense, offset: 0}
  t4: {memory: arena, layout: dense, offset: 144}
  t2: {memory: cache, layout: dense, offset: 0}
  t2#3: {layout: dense}
  t2#4: {layout: dense}
  t2#5: {layout: dense}
  t3: {memory: cache, layout: dense, offset: 1008}
  t5: {memory: arena, layout: dense, offset: 49344}
  t5#8: {memory: cache, layout: dense, offset: 0}
  t5#9: {memory: cache, layout: dense, offset: 240}
  t5#10: {layout: dense}
  t5#11: {memory: cache, layout: dense, offset: 144}
  t5#12: {memory: cache, layout: dense, offset: 240}
  t5#13: {layout: dense}
  t5#14: {memory: cache, layout: dense, offset: 144}
  t5#15: {memory: cache, layout: dense, offset: 240}
  t5#16: {layout: dense}
  t5#17: {memory: cache, layout: dense, offset: 144}
  t8: {memory: arena, layout: dense, offset: 0}
  t9: {memory: arena, layout: dense, offset: 12336}
  t9#20: {memory: cache, layout: dense, offset: 0}
  t9#21: {memory: cache, layout: dense, offset: 49728}
  t9#22: {memory: cache, layout: dense, offset: 0}
  t9#23: {memory: cache, layout: dense, offset: 49344}
  t9#24: {memory: cache, layout: dense, offset: 49536}
  t9#25: {layout: dense}
  t9#26: {memory: cache, layout: dense}
  t9#27: {memory: cache, layout: dense}
  t9#28: {layout: dense}
  t9#29: {memory: cache, layout: dense, offset: 0}
  t9#30: {memory: cache, layout: dense}
  t9#31: {memory: cache, layout: dense, offset: 192}
  t9#32: {memory: cache, layout: dense}
  t9#33: {memory: cache, layout: dense}
  t9#34: {memory: cache, layout: dense}
  t9#35: {memory: cache, layout: dense}
  t9#36: {memory: cache, layout: dense, offset: 0}
  t9#37: {memory: cache, layout: dense}
  t9#38: {memory: cache, layout: dense}
  t9#39: {memory: cache, layout: dense}
  t9#40: {memory: cache, layout: dense}
  t9#41: {memory: cache, layout: dense}
  t9#42: {memory: cache, layout: dense}
  t9#43: {memory: cache, layout: dense}
  t9#44: {memory: cache, layout: dense}
  t9#45: {memory: cache, layout: dense}
  t9#46: {memory: cache, layout: dense, offset: 0}
  t9#47: {memory: cache, layout: dense}
  t10: {memory: arena, layout: dense, offset: 24672}
  t10#49: {memory: cache, layout: dense}
  t10#50: {memory: cache, layout: dense, offset: 0}
  t10#51: {memory: cache, layout: dense, offset: 24672}
  t11: {memory: arena, layout: dense, offset: 37008}
  t11#53: {memory: cache, layout: dense, offset: 0}
  t11#54: {memory: cache, layout: dense, offset: 49728}
  t11#55: {memory: cache, layout: dense, offset: 0}
  t11#56: {memory: cache, layout: dense, offset: 49344}
  t11#57: {layout: dense}
  t11#58: {memory: cache, layout: dense, offset: 0}
  t11#59: {memory: cache, layout: dense, offset: 49536}
  t11#60: {memory: cache, layout: dense}
  t11#61: {layout: dense}
  t11#62: {memory: cache, layout: dense, offset: 192}
  t11#63: {memory: cache, layout: dense}
  t11#64: {memory: cache, layout: dense, offset: 384}
  t11#65: {memory: cache, layout: dense}
  t11#66: {memory: cache, layout: dense}
  t11#67: {memory: cache, layout: dense, offset: 576}
  t11#68: {memory: cache, layout: dense}
  t11#69: {memory: cache, layout: dense}
  t11#70: {memory: cache, layout: dense}
  t11#71: {layout: dense}
  t11#72: {memory: cache, layout: dense}
  t11#73: {layout: dense}
  t11#74: {memory: cache, layout: dense}
  t11#75: {layout: dense}
  t11#76: {memory: cache, layout: dense, offset: 0}
  t11#77: {memory: cache, layout: dense, offset: 192}
  t11#78: {memory: cache, layout: dense}
  t11#79: {memory: cache, layout: dense, offset: 384}
  t11#80: {memory: cache, layout: dense, offset: 768}
  t11#81: {layout: dense}
  t11#82: {memory: cache, layout: dense}
  t11#83: {memory: cache, layout: dense}
  t11#84: {memory: cache, layout: dense}
  t11#85: {layout: dense}
  t11#86: {memory: cache, layout: dense, offset: 768}
  t11#87: {layout: dense}
  t11#88: {memory: cache, layout: dense}
  t11#89: {memory: cache, layout: dense}
  t11#90: {memory: cache, layout: dense}
  t11#91: {layout: dense}
  t11#92: {memory: cache, layout: dense}
  t11#93: {memory: cache, layout: dense}
  t11#94: {layout: dense}
  t11#95: {memory: cache, layout: dense}
  t11#96: {layout: dense}
  t11#97: {memory: cache, layout: dense, offset: 0}
  t11#98: {memory: cache, layout: dense}
  t11#99: {memory: cache, layout: dense, offset: 384}
  t11#100: {memory: cache, layout: dense}
  t11#101: {memory: cache, layout: dense}
  t11#102: {memory: cache, layout: dense}
  t11#103: {memory: cache, layout: dense}
  t11#104: {memory: cache, layout: dense, offset: 0}
  t11#105: {memory: cache, layout: dense}
  t11#106: {memory: cache, layout: dense}
  t11#107: {memory: cache, layout: dense}
  t11#108: {memory: cache, layout: dense}
  t11#109: {memory: cache, layout: dense}
  t11#110: {memory: cache, layout: dense}
  t11#111: {memory: cache, layout: dense}
  t11#112: {memory: cache, layout: dense}
  t11#113: {memory: cache, layout: dense}
  t11#114: {memory: cache, layout: dense}
  t11#115: {memory: cache, layout: dense}
  t11#116: {memory: cache, layout: dense}
  t11#117: {layout: dense}
  t11#118: {memory: cache, layout: dense}
  t11#119: {layout: dense}
  t11#120: {memory: cache, layout: dense}
  t11#121: {memory: cache, layout: dense}
  t11#122: {memory: cache, layout: dense}
  t11#123: {memory: cache, layout: dense, offset: 0}
