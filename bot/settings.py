"""The operator's settings: `DISABLEBOT_*` environment variables, or a `.env` file."""

import json
import os
import re
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from pydantic_settings import SettingsError as UnparsedSetting

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

PREFIX = "DISABLEBOT_"
ORIGIN = r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?"


class SettingsError(Exception):
    """Names the setting that is wrong, and never its value."""


class Binding(BaseModel):
    """Lets one repository's check runs and commit statuses lead to one part of a CI service."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    repository: str
    token: SecretStr = SecretStr("")
    quote_in_public: bool = False
    restart: bool = False

    def is_for(self, repository: str) -> bool:
        return self.repository.lower() == repository.lower()


class JenkinsBinding(Binding):
    """Binds one folder of Jenkins jobs."""

    url: str = Field(pattern=r"^https?://[^/@?#]+/[^?#]*$")
    user: str = ""


class AzureBinding(Binding):
    """Binds one project of Azure DevOps. A public project can be read without a token."""

    url: str

    @field_validator("url")
    @classmethod
    def _names_a_project(cls, url: str) -> str:
        is_organisation = re.fullmatch(r"(?i)https?://dev\.azure\.com/[^/]+/?", url)
        if is_organisation or not re.fullmatch(ORIGIN + r"(?:/[^/?#_][^/?#]*)+/?", url):
            raise ValueError("give the project's address, such as https://dev.azure.com/ORGANISATION/PROJECT")
        return url.replace(" ", "%20")

    @property
    def organisation(self) -> str:
        """The organisation's address."""
        return self.url.rstrip("/").rpartition("/")[0]

    @property
    def project(self) -> str:
        """The project's name or id, in lower case."""
        return unquote(self.url.rstrip("/").rpartition("/")[2]).lower()


class BuildkiteBinding(Binding):
    """Binds one Buildkite pipeline, or those pipelines of an organisation that build the repository."""

    url: str
    token: SecretStr
    api_url: str = Field("https://api.buildkite.com", pattern=f"^{ORIGIN}/?$")

    @field_validator("url")
    @classmethod
    def _names_an_organisation(cls, url: str) -> str:
        if not re.fullmatch(ORIGIN + r"(?:/[\w-]+){1,2}/?", url):
            raise ValueError("give a pipeline's address, such as https://buildkite.com/ORGANISATION/PIPELINE")
        return url

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("give an API access token, with no spaces or line breaks")
        return token


class Created(BaseModel):
    """What set-up stores about the App, beside the settings."""

    app_url: str = ""
    organisation: str = ""
    code_digest: str = ""  # It tells a reload of set-up's last page from the return with a second App.
    poll: bool = False  # The App's webhook leads nowhere, so only polling brings its events.


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "disablebot"


