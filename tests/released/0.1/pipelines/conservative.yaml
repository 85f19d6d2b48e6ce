version: 1
description: Like speed, without the four techniques that follow only by reasoning from checked rules
extends: speed
encoder: {block_dependency: none}
scheduler: {tight_rings: false, dense_rings: false, overwrite_rows: false}
