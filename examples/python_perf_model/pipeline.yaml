version: 1
plugins: [learned.py]
performance:
  guide: learned
  judge: timeline
