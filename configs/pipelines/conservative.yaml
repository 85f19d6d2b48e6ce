version: 1
description: Like speed, with nothing that Vela's command streams do not show
extends: speed
proven_only: true
encoder: {block_dependency: none}
scheduler: {tight_rings: false, dense_rings: false, overwrite_rows: false}