def names_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def site_of(api_url: str) -> str:
    api = urlsplit(api_url)
    return f"{api.scheme}://{api.netloc if api.path else api.netloc.removeprefix('api.')}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    app_id: str = Field("", description="The GitHub App's id or client id.")
    private_key: SecretStr = Field(SecretStr(""), description="The App's private key, in PEM form.")
    private_key_path: Path | None = Field(None, description="A file that holds the private key.")
    webhook_secret: SecretStr = Field(SecretStr(""), description="The secret that GitHub signs webhooks with.")
    client_id: str = Field("", description="The App's client id, for signing in to the dashboard.")
    client_secret: SecretStr = Field(SecretStr(""), description="The App's client secret, for the same.")
    public_url: str = Field(
        "", pattern=f"^({ORIGIN}/?)?$", description="This server's address as people see it, with no path."
    )
    poll: bool = Field(False, description="Fetch events from GitHub, for a server that it cannot reach.")
    github_api_url: str = Field(
        "https://api.github.com",
        pattern=r"^https?://",
        description="For Enterprise Server, `https://HOST/api/v3`.",
    )
    database_url: SecretStr = Field(
        SecretStr(""), description="`postgresql://...` or `sqlite:///...`; unset means SQLite in the data folder."
    )
    data_dir: Path = Field(
        default_factory=_default_data_dir,
        description="Holds the clones and the SQLite file; unset means `~/.local/share/disablebot`.",
    )
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    log_level: str = Field(
        "info", pattern="(?i)^(debug|info|warning|error)$", description="debug, info, warning or error."
    )
    dashboard: bool = Field(True, description="False turns off the pages, and the reading of branches for them.")
    jenkins: tuple[JenkinsBinding, ...] = Field((), description="A JSON list of the Jenkins folders that may be read.")
    azure: tuple[AzureBinding, ...] = Field((), description="A JSON list of the Azure projects that may be read.")
    buildkite: tuple[BuildkiteBinding, ...] = Field(
        (), description="A JSON list of the Buildkite pipelines that may be read."
    )
    retry_hours: float = Field(6, gt=0, description="How long a job is retried while GitHub is unavailable.")
    worker_timeout_seconds: float = Field(
        30, ge=1, description="On Postgres, the silence after which a worker counts as dead."
    )
    clone_cache_gb: float = Field(20, gt=0, description="Beyond this size, the least recently used clones are removed.")
    history_days: int = Field(90, ge=1, description="How long test results and activity are kept.")
    writes_per_minute: int = Field(
        60, ge=1, description="Writes to one installation, by all workers. A burst may add 20."
    )
    writes_per_hour: int = Field(400, ge=1, description="The same for an hour. A burst may add a quarter.")

    @field_validator("github_api_url", "public_url")
    @classmethod
    def _without_last_slash(cls, url: str) -> str:
        return url.rstrip("/")

    @field_validator("github_api_url", "public_url")
    @classmethod
    def _names_a_host(cls, url: str) -> str:
        if url and not names_a_host(url):
            raise ValueError("give an address with a host, and with a port of at most 65535 if it has one")
        return url

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @property
    def github_url(self) -> str:
        """Where the web pages and git are."""
        return site_of(self.github_api_url)

    @property
    def credentials_path(self) -> Path:
        """Where set-up keeps what it learned."""
        return self.data_dir / "credentials.json"

    @property
    def database(self) -> str:
        url = self.database_url.get_secret_value() or f"sqlite:///{self.data_dir / 'disablebot.sqlite3'}"
        scheme, _, rest = url.partition("://")
        return f"postgresql+psycopg://{rest}" if scheme in ("postgres", "postgresql") else url

    def missing_credentials(self) -> list[str]:
        given = {
            "APP_ID": self.app_id,
            "PRIVATE_KEY_PATH": self.private_key_path or self.private_key.get_secret_value(),
            "WEBHOOK_SECRET": self.webhook_secret.get_secret_value(),
        }
        return [PREFIX + name for name, value in given.items() if not value]

    @property
    def needs_setup(self) -> bool:
        """With only some of the credentials, an App exists, and making another would not help."""
        given = {"app_id", "private_key", "private_key_path", "webhook_secret", "client_id", "client_secret"}
        return not given & self.model_fields_set and not self.credentials_path.exists()

    def created(self) -> Created:
        """It is empty for an App that was not made by this server's set-up."""
        return Created.model_validate(_stored(self))

    @property
    def key_setting(self) -> str:
        """The name of the setting that gives the private key."""
        return f"{PREFIX}PRIVATE_KEY_PATH" if self.private_key_path else f"{PREFIX}PRIVATE_KEY"

    def pem(self) -> str:
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

        name = self.key_setting
        try:
            if self.private_key_path:
                pem = self.private_key_path.expanduser().read_text(encoding="utf-8-sig")
            else:
                pem = self.private_key.get_secret_value().replace("\\n", "\n")
            key = key_in(pem)
        except OSError as error:
            raise SettingsError(f"{name}: cannot read {self.private_key_path}: {error.strerror}") from None
        except (ValueError, TypeError):
            raise SettingsError(f"{name} is not a private key. Use the .pem file from the App's settings.") from None
        if not isinstance(key, RSAPrivateKey):
            raise SettingsError(f"{name} is not an RSA key. Use the .pem file from the App's settings.")
        return pem


@lru_cache(maxsize=1)  # To check a key takes a twentieth of a second.
def key_in(pem: str) -> "PrivateKeyTypes":
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    return load_pem_private_key(pem.encode(), password=None)


def store_credentials(path: Path, values: dict[str, Any]) -> None:
    """Whole or not at all, and from the first byte readable by the owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=f"{path.name}.", delete=False) as file:
        json.dump(values, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def _stored(given: Settings) -> dict[str, Any]:
    """What set-up stored. Nothing if the environment names another App."""
    try:
        stored = dict(json.loads(given.credentials_path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingsError(f"cannot read {given.credentials_path}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise SettingsError(f"{given.credentials_path} is damaged. Restore it, or delete it to set up anew.") from None
    return stored if given.app_id in ("", stored.get("app_id"), stored.get("client_id")) else {}


def load(**overrides: Any) -> Settings:
    try:
        given = Settings(**overrides)
        unsaid = Settings.model_fields.keys() - given.model_fields_set
        return Settings(**{name: value for name, value in _stored(given).items() if name in unsaid} | overrides)
    except ValidationError as error:
        faults = (f"{PREFIX}{'.'.join(map(str, fault['loc'])).upper()}: {fault['msg']}" for fault in error.errors())
        raise SettingsError("; ".join(faults)) from None
    except UnparsedSetting as error:
        name = next((name for name in ("azure", "buildkite") if f'"{name}"' in str(error)), "jenkins")
        raise SettingsError(f"{PREFIX}{name.upper()} is not JSON. See docs/providers.md for an example.") from None
