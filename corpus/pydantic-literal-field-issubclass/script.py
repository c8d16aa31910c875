from typing import Literal

from pydantic import BaseModel


class Lamp(BaseModel):
    state: Literal["on", "off"]


print(Lamp(state="on"))
