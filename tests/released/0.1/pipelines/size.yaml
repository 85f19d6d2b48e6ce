version: 1
description: The smallest arena
scheduler: {use: cascade, goal: size}
