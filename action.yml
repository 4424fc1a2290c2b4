name: mpsdiff
description: Checks PyTorch's MPS backend, or your own ops, against the CPU, and fails on what the xfail lists do not expect.

inputs:
  tier:
    description: smoke, ci or nightly. By default, that of [tool.mpsdiff], or else smoke.
    default: ""
  device:
    description: The device to check.
    default: mps
  ops:
    description: Names or globs, separated by commas. By default, every op.
    default: ""
  specs:
    description: A spec file or folder to use instead of the shipped ones.
    default: ""
  xfail:
    description: A folder of lists to lay over the shipped ones, or none. By default, ./xfail if there is one.
    default: ""
  arguments:
    description: More flags for `mpsdiff run`, split at white space.
    default: ""
  artifact:
    description: The name to upload the run and the report under. Each job of a matrix needs its own.
    default: mpsdiff

outputs:
  exit-code:
    description: That of `mpsdiff run`.
    value: ${{ steps.run.outputs.exit-code }}
  folder:
    description: Holds run.jsonl.gz, and the report in report/.
    value: ${{ steps.run.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install mpsdiff, if the job has not
      id: install
      shell: bash
      run: command -v mpsdiff || python -m pip install "$GITHUB_ACTION_PATH"
    - name: Run the cases
      id: run
      shell: bash
      env:
        TIER: ${{ inputs.tier }}
        DEVICE: ${{ inputs.device }}
        OPS: ${{ inputs.ops }}
        SPECS: ${{ inputs.specs }}
        XFAIL: ${{ inputs.xfail }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/mpsdiff.XXXXXX")
        echo "folder=$folder" >> "$GITHUB_OUTPUT" # now, in case this step is cut short
        read -r -a more <<< "${ARGUMENTS//$'\n'/ }"
        code=0
        mpsdiff run ${TIER:+--tier "$TIER"} ${DEVICE:+--device "$DEVICE"} ${OPS:+--op "$OPS"} \
          ${SPECS:+--specs "$SPECS"} ${XFAIL:+--xfail "$XFAIL"} "${more[@]}" --out "$folder/run.jsonl.gz" || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
    - name: Render the report
      id: render
      shell: bash
      env:
        FOLDER: ${{ steps.run.outputs.folder }}
        XFAIL: ${{ inputs.xfail }}
      run: |
        if [ -f "$FOLDER/run.jsonl.gz" ]; then
          mpsdiff report "$FOLDER/run.jsonl.gz" --out "$FOLDER/report" ${XFAIL:+--xfail "$XFAIL"}
          cat "$FOLDER/report/matrix.md" >> "$GITHUB_STEP_SUMMARY"
        fi
    - uses: actions/upload-artifact@v7
      if: ${{ always() && steps.run.outputs.folder != '' }} # a run that was cut short still opens
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.run.outputs.folder }}
        overwrite: true
    - name: Fail on news
      id: gate
      shell: bash
      env:
        CODE: ${{ steps.run.outputs.exit-code }}
      run: exit "$CODE"
