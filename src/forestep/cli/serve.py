"""`forestep serve`."""

import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import complain
from forestep.cli.options import ConfigFile, Device, Level, Model, Quality, Set, config_of
from forestep.errors import InputError, OutputError, one_line

_SHORTEST_TOKEN = 16


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="FORESTEP_TOKEN", metavar="TEXT", help="The secret that clients must give.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where jobs are kept. [default: your own data folder]")
    ] = None,
    quality: Quality = Level.balanced,
    model: Model = None,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Start the web app and the HTTP API."""
    import uvicorn
    from platformdirs import user_data_path

    from forestep.request import Request
    from forestep.server.app import create_app
    from forestep.server.guard import is_loopback

    if token is None and not is_loopback(host):
        raise InputError(f"to listen on {host}, give a secret with --token or FORESTEP_TOKEN")
    if token is not None and (len(token) < _SHORTEST_TOKEN or not token.isascii()):
        raise InputError(f"a token needs {_SHORTEST_TOKEN} characters or more, all of them ASCII")
    request = Request(
        models=tuple(model or ()),
        device=device,
        quality=quality.value,
        each_step=True,
        config=config_of(config, settings),
    )
    if model or device != "auto" or request.config.model_fields_set:
        request.loaded_models().check()  # a wrong one should stop the server, and not fail every job
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OutputError(f"cannot listen on port {port}: {one_line(error)}; choose another with --port") from error
    folder = data or user_data_path("forestep")
    app = create_app(folder, request, token)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    complain("serving", f"{address}{'?token=TOKEN' if token else ''} with its jobs in {folder}; stop with Ctrl+C")
    # The access log is off, as it would hold the token.
    serving = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(serving).run([listener])
