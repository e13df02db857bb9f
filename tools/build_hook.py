"""Hatch runs this for a wheel and for an editable install, so that no first run waits for the compiler."""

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
        # As a module, since pip takes a checkout that is installed already out of PYTHONPATH.
        if subprocess.run([sys.executable, "-B", "-m", "tools.precompile"], cwd=self.root).returncode:
            self.app.display_warning("Some kernels are not precompiled, and will compile on their first use.")
