slug: countbench
publisher: paiss-et-al
name: CountBench
default_track: qa-491
tracks:
  - name: qa-491
    description: The 491 photos of CountBenchQA on the Hub, each with a question. The caption is never shown.
    source: &countbenchqa
      kind: hub
      repository: vikhyatk/CountBenchQA
      files: data/test-00000-of-00001.parquet
      revision: main
      rows: 491
      sha256: a3345e936f1c78742038c906314fb440a5b8e206d66468a64d3cdb05d81190bd
    prompt: "{question}\nAnswer with a single number."
  - name: tsv-487
    description: The 487 rows of VLMEvalKit's CountBenchQA.tsv, which the site's operator imports.
    source:
      kind: file
      file_name: CountBenchQA.tsv
      rows: 487
      md5: fc73c8d4ffa665431448753f094d56ff
    prompt: "{question}\nAnswer with a single number."
  - name: captions-491
    description: Caption matching on the 491 photos, for contrastive models such as CLIP.
    source: *countbenchqa
    form: caption
