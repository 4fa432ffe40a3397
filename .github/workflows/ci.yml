name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the book to GitHub Pages.
        type: boolean
        default: false
      answers:
        description: Show every model answer in it. Leave this off during term.
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, because .ci/run installs Chromium with apt, and Ubuntu's is a snap.
    container:
      image: python:3.11-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # The README's commands where there is no Landlock and no make: grading runs in WebAssembly.
  laptops:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install -e ".[dev]"
      - run: mfrl runtime
      - run: python -m examples.term build/demo
      - run: mfrl check solutions/01_monte_carlo.ipynb
      - run: python -m pytest -q tests/sandbox tests/intake tests/platforms

  publish:
    if: github.event_name == 'workflow_dispatch' && inputs.publish
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: pages
    permissions:
      contents: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make book BOOK_OPTIONS="$OPTIONS"
        env:
          OPTIONS: ${{ !inputs.answers && '--without-answers' || '' }}
          MFRL_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/book
      - id: deploy
        uses: actions/deploy-pages@v4
