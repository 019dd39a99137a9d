$schema: https://json-schema.org/draft/2020-12/schema
description: The config of the workflow. docs/farm.md explains each key.
type: object
additionalProperties: false
properties:
  gainsmith: { type: string, default: gainsmith }
  out: { type: string, default: results }
  apparatus: { type: string }
  events: { type: string }
  simulate:
    type: object
    additionalProperties: false
    required: [shards, flags]
    properties:
      shards: &count { type: integer, minimum: 1 }
      threads: &threads { type: integer, minimum: 1, default: 1 }
      flags: { type: string }
  reconstruct:
    type: object
    additionalProperties: false
    required: [shards, gate]
    properties:
      shards: *count
      threads: *threads
      flags: { type: string, default: "" }
      gate:
        type: object
        minProperties: 1
        propertyNames: { pattern: "^(min|max)_" }
        additionalProperties: { type: number }
  sweep:
    type: object
    additionalProperties: false
    required: [shards, flags, gate]
    properties:
      shards: *count
      threads: *threads
      flags: { type: string }
      gate: { type: string }
allOf:
  - anyOf: [required: [simulate], required: [reconstruct], required: [sweep]]
  # Snakemake empties the folder of a job that it does again, so simulated events never go into one of the user's.
  - not: { required: [simulate, events] }
dependentSchemas:
  reconstruct:
    required: [apparatus]
    anyOf: [required: [simulate], required: [events]]
