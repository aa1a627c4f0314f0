"""What a whole process uses."""

import subprocess
import sys

# A child's peak memory starts from its parent's, so a small process starts it.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def process(*command, **options):
    """Processor seconds and peak megabytes."""
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)], **options)
    return tuple(map(float, printed.split()))
