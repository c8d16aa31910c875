import jsonschema

schema = {
    "$schema": "https://json-schema.org/draft/2019-09/schema#",
    "properties": {"age": {"type": "whole number"}},
}
try:
    jsonschema.validate({}, schema)
except jsonschema.SchemaError as error:
    print("schema rejected:", error.message)
else:
    print("schema accepted")
