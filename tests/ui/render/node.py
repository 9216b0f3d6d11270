"""Runs a module in Node.js."""

import subprocess

from tests.support.programs import program


def printed_by(script):
    command = [program("node"), "--input-type=module"]
    return subprocess.run(command, input=script, capture_output=True, text=True, check=True, timeout=60).stdout
