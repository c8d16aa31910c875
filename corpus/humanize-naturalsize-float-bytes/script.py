import humanize

average = 2200 / 7
print("per second:", humanize.naturalsize(average))  # ought to be a whole number of bytes
