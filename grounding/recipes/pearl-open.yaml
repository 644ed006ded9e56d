# The shipped PEARL. docs/spoken-results.md gives the command, with its folders of data.
model: pearl
network:
  preset: open
data:
  kind: spoken
  sets: {tutorialvqa: 0.45, youcook2: 0.33, datatalks: 0.22}
  examples: 14400
  noise: 0.25
training:
  epochs: 8
  learning_rate: 0.004
  weight_decay: 0.05
  schedule: cosine
  warmup: 0.05
  max_gradient_norm: 1
  length_pool: 8
  keep: last
