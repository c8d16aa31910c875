from rich.text import Text

print(repr(Text.from_ansi("done\n").plain))
