import yaml

print(yaml.load("fruit:\n  - plum\n  - pear\n"))
