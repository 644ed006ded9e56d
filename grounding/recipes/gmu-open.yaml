# The shipped GMU. Add data.clips=FOLDER and data.labelled=[FOLDER, ...]; docs/model-card.md says what they hold.
model: gmu
network:
  preset: open
data:
  kind: clips
  examples: 7500
training:
  epochs: 7
  batch_size: 48
  learning_rate: 0.005
  weight_decay: 0.05
  schedule: cosine
  warmup: 0.05
  max_gradient_norm: 2
  keep: last
