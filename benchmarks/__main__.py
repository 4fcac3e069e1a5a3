import argparse
import re
import subprocess
import sys
from importlib import import_module

from benchmarks.timing import ROOT, hardware
from explorer.storage.card import markdown

SECTIONS = "translation training waits tasks experiments decoding families fine_tuning attribution gpu".split()
SECTIONS += "page bertviz classroom busy_class growth".split()
PAGE = ROOT / "docs" / "performance.md"

parser = argparse.ArgumentParser("python -m benchmarks", description="Run on an otherwise idle machine.")
parser.add_argument("sections", nargs="*", default=SECTIONS, help=" ".join(SECTIONS))
sections = parser.parse_args().sections
if len(sections) > 1:  # a process each, so that no section inherits another's threads or memory
    sys.exit(max([subprocess.run([sys.executable, "-m", "benchmarks", name]).returncode for name in sections]))
(name,) = sections
table = f"{markdown(import_module(f'benchmarks.{name}').run())}\n\n{hardware()}"
print(table)
block = re.compile(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)")
PAGE.write_text(block.sub(lambda found: f"{found[1]}{table}\n{found[2]}", PAGE.read_text("utf-8")), "utf-8")
