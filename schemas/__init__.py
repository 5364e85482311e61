"""The JSON Schemas of the files that Atlas reads and writes."""
