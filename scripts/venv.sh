#!/usr/bin/env bash
# Usage: venv.sh FOLDER PIP-ARGUMENTS...   Makes the virtual environment if need be, and installs.
set -euo pipefail
folder=$1
shift

if [ ! -x "$folder/bin/pip" ]; then
    found=
    for python in ${PYTHON:-python3.11 python3 python3.12 python3.13}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            found=$python
            break
        fi
    done
    if [ -z "$found" ]; then
        echo "Python 3.11 or newer is needed. Install it, or name it: make PYTHON=/path/to/python" >&2
        exit 1
    fi
    # Debian and Ubuntu ship Python without the part that puts pip in a virtual environment.
    if ! "$found" -c 'import ensurepip' 2>/dev/null; then
        version=$("$found" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
        "$(dirname "$0")/install.sh" "Python's venv module" "python$version-venv" python3-pip python
    fi
    "$found" -m venv "$folder"
fi
echo "Installing into $folder: $*" >&2
"$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
