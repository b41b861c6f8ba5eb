"""The child process: llama.cpp's own server. It is run as a script, and imports nothing of groundcall.

It reads its settings as one line of stdin, answers with its address, and ends when stdin closes.
"""

import json
import os
import signal
import sys


def serve() -> None:
    import xllamacpp

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl-C means is for the parent to say.
    settings = json.loads(sys.stdin.readline())
    answer = os.dup(1)
    os.dup2(2, 1)  # Whatever llama.cpp prints belongs in the log.
    options = xllamacpp.CommonParams()
    options.model.path = settings["path"]
    options.chat_template = settings["template"]
    options.n_ctx = settings["context"]
    options.n_parallel = 1
    options.cache_ram_mib = 1024
    options.hostnames, options.port = ["127.0.0.1"], 0
    # By default any user of the machine, and any page in a browser, could use the server.
    options.api_keys, options.cors_origins = [settings["key"]], "http://127.0.0.1:0"
    options.ui = options.endpoint_slots = False
    options.offline = True
    server = xllamacpp.Server(options)
    os.write(answer, f"{server.listening_address}\n".encode())
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    serve()
