slug: countingtricks
publisher: le-dinh-et-al
name: CountingTricks
default_track: quick
tracks:
  - name: quick
    description: 80 independent scenes, eight for each count, each asked plainly and with two false hints.
    source: {kind: generated, generator: countingtricks, track: quick}
  - name: full
    description: 18 cases of 200 images at 448 px on a 14 px patch grid, each asked plainly and with two false hints.
    source: {kind: generated, generator: countingtricks, track: full}
  - name: patch-16
    description: The same 18 cases at 512 px on a 16 px patch grid.
    source: {kind: generated, generator: countingtricks, track: patch-16}
