version: 1
plugins: [build/libcustom_scheduler.so]
scheduler: {use: cuts, stripe_rows: 4}
