"""The commands for teams, their keys and what they spend."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from bothways.cli import options as o
from bothways.cli import output
from bothways.connection import connect
from bothways.core.vocabulary import Role
from bothways.errors import NotFound

if TYPE_CHECKING:
    from bothways.client import Client
    from bothways.schemas.teams import Team

_LIMITS = {
    "monthly-budget": "monthly_budget_usd",
    "max-waiting-calls": "max_waiting_calls",
    "max-requests-per-minute": "max_requests_per_minute",
    "allow-model": "allowed_models",
    "retention-days": "retention_days",
}
LimitName = Literal[
    "monthly-budget",
    "max-waiting-calls",
    "max-requests-per-minute",
    "allow-model",
    "retention-days",
]

MonthlyBudget = Annotated[float | None, Option(metavar="USD", help="For each calendar month, UTC.")]
WaitingCalls = Annotated[int | None, Option(metavar="N", help="Most calls queued or running.")]
RequestRate = Annotated[int | None, Option(metavar="N", help="Most API requests, over all keys.")]
Models = Annotated[
    list[str] | None,
    Option(metavar="MODEL", help="provider/model, where * stands for anything. Repeatable."),
]
Retention = Annotated[int | None, Option(metavar="N", help="Days from a finish until texts go.")]
WhichTeam = Annotated[
    str | None, Option("--team", metavar="TEAM", help="A name or id. Default: this key's team.")
]


def create_team(
    name: Annotated[str, Argument(metavar="NAME")],
    monthly_budget: MonthlyBudget = None,
    max_waiting_calls: WaitingCalls = None,
    max_requests_per_minute: RequestRate = None,
    allow_model: Models = None,
    retention_days: Retention = None,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Add a team, and print its id. It needs the operator's key.

    \b
    Example:
      bothways teams create support --monthly-budget 200 --allow-model 'anthropic/*'
    """
    limits = _given(
        monthly_budget, max_waiting_calls, max_requests_per_minute, allow_model, retention_days
    )
    with connect(data_dir, workers=0) as client:
        team = client.create_team(name, **limits)
    output.show_json(team) if as_json else output.say(team.id)


def change_team(
    team: Annotated[str, Argument(metavar="TEAM", help="A name or id.")],
    name: Annotated[str | None, Option(metavar="TEXT", help="A new name.")] = None,
    monthly_budget: MonthlyBudget = None,
    max_waiting_calls: WaitingCalls = None,
    max_requests_per_minute: RequestRate = None,
    allow_model: Models = None,
    retention_days: Retention = None,
    lift: Annotated[list[LimitName] | None, Option(help="A limit to remove. Repeatable.")] = None,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Change a team's limits. What is left out stays as it is.

    \b
    Example:
      bothways teams set support --retention-days 30 --lift monthly-budget
    """
    changes = _given(
        monthly_budget, max_waiting_calls, max_requests_per_minute, allow_model, retention_days
    )
    for limit in set(lift or ()):
        if _LIMITS[limit] in changes:
            raise BadParameter(f"--{limit} is both set and lifted.")
        changes[_LIMITS[limit]] = None
    if name is not None:
        changes["name"] = name
    with connect(data_dir, workers=0) as client:
        changed = client.change_team(_team_id(client, team), **changes)
    output.show_json(changed) if as_json else _show_teams([changed])


def _given(*values: object) -> dict[str, Any]:
    limits = zip(_LIMITS.values(), values, strict=True)
    return {field: value for field, value in limits if value not in (None, [])}


def list_teams(as_json: o.AsJson = False, data_dir: o.DataDir = None) -> None:
    """List the teams that this key administers, with their limits."""
    with connect(data_dir, workers=0) as client:
        teams = list(client.teams())
    output.show_json(teams) if as_json else _show_teams(teams)


def _show_teams(teams: list["Team"]) -> None:
    def limits(team: "Team") -> str:
        found = {option: getattr(team, field) for option, field in _LIMITS.items()}
        words = [f"{option} {value}" for option, value in found.items() if value is not None]
        return ", ".join(words) or "none"

    output.show_rows(["Id", "Name", "Limits"], ([t.id, t.name, limits(t)] for t in teams))


def _team_id(client: "Client", team: str | None) -> str:
    own = client.me().team
    if team is None or team in (own.id, own.name):
        return own.id
    for other in client.teams():
        if team in (other.id, other.name):
            return other.id
    raise NotFound(f'This key administers no team "{team}". See `bothways teams list`.')


def create_key(
    name: Annotated[str, Argument(metavar="NAME", help="Who or what will hold it.")],
    role: Annotated[
        Role,
        Option(help="viewer: figures but no texts. reviewer: the review queue alone."),
    ] = "member",
    team: WhichTeam = None,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Make a key, and print its secret this once.

    \b
    Example:
      bothways keys create ci --team support --role member
    """
    with connect(data_dir, workers=0) as client:
        key = client.create_key(_team_id(client, team), name=name, role=role)
    if as_json:
        output.show_json(key)
    else:
        output.remark(f"Made {key.id}, with the role {role}. Its secret is not shown again:")
        output.say(key.key or "")


def list_keys(
    team: WhichTeam = None, as_json: o.AsJson = False, data_dir: o.DataDir = None
) -> None:
    """List a team's keys, without their secrets."""
    with connect(data_dir, workers=0) as client:
        keys = list(client.keys(_team_id(client, team)))
    rows = (
        [k.id, k.name, k.role, k.hint, output.when(k.created_at), output.when(k.revoked_at)]
        for k in keys
    )
    header = ["Id", "Name", "Role", "Ends in", "Created", "Revoked"]
    output.show_json(keys) if as_json else output.show_rows(header, rows)


def revoke_key(
    key: Annotated[str, Argument(metavar="ID", help="The key's id, from `bothways keys list`.")],
    team: WhichTeam = None,
    data_dir: o.DataDir = None,
) -> None:
    """Stop a key from working, at once."""
    with connect(data_dir, workers=0) as client:
        client.revoke_key(_team_id(client, team), key)
    output.say(f"{key} is revoked.")


def usage(
    start: Annotated[
        datetime | None,
        Option("--from", formats=["%Y-%m-%d"], metavar="DAY", help="Default: this month's first."),
    ] = None,
    end: Annotated[
        datetime | None,
        Option("--to", formats=["%Y-%m-%d"], metavar="DAY", help="Included. Default: today."),
    ] = None,
    team: Annotated[
        str | None, Option("--team", metavar="TEAM", help="For the operator: a name, an id or all.")
    ] = None,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Print calls, tokens and cost, by model and by experiment.

    \b
    Example:
      bothways usage --team all --from 2027-01-01
    """
    with connect(data_dir, workers=0) as client:
        from bothways.formats.reports.spending import usage_report

        spent = client.usage(
            start=start.date() if start else None,
            end=end.date() if end else None,
            team=team if team in (None, "all") else _team_id(client, team),
        )
    output.show_json(spent) if as_json else output.show(usage_report(spent))
