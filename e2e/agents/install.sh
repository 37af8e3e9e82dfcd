#!/bin/sh
# Installs agents at the versions of package.json: install.sh FOLDER [AGENT...]
# Without names it installs all of them. It needs Node 22 or later.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
folder=${1:?usage: install.sh FOLDER [AGENT...]}
shift
packages=$(node -e '
  const [file, ...names] = process.argv.slice(1);
  for (const [name, version] of Object.entries(require(file).dependencies))
    if (names.length === 0 || names.some((agent) => name.includes(agent))) console.log(`${name}@${version}`);
' "$here/package.json" "$@")
mkdir -p "$folder"
# shellcheck disable=SC2086 # one word for each package
npm install --prefix "$folder" --no-package-lock --no-audit --no-fund --save-exact ${packages:?no such agent}
