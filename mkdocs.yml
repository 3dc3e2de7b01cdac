# scripts/manual gathers the pages, in the layout of the repository, so that one link works in both.
site_name: ordrank
site_description: Ordinal regression at the lowest cost of being wrong
docs_dir: target/manual/pages
site_dir: target/manual/site
use_directory_urls: false
strict: true

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2

markdown_extensions:
  - tables
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

extra_css: [docs/manual.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            merge_init_into_class: true
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  anchors: warn

nav:
  - README.md
  - Getting started: [docs/install.md, docs/tutorial.md]
  - Guide:
      - docs/method.md
      - docs/costs.md
      - docs/decisions.md
      - docs/validation.md
      - docs/explanations.md
      - docs/input.md
      - docs/features.md
      - docs/report.md
  - Learners:
      - docs/learners.md
      - docs/learners/auto.md
      - docs/learners/boost.md
      - docs/learners/logistic.md
      - docs/learners/cumulative.md
      - docs/learners/linear-svm.md
      - docs/learners/mlp.md
      - docs/learners/svm.md
      - docs/learners/prank.md
      - docs/learners/orboost.md
      - docs/learners/adaboost.md
      - docs/learners/c45.md
      - docs/learners/factor.md
      - docs/parameters.md
  - Interfaces:
      - docs/command.md
      - docs/python.md
      - docs/reference.md
      - docs/scale-out.md
      - docs/rust.md
      - docs/outside-classifiers.md
      - docs/onnx.md
      - docs/model-file.md
  - Project:
      - docs/benchmarks.md
      - Running the benchmarks: benchmarks/README.md
      - data/README.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
