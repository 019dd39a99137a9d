# Snakemake reads this by itself, beside any profile that is named.
retries: 2
keep-going: true
rerun-incomplete: true
show-failed-logs: true
