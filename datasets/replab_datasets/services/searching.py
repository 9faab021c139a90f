"""Find a dataset's clips."""

import re
import unicodedata
from typing import Any

from django.db.models import F, Func, Q, QuerySet, Subquery, TextField, Value

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.fields import field_name
from replab_datasets.models import Clip, Dataset
from replab_datasets.models.audits import Finding

NO_ACTION = "-"
ANY_FINDING = "any"
MAX_SEARCH = 255

_GAP = "[ _-]+"


class FieldValue(Func):
    """One of a clip's own fields, or null.

    Django's key lookups would take the name `1` for a place in a list, and the text `true` for a truth value.
    """

    output_field = TextField()
    template = "(%(expressions)s)"
    arg_joiner = " ->> "

    def __init__(self, name: str) -> None:
        super().__init__(F("fields"), Value(name))

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        template = "(SELECT value FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def parse_condition(text: str) -> tuple[str, str]:
    """`FIELD=VALUE`, as a name and a value in the forms that are stored."""
    name, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"Write “{text}” as FIELD=VALUE, such as person=p03.")
    return field_name(name), unicodedata.normalize("NFC", value).strip()


def search_clips(
    dataset: Dataset,
    *,
    search: str = "",
    split: str = "",
    action: str = "",
    state: str = "",
    finding: str = "",
    where: str = "",
) -> QuerySet[Clip]:
    """`where` is `FIELD=VALUE`. With no value, it finds the clips that lack the field."""
    clips = dataset.clips.order_by("pk")
    if search:
        clips = clips.filter(pk__in=_ids_found(dataset, search))
    if split:
        clips = clips.filter(split=split)
    if action == NO_ACTION:
        clips = clips.filter(action=None)
    elif action:
        clips = clips.filter(action=Subquery(dataset.actions.filter(name=action).values("pk")[:1]))
    if state:
        clips = clips.filter(state=state)
    if finding:
        findings = Finding.objects.all() if finding == ANY_FINDING else Finding.objects.filter(code=finding)
        clips = clips.filter(pk__in=findings.values("clip"))
    if where:
        name, value = parse_condition(where)
        clips = clips.alias(wanted=FieldValue(name)).filter(_wanted_is(value))
    return clips


def _wanted_is(value: str) -> Q:
    """In any case, as a split by that field takes it."""
    if not value:
        return Q(wanted=None)
    if value.isascii() and " " not in value:
        return Q(wanted__iexact=value)
    words = ("".join(map(_any_spelling, word)) for word in value.split())
    return Q(wanted__iregex=f"^{' +'.join(words)}$")


def _ids_found(dataset: Dataset, search: str) -> QuerySet[Clip, Any]:
    """Ids, which indexes alone can give: reading every row takes ten times as long."""
    if len(search) > MAX_SEARCH:
        raise UserError(f"A search has {MAX_SEARCH} characters at most.")
    ids = dataset.clips.values("pk")
    actions = dataset.actions.values_list("pk", "name")
    named = [pk for pk, name in actions if spelling_key(name) == spelling_key(search)]
    by_name, by_youtube_id = ids.filter(_name_holds(search)), ids.filter(youtube_id=search)
    # An id that comes twice does no harm. To leave it out, SQLite would read the rows in the ids' order.
    return by_name.union(by_youtube_id, ids.filter(action__in=named), all=True)


def _name_holds(search: str) -> Q:
    """In any case, and with spaces, underscores and hyphens alike."""
    search = unicodedata.normalize("NFC", search)
    # The databases match ASCII quickly by themselves, which leaves few names for the pattern.
    plain_parts = re.findall(r"[A-Za-z0-9.]+", search)
    condition = Q(*(Q(name__icontains=part) for part in plain_parts))
    if plain_parts == [search]:
        return condition
    words = ("".join(map(_any_spelling, word)) for word in re.split(_GAP, search))
    return condition & Q(name__iregex=_GAP.join(words))


def _any_spelling(letter: str) -> str:
    """A database may know no case beyond ASCII, and macOS names files with accents apart from letters."""
    cases = {letter, letter.lower(), letter.upper()}
    forms = cases | {unicodedata.normalize("NFD", case) for case in cases}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
