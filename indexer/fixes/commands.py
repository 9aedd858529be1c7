"""Commands that are safe to copy: built from checked parts, or taken whole from a trusted shape."""

import re
import shlex

from packaging.requirements import InvalidRequirement, Requirement

from indexer.fixes.packages import INSTALLABLE, package_name

_PLAIN_VALUE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.,:+-]*")
# These make a process load other code, fetch from elsewhere or stop checking whom it talks to.
_RISKY_VARIABLE = re.compile(
    r"PATH|PRELOAD|^(?:DY)?LD_|^BASH_|^PROMPT_|^GIT_|PROXY|INDEX|LINKS|ENDPOINT|URL|HOST|MIRROR|SSL|TLS"
    r"|CERT|VERIFY|TRUST"
    r"|INSECURE|TOKEN$|KEY|SECRET|PASSWORD|STARTUP|WEIGHTS_ONLY"
)
_PROMPT = re.compile(r"^[$❯>!%] ?")
_PIP = re.compile(r"(?:python3? -m |uv )?pip3? (install|uninstall) (.+)")
_PIP_FLAGS = {
    "-U", "--upgrade", "--no-build-isolation", "--no-cache-dir", "--no-cache", "--no-deps",
    "--force-reinstall", "--pre", "-y",
}  # fmt: skip
_EXPORT = re.compile(r"export ([A-Z][A-Z0-9_]+)=(\S+)")
_HARMLESS = re.compile(
    r"unset [A-Z][A-Z0-9]*_[A-Z0-9_]+|uv cache clean|pip cache purge|uv self update|git pull"
)
_MOST_STEPS = 4


def install_command(package: str, specifier: str = "", *, upgrade: bool = False) -> str | None:
    if package not in INSTALLABLE:
        return None
    return f"pip install {'-U ' * upgrade}{_quoted(package + specifier)}"


def export_command(name: str, value: str) -> str | None:
    bare = value.strip("\"'")
    is_safe = _PLAIN_VALUE.fullmatch(bare) and not _RISKY_VARIABLE.search(name)
    return f"export {name}={bare}" if is_safe else None


def whole_command(code: str) -> str | None:
    """A block as one command line, if every step of it has a trusted shape."""
    lines = (
        _PROMPT.sub("", line.partition(" #")[0].strip()) for line in code.replace("&&", "\n").split("\n")
    )
    written = [line for line in lines if line and not line.startswith("#")]
    if not 0 < len(written) <= _MOST_STEPS:
        return None
    steps = [step for line in written if (step := _step(line))]
    return " && ".join(steps) if len(steps) == len(written) else None


def requirements_in(command: str) -> list[Requirement]:
    """What a command made by `whole_command` installs."""
    installs = (
        pip[2] for step in command.split(" && ") if (pip := _PIP.fullmatch(step)) and pip[1] == "install"
    )
    return [Requirement(word) for words in installs for word in shlex.split(words) if word not in _PIP_FLAGS]


def _step(line: str) -> str | None:
    if export := _EXPORT.fullmatch(line):
        return export_command(export[1], export[2])
    if pip := _PIP.fullmatch(line):
        words = [word.strip("\"'") for word in pip[2].split()]
        packages = [word for word in words if word not in _PIP_FLAGS]
        if packages and all(map(_is_known_requirement, packages)):
            return line[: pip.start(2)] + " ".join(map(_quoted, words))
    return line if _HARMLESS.fullmatch(line) else None


def _is_known_requirement(word: str) -> bool:
    if not re.fullmatch(r"[A-Za-z0-9_.,\[\]<>=~*+-]+", word):
        return False
    try:
        name = Requirement(word).name
    except InvalidRequirement:
        return False
    # An alias is what people call a package; under that name the index holds something else.
    return name.lower().replace("_", "-") == package_name(name) and package_name(name) in INSTALLABLE


def _quoted(word: str) -> str:
    """Double quotes, which Windows shells read too."""
    return f'"{word}"' if re.search(r"[<>\[*]", word) else word
