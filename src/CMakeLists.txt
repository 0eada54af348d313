# From the bottom up: a layer includes and links only those listed before it.
allot_layer(base)

# classad

# config

# gpu

# job

# sched

# launch

# store

# pool

# daemon

# cli
