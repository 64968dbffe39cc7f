"""A server's address, kept so that its password cannot be shown by accident."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from agent_ama.errors import SourceError
from agent_ama.sources.worker import DroppedError
from agent_ama.support.faults import keep_out_of_tracebacks

CONNECT_SECONDS = 5
SCHEMA_KEPT_SECONDS = 60
# The password runs to the @ before the host, since people paste one with @, / or # in it unescaped.
# But an @ among the options, as in ?user=ann@example.com, is no end of a password.
_FORM = re.compile(
    r"(jdbc:)?(?P<scheme>[a-z]+)(\+\w+)?://((?P<user>[^:/?;]*?)(:(?P<password>.*?))?@)??"
    r"(?P<host>\[[0-9a-f:]+]|[\w.%-]*)(:(?P<port>\d{1,5}))?"
    r"(/(?P<database>[^?;@]*))?([?;](?P<options>[\w.-]+=.*)?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    database: str
    user: str
    password: str = field(repr=False)
    options: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Address":
        if not (parts := _FORM.fullmatch(text.strip())):
            raise SourceError(
                "That address cannot be read. Write it as postgresql://USER:PASSWORD@HOST/DATABASE."
            )
        host, database, user, password = (
            unquote(parts[name] or "") for name in ("host", "database", "user", "password")
        )
        options = dict(parse_qsl(re.sub(";", "&", parts["options"] or "").replace("+", "%2B")))
        user, password = options.pop("user", user), options.pop("password", password)
        keep_out_of_tracebacks(password, parts["password"] or "", options.get("token", ""))
        port = int(parts["port"]) if parts["port"] else None
        return cls(
            parts["scheme"].lower(), host.strip("[]"), port, database, user, password, options
        )

    def __str__(self) -> str:
        user = f"{self.user}@" if self.user else ""
        port = f":{self.port}" if self.port else ""
        schemas = f"?schema={','.join(self.schemas)}" if self.schemas else ""
        return f"{self.scheme}://{user}{self.host}{port}/{self.database}".rstrip("/") + schemas

    @property
    def schemas(self) -> list[str]:
        names = self.options.get("schema") or self.options.get("currentSchema", "")
        return [name.strip() for name in names.split(",") if name.strip()]

    def scrubbed(self, text: str) -> str:
        secrets = [v for name, v in self.options.items() if re.search("token|password", name)]
        for secret in filter(None, (self.password, *secrets)):
            text = text.replace(secret, "…")
        return text

    def unreachable(self, cause: str) -> SourceError:
        advice = "Check the address, and that the server is running."
        if "certificate" in cause and self.scheme != "sc":
            option = "sslrootcert" if self.scheme.startswith("postgres") else "ssl_ca"
            advice = f"Get the host's CA certificate, and add {option}=FILE to the address."
        return SourceError(
            f"Could not connect to {self} ({self.scrubbed(' '.join(cause.split()))}). {advice}"
        )

    def dropped(self) -> DroppedError:
        return DroppedError(f"The connection to {self} keeps dropping. Try again later.")

    def refused(self) -> SourceError:
        return SourceError(
            f"{self} refused the user name or password. Check both, and that this user may "
            "open that database."
        )
