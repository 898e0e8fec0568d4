"""Column kinds. Times are seconds since 1970, money is nano-dollars, texts are UTF-8 bytes.

Users' texts are bytes since PostgreSQL's text can't hold U+0000, which JSON can.
"""

from typing import Any

from sqlalchemy import BigInteger, Double, Table
from sqlmodel import Field, SQLModel


def big(default: Any = ..., **options: Any) -> Any:
    return Field(default, sa_type=BigInteger, **options)


def real(default: Any = ..., **options: Any) -> Any:
    return Field(default, sa_type=Double, **options)


def table_of(model: type[SQLModel]) -> Table:
    """Statements are built on tables, not mapped objects, which cost several times as much."""
    return SQLModel.metadata.tables[str(model.__tablename__)]
