slug: pixmo-count
publisher: deitke-et-al
name: PixMo-Count
default_track: test
tracks:
  - name: test
    description: The test split of the Hub copy that holds the images.
    source:
      kind: hub
      repository: kcz358/pixmo-count
      files: data/test-*.parquet
    prompt: "{question}\nAnswer with a single number."
