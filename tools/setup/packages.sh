#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing. Where that is not possible it says
# so and succeeds, since a cluster may provide the same software in another way.
#
#   tools/setup/packages.sh PACKAGE...
set -euo pipefail

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "run: there is no apt here, so these must be provided otherwise: $*" >&2
  exit
fi

missing=()
for package in "$@"; do
  [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  if command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
    as_root=(sudo)
  else
    echo "run: without root, these cannot be installed and must be provided otherwise: ${missing[*]}" >&2
    exit
  fi
fi

echo "run: installing ${missing[*]}" >&2
"${as_root[@]}" apt-get -qq update || echo "run: some package lists could not be updated" >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -qq install --yes --no-install-recommends "${missing[@]}" >&2
