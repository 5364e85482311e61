name: Atlas receipts
description: Check a pull request, sign a receipt, write it to the job summary and annotate the diff.

inputs:
  signing-key:
    description: >-
      An ed25519 private key in PEM form, from a secret. By default, the step's ATLAS_SIGNING_KEY.
      Without one, as on a fork, the receipt says that its key is not trusted.
    default: ""
  require:
    description: Claims, separated by commas, that fail the job if they are skipped.
    default: ""
  only:
    description: The claims to check, separated by commas. By default, all.
    default: ""
  accept:
    description: Symbols, one a line, whose API break or new behaviour is intended.
    default: ""
  python:
    description: The interpreter that runs the project's tests, if Atlas would not find it.
    default: ""
  base:
    description: The branch that the change is to be merged into.
    default: ${{ github.base_ref }}

outputs:
  receipt:
    description: The path of the signed receipt.
    value: ${{ steps.receipt.outputs.path }}
  verdict:
    description: passed, failed, or unchecked if no check of the code passed.
    value: ${{ steps.receipt.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Atlas and bubblewrap
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ATLAS_SIGNING_KEY: ""
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Fetch the base
      shell: bash
      env:
        BASE: ${{ inputs.base }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch-base.sh"

    - id: receipt
      name: Check and sign
      shell: bash
      env:
        ATLAS_SIGNING_KEY: ${{ inputs.signing-key || env.ATLAS_SIGNING_KEY }}
        BASE: ${{ inputs.base }}
        REQUIRE: ${{ inputs.require }}
        ONLY: ${{ inputs.only }}
        ACCEPT: ${{ inputs.accept }}
        PYTHON: ${{ inputs.python }}
      run: bash "$GITHUB_ACTION_PATH/action/receipt.sh"
