import asyncio

from jinja2 import Environment

template = Environment(enable_async=True).from_string(
    "{{ pets | rejectattr('kind', 'eq', 'cat') | unique(attribute='kind') | list }}"
)
pets = [{"kind": "dog"}, {"kind": "cat"}, {"kind": "dog"}]
print(asyncio.run(template.render_async(pets=pets)))
