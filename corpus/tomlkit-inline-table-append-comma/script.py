import tomlkit

config = tomlkit.parse("size = { width = 4, height = 3 }\n")
config["size"]["depth"] = 2
text = config.as_string()
print(text)
tomlkit.parse(text)
