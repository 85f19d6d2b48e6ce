version: 1
description: The least SRAM
scheduler: greedy
