"""The Python client. It loads no server or database code."""

from bothways.client.audits import Audit
from bothways.client.clients import AsyncClient, Client
from bothways.client.exchange import Unavailable
from bothways.client.experiments import Unfinished
from bothways.client.files import Upload

__all__ = ["AsyncClient", "Audit", "Client", "Unavailable", "Unfinished", "Upload"]
