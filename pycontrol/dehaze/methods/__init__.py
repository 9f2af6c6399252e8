"""One module per method. docs/dehazing.md cites each paper and lists the deviations from it."""
