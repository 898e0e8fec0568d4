"""The templates, filters and stylesheet that the dashboard and the HTML report share."""

import threading
from importlib.resources import files
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from bothways.core import wording
from bothways.formats.reports import numbers, page_shapes, page_texts, page_words

_PACKAGE = "bothways.formats.reports"


def stylesheet() -> str:
    return (files(_PACKAGE) / "templates" / "style.css").read_text(encoding="utf-8")


class _CompilingOnce(Environment):
    """After a restart every open page asks at once, and each would compile the same templates."""

    _compiling = threading.Lock()

    def get_template(self, *arguments: Any, **options: Any) -> Template:
        with self._compiling:
            return super().get_template(*arguments, **options)


def environment(*loaders: BaseLoader) -> Environment:
    env = _CompilingOnce(
        loader=ChoiceLoader([*loaders, PackageLoader(_PACKAGE)]),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        lstrip_blocks=True,
    )
    env.filters.update(
        percent=lambda share: "–" if share is None else wording.percent(share),
        span=wording.span,
        stated=wording.stated,
        counted=wording.counted,
        number=page_words.number,
        compact=page_words.compact,
        dollars=numbers.dollars,
        points=page_words.points,
        day=page_words.day,
        moment=page_words.moment,
        excerpt=page_words.excerpt,
        across=page_shapes.across,
    )
    env.globals.update(
        words=page_words, shapes=page_shapes, texts_of=page_texts.texts_of, diff=page_texts.diff
    )
    return env
