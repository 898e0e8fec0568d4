"""`IN` with a list of any length. A plain one binds each item, and both databases limit those."""

from typing import Any

from sqlalchemy import ARRAY, JSON, ColumnElement, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_FORMS = {"sqlite": "{} IN (SELECT value FROM json_each({}))", "postgresql": "{} = ANY({})"}


class _Among(FunctionElement[bool]):
    # No Boolean type: SQLite would get `= 1` after it, and use no index.
    inherit_cache = True


def among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """The parameter takes a list."""
    whole_list = ARRAY(column.type).with_variant(JSON(), "sqlite")
    return _Among(column, bindparam(parameter, type_=whole_list))


@compiles(_Among)
def _among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    parts = (compiler.process(part, **options) for part in element.clauses)
    return _FORMS[compiler.dialect.name].format(*parts)
