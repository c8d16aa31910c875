from typing import Generic, Optional, TypeVar

import attrs
import cattrs

Item = TypeVar("Item")


@attrs.define
class Book:
    title: str


@attrs.define
class Parcel(Generic[Item]):
    content: Optional[Item]


print(cattrs.unstructure(Parcel(Book("Atlas"))))
