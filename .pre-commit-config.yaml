# These run the checkout's own tools, so they work offline and with the locked versions. See CONTRIBUTING.md.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: imports
        name: imports point down
        entry: .venv/bin/lint-imports
        language: system
        files: ^(graphkb/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^graphkb/.*\.py$
        pass_filenames: false
      - id: javascript
        name: JavaScript
        entry: npm run --silent check
        language: system
        files: \.(js|ts)$
        pass_filenames: false
      - id: docs
        name: links in the docs
        entry: .venv/bin/mkdocs build
        language: system
        files: ^(docs/.*|[A-Z]+\.md|mkdocs\.yml)$
        pass_filenames: false
