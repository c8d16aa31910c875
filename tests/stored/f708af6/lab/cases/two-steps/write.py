# /// script
# requires-python = "==3.12.*"
# dependencies = []
# ///
open("expected", "w").write(str(list(range(int(open("data/count.txt").read())))))
