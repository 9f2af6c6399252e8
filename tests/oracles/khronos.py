"""Khronos' glTF validator, from the npm package `gltf-validator`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

_INSTALL_DIRECTORY = Path(__file__).parents[2] / ".tools/npm"
_INSTALL_COMMAND = "npm install --silent --prefix .tools/npm gltf-validator@2.0.0-dev.3.10"
_SCRIPT = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
const validation = require("gltf-validator").validateBytes(bytes, {maxIssues: 0});
validation.then(report => console.log(JSON.stringify(report.issues)));
"""


def find_gltf_errors(path):
    """Return the validator's errors for `path`. If it is not installed, fail in CI and skip elsewhere."""
    node = shutil.which("node")
    if not node or not (_INSTALL_DIRECTORY / "node_modules/gltf-validator").is_dir():
        fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
        fail_or_skip(f"the Khronos validator is not installed; install Node.js and run `{_INSTALL_COMMAND}`")
    command = [node, "-e", _SCRIPT, path.resolve()]
    report = subprocess.run(command, cwd=_INSTALL_DIRECTORY, check=True, stdout=subprocess.PIPE)
    return [message for message in json.loads(report.stdout)["messages"] if message["severity"] == 0]
