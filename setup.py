"""For `scrapyd-deploy`, which builds its egg with this file. The package is described in pyproject.toml."""

import compileall
from py_compile import PycInvalidationMode

from setuptools import setup
from setuptools.command.bdist_egg import bdist_egg


class CompiledEgg(bdist_egg):
    """Within a zip, Python finds bytecode only beside its source. Without it, every job and worker compiles anew."""

    def call_command(self, name, **options):
        done = super().call_command(name, **options)
        how = {"legacy": True, "invalidation_mode": PycInvalidationMode.UNCHECKED_HASH}
        compileall.compile_dir(self.bdist_dir, quiet=1, stripdir=self.bdist_dir, **how)
        return done


setup(cmdclass={"bdist_egg": CompiledEgg})
