version: 1
description: Layer by layer, with no cascades
scheduler: greedy
