"""Hatch runs this for a wheel and for an editable install, so that no first run waits for the compiler."""

import os
import re
import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# All that `precompile.py` imports. The rest would double the time of an install.
_NEEDED = re.compile(r"(numpy|scipy|numba|msgspec|meshopt|threadpoolctl|charset-normalizer)\b(?!-)")


class Precompiling(BuildHookInterface):
    def dependencies(self):
        return [each for each in self.metadata.core.dependencies if _NEEDED.match(each)]

    def initialize(self, version, build_data):
        # pip shows the build its packages through PYTHONPATH, so that is kept.
        paths = os.pathsep.join(filter(None, [self.root, os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-B", "tools/precompile.py"]
        if subprocess.run(command, cwd=self.root, env=os.environ | {"PYTHONPATH": paths}).returncode:
            self.app.display_warning("Some kernels are not precompiled, and will compile on their first use.")
