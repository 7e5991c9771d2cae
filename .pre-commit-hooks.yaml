# One process takes all files, as huetree uses every core itself.
- id: huetree-shrink
  name: shrink images
  description: Make PNG, GIF and WebP files smaller in place, never visibly worse.
  entry: huetree shrink --in-place
  language: python
  files: (?i)\.(a?png|gif|webp|jpe?g)$
  require_serial: true
- id: huetree-check
  name: check that images are shrunk
  description: Fail if a PNG, GIF or WebP file could be smaller. Nothing is written.
  entry: huetree shrink --check
  language: python
  files: (?i)\.(a?png|gif|webp|jpe?g)$
  require_serial: true
