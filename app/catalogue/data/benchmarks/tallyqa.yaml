slug: tallyqa
publisher: acharya-et-al
name: TallyQA
default_track: test
tracks:
  - name: test
    description: Every simple and complex question of the test split.
    source:
      kind: hub
      repository: vikhyatk/tallyqa-test
      files: data/test-*.parquet
    prompt: "{question}\nAnswer with a single number."
