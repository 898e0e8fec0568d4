"""Teams, their keys and usage, and the service's health."""

from datetime import date
from typing import Literal, Unpack

from bothways.client.exchange import Ref, id_of, path_of
from bothways.client.options import TeamChanges, TeamOptions
from bothways.client.results import between
from bothways.client.routes import Routes
from bothways.client.steps import Pages, Steps, listing, operation
from bothways.core.vocabulary import Role
from bothways.schemas.common import Page
from bothways.schemas.health import Readiness
from bothways.schemas.teams import CreatedKey, Delivery, Key, Me, Team, Usage, WebhookSecret


class Teams(Routes):
    @operation
    def me(self) -> Steps[Me]:
        """This key's name and role, and its team."""
        return self._get(Me, "/v1/me")

    @operation
    def create_team(self, name: str, **limits: Unpack[TeamOptions]) -> Steps[Team]:
        """Add a team, with the operator's key."""
        return self._post(Team, "/v1/teams", {"name": name, **limits})

    @operation
    def team(self, team: Ref) -> Steps[Team]:
        return self._get(Team, path_of("/v1/teams/{}", team))

    @listing
    def teams(self) -> Pages[Team]:
        """The teams that this key administers, newest first."""
        return self._pages(Page[Team], "/v1/teams")

    @operation
    def change_team(self, team: Ref, **changes: Unpack[TeamChanges]) -> Steps[Team]:
        """Set the fields given; None lifts a limit."""
        return self._patch(Team, path_of("/v1/teams/{}", team), changes)

    @operation
    def create_key(self, team: Ref, *, name: str, role: Role) -> Steps[CreatedKey]:
        """Make a key. Its secret is in `key`, and is never shown again."""
        path = path_of("/v1/teams/{}/keys", team)
        while True:
            created = yield from self._post(CreatedKey, path, {"name": name, "role": role})
            if created.key is not None:
                return created
            # This was a retry, and the answer that held the secret was lost.
            yield from self._delete(path + path_of("/{}", created))

    @listing
    def keys(self, team: Ref) -> Pages[Key]:
        """A team's keys, revoked ones too, without their secrets."""
        return self._pages(Page[Key], path_of("/v1/teams/{}/keys", team))

    @operation
    def revoke_key(self, team: Ref, key: Ref) -> Steps[None]:
        """The key stops working with the next request."""
        return self._delete(path_of("/v1/teams/{}/keys/{}", team, key))

    @operation
    def webhook_secret(self, team: Ref) -> Steps[WebhookSecret]:
        """The secret that the team's webhooks are signed with."""
        return self._get(WebhookSecret, path_of("/v1/teams/{}/webhook-secret", team))

    @operation
    def rotate_webhook_secret(self, team: Ref) -> Steps[WebhookSecret]:
        return self._ask(WebhookSecret, "POST", path_of("/v1/teams/{}/webhook-secret/rotate", team))

    @listing
    def webhook_deliveries(
        self,
        *,
        experiment: Ref | None = None,
        state: Literal["pending", "delivered", "failed"] | None = None,
    ) -> Pages[Delivery]:
        """The team's webhooks with their attempts, newest first."""
        query = {"experiment": id_of(experiment) if experiment else None, "state": state}
        return self._pages(Page[Delivery], "/v1/webhook-deliveries", **query)

    @operation
    def resend_webhook(self, delivery: Ref) -> Steps[Delivery]:
        """Try a delivery again now, with the same `webhook-id` and body."""
        return self._ask(Delivery, "POST", path_of("/v1/webhook-deliveries/{}/resend", delivery))

    @operation
    def usage(
        self,
        *,
        start: date | None = None,
        end: date | None = None,
        team: Ref | None = None,
        limit: int | None = None,
    ) -> Steps[Usage]:
        """Calls, tokens and cost. The operator may name any team, or "all"."""
        query = {"team": id_of(team) if team else None, "limit": limit, **between(start, end)}
        return self._get(Usage, "/v1/usage", **query)

    @operation
    def metrics(self) -> Steps[str]:
        """The Prometheus figures, as text."""
        response = yield from self._send("GET", "/metrics")
        return response.text

    @operation
    def alive(self) -> Steps[None]:
        """Raises Unavailable unless the API's process answers."""
        yield from self._send("GET", "/healthz")

    @operation
    def readiness(self) -> Steps[Readiness]:
        """Whether the database and Redis answer, and how many workers are alive."""
        return self._ask(Readiness, "GET", "/readyz", also_accept=503)
