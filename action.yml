name: devicefix
description: Keep a pull request of PyTorch device fixes open, or review one with suggestions.
branding:
  icon: cpu
  color: orange

inputs:
  token:
    description: The token to act with. It is not used if app-id is set.
    default: ${{ github.token }}
  app-id:
    description: The client id or id of a GitHub App to act as.
  app-key:
    description: That App's private key.
  repository:
    description: The repository, as OWNER/REPO. It is not used if org is set.
    default: ${{ github.repository }}
  review:
    description: The pull request to review. By default, the one that started the workflow, if any.
    default: ${{ github.event.pull_request.number }}
  org:
    description: Serve every repository of this organisation or user.
  shard:
    description: With org, serve only part I of N, written I/N.
  max-new:
    description: With org, open at most this many pull requests.
  base:
    description: The branch to fix, if not the default one.
  branch:
    description: The name of the bot's branch.
  trace:
    description: A file of `devicefix run --trace`, from the workspace. Its fixes come with proof.
  fork:
    description: If true, offer the fixes from a fork. This needs a personal token.
    default: "false"
  select:
    description: Run only these rules, separated by commas.
  ignore:
    description: Do not run these rules, separated by commas.
  unsafe-fixes:
    description: true or false. If it is not set, the repository's configuration decides.
  dry-run:
    description: If true, change nothing, and print the text and the diff.
    default: "false"
  place:
    description: >-
      Arguments for pytest, separated by spaces. If set, the Action runs the workspace's tests on
      simulated GPUs and annotates the device faults, in place of all else. It uses no token.
  placement:
    description: With place, how modules are placed. One of whole, device-map and after-call.
    default: whole
  api-url:
    description: The API to talk to.
    default: ${{ github.api_url }}
  python:
    description: The Python, 3.10 or later, that runs devicefix.
    default: python3

runs:
  using: composite
  # Inputs reach the shell only as variables. The workspace, which may hold the code of a
  # pull request, is neither the working directory nor on Python's path, except in the last step,
  # which gets no token and never runs beside the step that does.
  steps:
    - name: Install devicefix
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -I -m venv devicefix-venv
        devicefix-venv/bin/python -I -m pip install --quiet --disable-pip-version-check \
          --no-compile "${GITHUB_ACTION_PATH}[bot]"

    - name: Run devicefix
      if: inputs.place == ''
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        DEVICEFIX_APP_ID: ${{ inputs.app-id }}
        DEVICEFIX_APP_KEY: ${{ inputs.app-key }}
        API_URL: ${{ inputs.api-url }}
        REPOSITORY: ${{ inputs.repository }}
        REVIEW: ${{ inputs.review }}
        ORG: ${{ inputs.org }}
        SHARD: ${{ inputs.shard }}
        MAX_NEW: ${{ inputs.max-new }}
        BASE: ${{ inputs.base }}
        BRANCH: ${{ inputs.branch }}
        TRACE: ${{ inputs.trace }}
        FORK: ${{ inputs.fork }}
        SELECT: ${{ inputs.select }}
        IGNORE: ${{ inputs.ignore }}
        UNSAFE_FIXES: ${{ inputs.unsafe-fixes }}
        DRY_RUN: ${{ inputs.dry-run }}
      run: |
        bot=(devicefix-venv/bin/python -I -m devicefix bot "--api-url=$API_URL")
        option() { if [[ -n $2 ]]; then bot+=("--$1=$2"); fi; }
        refuse() { echo "::error::The input $1 must be true or false."; exit 2; }

        option review "$REVIEW"
        option org "$ORG"
        option shard "$SHARD"
        option max-new "$MAX_NEW"
        option base "$BASE"
        option branch "$BRANCH"
        option select "$SELECT"
        option ignore "$IGNORE"
        if [[ -n $TRACE && $TRACE != /* ]]; then TRACE=$GITHUB_WORKSPACE/$TRACE; fi
        option trace "$TRACE"
        case $FORK in
          true) bot+=(--fork) ;;
          false | "") ;;
          *) refuse fork ;;
        esac
        case $UNSAFE_FIXES in
          true) bot+=(--unsafe-fixes) ;;
          false) bot+=(--no-unsafe-fixes) ;;
          "") ;;
          *) refuse unsafe-fixes ;;
        esac
        case $DRY_RUN in
          true) bot+=(--dry-run) ;;
          false | "") ;;
          *) refuse dry-run ;;
        esac
        if [[ -z $ORG ]]; then bot+=(-- "$REPOSITORY"); fi

        if [[ $DRY_RUN == true ]]; then
          # The runner must not take a line of the diff for a command.
          resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          "${bot[@]}" || { status=$?; [[ $status == 1 ]] || exit "$status"; }
        else
          "${bot[@]}"
        fi

    - name: Run the tests on simulated GPUs
      if: inputs.place != ''
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        ARGUMENTS: ${{ inputs.place }}
        PLACEMENT: ${{ inputs.placement }}
        TEMPORARY: ${{ runner.temp }}
      run: |
        # The tests run with the packages of the project's Python, which stay as they are.
        start='import sys; sys.path[0] = sys.argv.pop(1); from devicefix.cli.start import start; start()'
        packages=("$TEMPORARY"/devicefix-venv/lib/python*/site-packages)
        read -ra words <<< "${ARGUMENTS//$'\n'/ }"
        "$PYTHON" -c "$start" "${packages[0]}" run "--placement=$PLACEMENT" --format=github \
          "--trace=$TEMPORARY/devicefix-trace.json" -m pytest "${words[@]}"
