"""`python -m catalog` rewrites llms.txt at the top of the source tree."""

from catalog.files import HOME
from catalog.llms import llms_txt

(HOME.parent / "llms.txt").write_text(llms_txt(), encoding="utf-8", newline="\n")
