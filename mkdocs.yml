# `mkdocs serve` shows the manual, and `mkdocs build --strict` writes it to site/.
site_name: groundcall
site_description: LLM function calling that can be trusted with real side effects.
use_directory_urls: false
exclude_docs: plugins/
watch: [src, examples]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}
extra_css: [style.css]
extra:
  generator: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn

hooks: [docs/plugins/outside_links.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/plugins/members.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            group_by_category: false
            merge_init_into_class: true
            docstring_section_style: list
            separate_signature: true
            line_length: 80
            show_signature_annotations: true
            signature_crossrefs: true
            show_overloads: false
            show_root_heading: true
            show_root_full_path: false
            show_if_no_docstring: true
            show_bases: false
            show_attribute_values: false
            show_source: false

markdown_extensions:
  - tables
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences:
      # A page with a diagram has the browser fetch Mermaid from unpkg.com.
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

nav:
  - Start:
      - index.md
      - tutorial.md
      - concepts.md
  - Recipes:
      - recipes/stripe.md
      - recipes/slack.md
      - recipes/bank-details.md
      - recipes/openapi.md
      - recipes/erase.md
      - recipes/from-openai-agents.md
      - recipes/from-pydantic-ai.md
      - recipes/from-langchain.md
  - Build:
      - tools.md
      - results.md
      - grounding.md
      - agent.md
      - consent.md
      - approvals.md
      - notifications.md
      - review.md
      - routes.md
      - teams.md
  - Connect:
      - models.md
      - local-model.md
      - gate.md
      - adapters.md
      - mcp.md
      - tool-search.md
  - Operate:
      - promises.md
      - ledger.md
      - monitoring.md
      - console.md
  - Check:
      - audit.md
      - lint.md
      - evals.md
      - replay.md
  - Reference:
      - reference.md
      - reference/records.md
      - reference/models.md
      - reference/integrations.md
      - reference/operations.md
      - reference/checks.md
  - Background:
      - evidence.md
      - performance.md
      - limits.md
      - schemas.md
      - architecture.md
