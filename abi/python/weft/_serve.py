"""The child's side of the process protocol. weft runs it as: python -m weft._serve"""

import contextlib
import faulthandler
import hmac
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._needs import UsageError, need

LIFELINE, HANDSHAKE = 3, 4
PORT_TAKEN = 75
MOST_STREAMS = 256


def watch_lifeline() -> None:
    with contextlib.suppress(OSError):
        os.read(LIFELINE, 1)
        os.killpg(0, signal.SIGKILL)


def serve(port: str, token: str) -> None:
    grpc = need("grpc", "grpcio")
    need("pyarrow")
    from ._classes import Classes
    from ._instance import Instance, Logs

    classes, logs = Classes(os.environ["WEFT_CODE"]), Logs()
    logging.basicConfig(handlers=[logs], level=logging.INFO, format="%(message)s")
    logging.getLogger("weft").setLevel(logging.DEBUG)

    def stream(requests: Iterator[bytes], call: Any) -> Iterator[bytes]:
        if not hmac.compare_digest(dict(call.invocation_metadata()).get("weft-token", "").encode(), token.encode()):
            call.abort(grpc.StatusCode.UNAUTHENTICATED, "wrong token")
        instance = Instance(classes, logs)
        for request in requests:
            yield from instance.answer(request)

    methods = {"Instance": grpc.stream_stream_rpc_method_handler(stream)}
    server = grpc.server(
        ThreadPoolExecutor(2 * MOST_STREAMS),  # with room for streams that are ending
        handlers=[grpc.method_handlers_generic_handler("weft.process.v1.Extension", methods)],
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", -1)],
    )
    try:
        bound = server.add_insecure_port(f"127.0.0.1:{port}")
    except RuntimeError:
        bound = 0
    if not bound:
        print(f"cannot listen on 127.0.0.1:{port}", file=sys.stderr)
        sys.exit(PORT_TAKEN)
    server.start()
    os.write(HANDSHAKE, f"1|1|tcp|127.0.0.1:{port}|grpc\n".encode())
    os.close(HANDSHAKE)
    server.wait_for_termination()


def main() -> None:
    if os.environ.get("WEFT_PROTOCOL") != "1":
        sys.exit("only weft can run this program")
    faulthandler.enable()
    os.set_inheritable(LIFELINE, False)
    threading.Thread(target=watch_lifeline, daemon=True).start()
    # gRPC's own handlers for fork would print, and stall, when an extension starts a worker.
    os.environ.update(GRPC_ENABLE_FORK_SUPPORT="0", GRPC_VERBOSITY="NONE")
    try:
        serve(os.environ["WEFT_PORT"], os.environ.pop("WEFT_TOKEN"))
    except UsageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
