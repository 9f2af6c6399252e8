"""Commands for Unity players, and for the protocol that drives them."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from dataset_spec.errors import FogtownError
from pycontrol.cli.options import MAX_WORKERS, Connect, EngineName, PlayerPath

unity_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Build and check the Unity player.")


def serve_engine(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="On loopback; 0 picks a free one.")] = 5710,
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MAX_WORKERS, help="For each frame. Default: the usable CPUs.")
    ] = None,
) -> None:
    """Put the built-in engine behind the player's protocol.

    Clients need the token in the printed address. FOGTOWN_PLAYER_TOKEN replaces the random one.
    """
    from pycontrol.engines.unity.server import Server
    from pycontrol.util.parallel import count_usable_cpus

    with Server(port, threads or count_usable_cpus()) as server, suppress(KeyboardInterrupt):
        print(f"Listening. Use: --engine unity --connect {server.address}", flush=True)
        server.serve_forever()


@unity_app.command("build")
def build_unity_player(
    project: Annotated[Path, typer.Option(metavar="DIR", help="Written if it does not exist.")] = Path("unity_project"),
    editor: Annotated[
        Path | None, typer.Option(metavar="PATH", envvar="UNITY_EDITOR", help="Default: Unity Hub's Unity 6.")
    ] = None,
    mlagents: Annotated[bool, typer.Option("--mlagents", help="Add ML-Agents, for --engine mlagents.")] = False,
) -> None:
    """Build the player with the Unity 6 Editor."""
    import shlex

    from pycontrol.engines.unity.project import build_player

    player = build_player(project, editor, mlagents)
    print(f"Built the player. Next: fogtown unity check --player {shlex.quote(str(player))}")


@unity_app.command("check")
def check_player(
    player: PlayerPath = None,
    connect: Connect = None,
    engine: Annotated[EngineName, typer.Option(metavar="unity|mlagents", help="The transport.")] = EngineName.UNITY,
) -> None:
    """Compare a player's frames with known answers.

    Exits with 0 only when every check passes.
    """
    from pycontrol.engines import PlayerEngineFactory
    from pycontrol.engines.unity.conformance import run_conformance_checks

    if engine == EngineName.BUILTIN:
        raise FogtownError("--engine builtin is not a player; run `fogtown serve`, and check that with --connect")
    with closing(PlayerEngineFactory(engine.value, player, connect)) as factory:
        findings = run_conformance_checks(factory.remote)
        print(f"Checked {factory.remote.name}: {factory.remote.capabilities.device}")
        for finding in findings:
            verdict = f"FAILED: {finding.failure}" if finding.failure else "ok" if finding.evaluated else "not judged"
            print(f"  {finding.name:<16} {verdict}")
        if any(finding.failure for finding in findings):
            print(factory.remote.close())
            raise typer.Exit(1)
