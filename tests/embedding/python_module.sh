#!/usr/bin/env bash
# The tests of tests/python, on a copy that is installed under a path with a space.
#
#   python_module.sh BUILD [PYTEST_OPTION...]
build=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"

"$here/../../scripts/install-python" "$build" "my environment"
PYTHONDONTWRITEBYTECODE=1 "my environment/bin/python" -m pytest -q -p no:cacheprovider "$here/../python" "${@:2}"
