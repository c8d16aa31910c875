import markdown

print(markdown.markdown("Type `<name` here\n\n<div>note</div>"))
