"""Writes the help texts as completion scripts for bash and zsh."""
from shlex import quote

from help import FILE_VALUES, Entry, Help

BASH = """\
# Completion of symd for bash. Made from its help texts.
_symd() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} options subcommands
    ((COMP_CWORD > 1)) || command=
    # bash splits --name=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    COMPREPLY=() # left empty, it stands for file names

    case "$command $before" in
@VALUES@
    esac
    case $command in
@WORDS@
    esac
    if [[ $word == -* ]]; then
        _symd_offer -W "$options"
    elif [[ $command =~ ^(exec|record)$ && ($before == "$command" || $before == --) ]]; then
        _symd_offer -c
    elif [[ -n $subcommands ]] && ((COMP_CWORD <= 2)); then
        _symd_offer -W "$subcommands"
    fi
}

_symd_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

complete -o default -F _symd symd
"""

ZSH = """\
#compdef symd
# Completion of symd for zsh. Made from its help texts.
local -a commands=(
@COMMANDS@
)
if ((CURRENT == 2)); then
    if [[ $PREFIX == -* ]]; then
        _arguments @OPTIONS@
    else
        _describe command commands
    fi
    return
fi
shift words
((CURRENT--))
case $words[1] in
help) _describe command commands ;;
@CASES@
esac
"""


def fill(template: str, **parts: list[str]) -> str:
    for name, lines in parts.items():
        template = template.replace(f"@{name}@", "\n".join(lines))
    return template


def names(entries: list[Entry]) -> str:
    return quote(" ".join(entry.term for entry in entries))


def bash_value(option: Entry) -> str:
    if option.choices:
        return f"_symd_offer -W {quote(' '.join(option.choices))}"
    if option.value == "DIR":
        return "compopt +o default -o dirnames 2>/dev/null"
    return ":" if option.value in FILE_VALUES else "compopt +o default 2>/dev/null"


def bash(top: Help, commands: list[Help]) -> str:
    values, words = [], [f"    help) subcommands={names(top.subcommands)} ;;"]
    for help in top, *commands:
        flags = quote(" ".join(option.flags[-1] for option in help.options))
        words.append(f"    {quote(help.command)}) options={flags}"
                     f" subcommands={names(help.subcommands)} ;;")
        for option in help.options:
            if option.value and not option.is_value_optional:
                cases = " | ".join(quote(f"{help.command} {flag}") for flag in option.flags)
                values.append(f"    {cases}) {bash_value(option)}; return ;;")
    return fill(BASH, VALUES=values, WORDS=words)


def zsh_escape(text: str) -> str:
    return "".join("\\" + letter if letter in "\\[]:" else letter for letter in text)


def zsh_value(option: Entry) -> str:
    if option.choices:
        return f"({' '.join(option.choices)})"
    if option.value == "DIR":
        return "_directories"
    return "_files" if option.value in FILE_VALUES else " "


def zsh_option(option: Entry, flag: str) -> str:
    """A specification for _arguments. Any option may be repeated."""
    text = f"[{zsh_escape(option.text)}]" if option.text else ""
    value = f":{zsh_escape(option.value)}:{zsh_value(option)}"
    is_long = flag.startswith("--")
    if not option.value or (option.is_value_optional and not is_long):
        return f"*{flag}{text}"
    if option.is_value_optional:
        return f"*{flag}=-{text}:{value}"
    return f"*{flag}{'=' if is_long else '+'}{text}{value}"


def zsh_options(help: Help) -> list[str]:
    return [zsh_option(option, flag) for option in help.options for flag in option.flags]


def zsh(top: Help, commands: list[Help]) -> str:
    cases = []
    for help in commands:
        specifications = zsh_options(help)
        if help.subcommands:
            specifications.append(f"1:command:({' '.join(e.term for e in help.subcommands)})")
        runs_command = help.command in ("exec", "record")
        specifications.append("*::command:_normal" if runs_command else "*:file:_files")
        cases += [f"{quote(help.command)})", "    _arguments -s -S \\",
                  " \\\n".join(f"        {quote(each)}" for each in specifications), "    ;;"]
    return fill(ZSH, COMMANDS=[f"    {quote(f'{e.term}:{e.text}')}" for e in top.subcommands],
                OPTIONS=[" ".join(map(quote, zsh_options(top)))], CASES=cases)
