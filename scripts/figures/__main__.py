"""``python -m scripts.figures [NAME...]`` measures those tables again, or all of them."""

import sys

from scripts.figures import figures, store

known = figures()
if strangers := set(sys.argv[1:]) - known.keys():
    sys.exit(f"there is no table {min(strangers)}; choose from {', '.join(known)}")
for name in sys.argv[1:] or known:
    print(name, file=sys.stderr)
    store(name, known[name]())
