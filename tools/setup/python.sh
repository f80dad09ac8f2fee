#!/usr/bin/env bash
# Makes a virtual environment of python3 with tests/python/requirements.txt, then prints its
# interpreter. It is cached outside the source tree.
set -euo pipefail

requirements=$(dirname "$0")/../../tests/python/requirements.txt
key=$(python3 -VV | cat - "$requirements" | sha256sum | cut -c1-12)
folder="${HALOGRAPH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halograph}/python-$key"
if [[ ! -f $folder/.complete ]]; then
  echo "run: installing the Python packages of the tests in $folder" >&2
  python3 -m venv --clear "$folder" >&2
  "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
  touch "$folder/.complete"
fi
echo "$folder/bin/python"
