"""`.github/disablebot.yml`"""

from bot.config.parsing import ConfigError, parse
from bot.config.schema import Config

CONFIG_PATH = ".github/disablebot.yml"
CONFIG_PATHS = (CONFIG_PATH, ".github/disablebot.yaml")

__all__ = ["CONFIG_PATH", "CONFIG_PATHS", "Config", "ConfigError", "parse"]
