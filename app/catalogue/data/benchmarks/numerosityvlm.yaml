slug: numerosityvlm
publisher: fu-et-al
name: NumerosityVLM
default_track: quick
tracks:
  - name: quick
    description: A fixed, stratified sample of the conditions, categories and levels, with the open prompt.
    source: {kind: generated, generator: numerosityvlm, track: quick}
  - name: full
    description: All 10,800 images, with the open prompt.
    source: {kind: generated, generator: numerosityvlm, track: full}
  - name: closed-quick
    description: The images of the quick track, with a prompt that lists the twelve levels.
    source: {kind: generated, generator: numerosityvlm, track: closed-quick}
    form: closed
  - name: closed
    description: All 10,800 images, with a prompt that lists the twelve levels.
    source: {kind: generated, generator: numerosityvlm, track: closed}
    form: closed
