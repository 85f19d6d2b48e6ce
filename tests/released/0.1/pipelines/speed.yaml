version: 1
description: The fewest cycles within the SRAM budget
scheduler: {use: cascade, goal: speed}
