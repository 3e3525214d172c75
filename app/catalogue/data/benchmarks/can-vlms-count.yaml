slug: can-vlms-count
publisher: sengupta-et-al
name: Can VLMs Count
default_track: quick
tracks:
  - name: quick
    description: A fixed, stratified sample of the configurations and counts. P1 is the ranked prompt.
    source: {kind: generated, generator: can-vlms-count, track: quick}
  - name: full
    description: 50 images for every configuration, with the whole prompt ladder. P1 is the ranked prompt.
    source: {kind: generated, generator: can-vlms-count, track: full}
