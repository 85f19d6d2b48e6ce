version: 1
plugins: [annealing.py]
scheduler: {use: annealing, steps: 500}
