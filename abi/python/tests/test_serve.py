import os
import socket
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import grpc

FIFO = Path(__file__).resolve().parents[3] / "plugins" / "fifo"
DESCRIBE = struct.pack("<IIII", 0, 4, 1, 0)


class Child(unittest.TestCase):
    def setUp(self):
        self.holder = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.holder.close)
        self.port = self.holder.getsockname()[1]

    def launch(self):
        """Standard input is the lifeline, and standard output the handshake."""
        child = subprocess.Popen(
            ["sh", "-c", 'exec "$0" -B -m weft._serve 3<&0 4>&1', sys.executable],
            env=os.environ | dict(WEFT_PROTOCOL="1", WEFT_PORT=str(self.port), WEFT_TOKEN="right", WEFT_CODE=str(FIFO)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self.addCleanup(child.communicate, timeout=30)
        return child

    def test_a_taken_port_has_its_own_status(self):
        child = self.launch()
        self.assertEqual(child.wait(60), 75)
        self.assertIn(f"cannot listen on 127.0.0.1:{self.port}".encode(), child.stderr.read())

    def test_the_token_is_required(self):
        self.holder.close()
        self.assertEqual(self.launch().stdout.readline().decode(), f"1|1|tcp|127.0.0.1:{self.port}|grpc\n")
        with grpc.insecure_channel(f"127.0.0.1:{self.port}", [("grpc.enable_http_proxy", 0)]) as channel:
            call = channel.stream_stream("/weft.process.v1.Extension/Instance")
            for metadata in ([], [("weft-token", "")], [("weft-token", "wrong")]):
                with self.assertRaises(grpc.RpcError) as refusal:
                    list(call(iter([DESCRIBE]), metadata=metadata, timeout=30))
                self.assertEqual(refusal.exception.code(), grpc.StatusCode.UNAUTHENTICATED)
            answer = b"".join(call(iter([DESCRIBE]), metadata=[("weft-token", "right")], timeout=30))
            self.assertIn(b"allocate", answer.lower())
