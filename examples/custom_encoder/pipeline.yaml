version: 1
extends: speed
plugins: [build/libcustom_encoder.so]
encoder: {use: serial, skip_unchanged: true}
proven_only: true # Then no task repeats the edge of a map, which this encoder cannot write.
