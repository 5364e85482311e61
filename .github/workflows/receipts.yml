name: Receipts

on: pull_request

permissions:
  contents: read

jobs:
  receipt:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make .venv/installed-extras
      # No signing key: here the action is itself a part of the change, and could read one.
      - id: atlas
        uses: ./
      - if: always() && steps.atlas.outputs.receipt
        uses: actions/upload-artifact@v4
        with:
          name: receipt
          path: ${{ steps.atlas.outputs.receipt }}
          include-hidden-files: true
