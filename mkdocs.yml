site_name: causal-dag
site_dir: out/site
exclude_docs: |
  refresh.py
  __pycache__/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, search.highlight, toc.integrate]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/modeller.md
      - tutorials/teacher.md
      - tutorials/study.md
  - How-to guides:
      - guides/graph.md
      - guides/controls.md
      - guides/diagnose.md
      - guides/discover.md
      - guides/effect.md
      - guides/audiences.md
      - guides/g-methods.md
      - guides/returns.md
      - guides/experiments.md
      - guides/budget.md
      - guides/lift.md
      - guides/uplift.md
      - guides/exposure.md
      - guides/clicks.md
      - guides/rehearse.md
      - guides/studies.md
      - guides/reports.md
      - guides/other-tools.md
  - Reference:
      - reference/conventions.md
      - reference/commands.md
      - reference/python.md
      - reference/results.md
      - reference/keys.md
      - reference/equations.md
      - reference/tables.md
      - reference/outputs.md
      - reference/other-formats.md
      - reference/gallery.md
  - Methods:
      - methods/index.md
      - methods/identification.md
      - methods/regression.md
      - methods/media-mix.md
      - methods/matching-weighting.md
      - methods/g-methods.md
      - methods/campaigns.md
      - methods/diagnostics.md
      - methods/simulation.md
  - benchmarks.md
  - architecture.md
