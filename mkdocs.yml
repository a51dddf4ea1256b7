site_name: Priory
site_description: Fast, accurate Bayesian inference for Python
theme: readthedocs
nav:
  - index.md
  - Guides:
      - distributions.md
      - ab-testing.md
      - regression.md
      - families.md
      - groups.md
      - selection.md
      - imputation.md
      - pipelines.md
  - Reference:
      - reference.md
      - formulas.md
      - files.md
      - limits.md
      - accuracy.md
      - performance.md
  - architecture.md
  - development.md
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            heading_level: 3
            inherited_members: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            filters: ["!^_"]
