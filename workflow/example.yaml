# Each of the three sections may be left out. docs/farm.md explains the keys.
apparatus: --detector silicon --field 2T

simulate:
  shards: 4
  flags: --count 20 --pileup 20

reconstruct:
  shards: 4
  flags: --format parquet
  gate:
    min_efficiency: 0.95
    max_fake_rate: 0.01

sweep:
  shards: 3
  flags: --encoding compact --tracks 5000 --widths 4,8,12
  # The cheapest model that passes is judged again, in the chain and on the events above.
  gate: --data results/events --detector silicon --field 2T
